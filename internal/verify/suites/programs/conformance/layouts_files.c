/* Every way to read and to write, on every layout. One side is in memory, and the other is the file's view. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, layouts) { skip(NO_MPI_IO); }

#else

#include <fcntl.h>
#include <unistd.h>

static struct file layout_file;
static int layout_fd, is_sparse;

/* In bytes: where the view begins, how much of it lies before the blocks, and what its offsets count in. */
static struct {
    MPI_Offset start, skipped;
    int unit;
} layout_view;

/* Each rank has the block of its number in the view. */
static void access_layout(const struct layout *l, int writes, int number)
{
    const struct side *s = writes ? &l->out : &l->in;
    struct file_access a = {writes, number, address_of(s, writes ? l->block : layout_file.rank), s->count, s->type};
    a.first = layout_view.skipped / layout_view.unit, a.length = l->bytes / layout_view.unit;
    access_in_turn(&layout_file, a);
}

static off_t place_of_block(const struct side *s) { return layout_view.start + layout_view.skipped + s->model->first + layout_file.rank * s->stride; }

/* Copies this rank's block of a side to its place in the file, past the library. */
static void store_block(const struct side *s)
{
    expect("the bytes that the file takes", pwrite(layout_fd, s->start + layout_file.rank * s->stride, s->span, place_of_block(s)), s->span);
}

/* Only a view without holes has far offsets, as ROMIO walks through every repeat of the others. */
static void set_view(const struct layout *l, const struct side *s)
{
    static const long long far[] = {0, (1LL << 31) - 24, (1LL << 32) - 24, 5LL << 31};
    const struct model *m = s->model;
    uint64_t turn = random_of(l->number) / 256;
    MPI_Offset distance = is_sparse ? far[turn % COUNT(far)] : 0;
    int in_elements = m->basic && turn / 4 % 2;
    layout_view.unit = in_elements ? m->basic->size : 1;
    layout_view.skipped = m->derived ? 0 : distance / m->size * m->size, layout_view.start = 4099 + (m->derived ? distance : 0);
    at("MPI_File_set_view", "%s", l->name);
    TRY(MPI_File_set_view, layout_file.handle, layout_view.start, in_elements ? m->basic->handle : MPI_BYTE, m->type, "native", MPI_INFO_NULL);
}

static int blocks_of(const struct side *s) { return is_dense(s->model) ? 1 : s->count * s->model->run_count; }

/* OMPIO hands each block of a non-blocking call to a thread, so a layout of many has only one such call, now and then. */
static int begin_file_call(struct layout *l, int writes, int number)
{
    const char *name = file_call_names[writes][number];
    int is_slow = strstr(name, "_File_i") && blocks_of(&l->out) + blocks_of(&l->in) > 64;
    return (!is_slow || (l->has_every_call && strstr(name, "_at") && !strstr(name, "_all"))) && begin_call(l, number, name);
}

static void write_layout(struct layout *l)
{
    set_view(l, &l->in);
    for (int number = 0; file_call_names[1][number]; number++)
        if (begin_file_call(l, 1, number))
            store_block(&l->in), access_layout(l, 1, number), expect_written(&layout_file, place_of_block(&l->in), l->images[me][l->block], l->in.span);
}

static void read_layout(struct layout *l)
{
    set_view(l, &l->out), store_block(&l->out);
    for (int number = 0; file_call_names[0][number]; number++)
        if (begin_file_call(l, 0, number))
            access_layout(l, 0, number), expect_block(l, layout_file.rank, me, layout_file.rank);
}

static void access_layouts(void)
{
    struct file *f = &layout_file;
    *f = name_file("layouts"), f->is_synced_seldom = 1;
    is_sparse = sizeof(MPI_Offset) >= 8 && holds_sparse_files(f);
    if (open_file(f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)) {
        layout_fd = open(f->name, O_RDWR);
        for_each_layout(VIEW_IN, write_layout), for_each_layout(VIEW_OUT, read_layout);
        close(layout_fd);
        TRY(MPI_File_close, &f->handle);
    }
    MPI_Comm_free(&f->comm);
}

PART(files, layouts) { on_a_pair(access_layouts); }

#endif
