/* A file's pointers under moves that are drawn at random, its sizes, and its rarer modes. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE
PART(files, seeks) { skip(NO_MPI_IO); }
PART(files, sizes) { skip(NO_MPI_IO); }
PART(files, modes) { skip(NO_MPI_IO); }
#else

enum { SEEKABLE = 600 };

/* The view has a tile of so many elements, and then a hole of as many as the gap says. */
static void move_pointer(struct file *f, MPI_Datatype element, int size, int tile, int gap, uint64_t series)
{
    MPI_Datatype block, view;
    MPI_Offset want = 0, got = -1, end = SEEKABLE / (tile + gap) * tile;
    int shares = draw_below(&series, 2), start = draw_below(&series, 9);
    MPI_Type_contiguous(tile, element, &block), MPI_Type_create_resized(block, 0, (tile + gap) * size, &view), MPI_Type_commit(&view);
    at("MPI_File_set_view", "of %d elements and a gap of %d, after the pointers have moved", tile, gap);
    TRY(MPI_File_set_size, f->handle, 0), TRY(MPI_File_set_view, f->handle, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    TRY(MPI_File_write, f->handle, pattern(0), start + (SEEKABLE - gap) * size, MPI_BYTE, MPI_STATUS_IGNORE);
    TRY(MPI_File_set_view, f->handle, start, element, view, "native", MPI_INFO_NULL);
    for (int move = 0; move < 24; move++) {
        unsigned char in[8] = {0};
        (shares ? MPI_File_get_position_shared : MPI_File_get_position)(f->handle, &got), expect("the position", got, want);
        succeeds("reading", (shares ? MPI_File_read_shared : MPI_File_read)(f->handle, in, 1, element, MPI_STATUS_IGNORE));
        expect_bytes("what is read there", in, pattern(0) + start + (want / tile * (tile + gap) + want % tile) * size, size), want++;

        int how = draw_below(&series, 3), whence = how == 0 ? MPI_SEEK_SET : how == 1 ? MPI_SEEK_CUR : MPI_SEEK_END;
        MPI_Offset from = how == 0 ? 0 : how == 1 ? want : end;
        want = draw_below(&series, end);
        at(shares ? "MPI_File_seek_shared" : "MPI_File_seek", "from %lld to %lld, in tiles of %d and gaps of %d", (long long)from, (long long)want, tile, gap);
        succeeds("it", (shares ? MPI_File_seek_shared : MPI_File_seek)(f->handle, want - from, whence));
    }
    MPI_Type_free(&block), MPI_Type_free(&view);
}

static void move_pointers(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-seeks", 0, 1, 1};
    MPI_Offset got = -1;
    MPI_Info info = MPI_INFO_NULL;
    if (!open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        return;
    at("MPI_File_get_info", "with no view"), TRY(MPI_File_get_info, f.handle, &info);
    if (expect("whether it gives one", info != MPI_INFO_NULL, 1))
        MPI_Info_free(&info);
    at("MPI_File_seek", "to the end of 5 bytes, with no view"), TRY(MPI_File_write_at, f.handle, 0, "12345", 5, MPI_BYTE, MPI_STATUS_IGNORE);
    TRY(MPI_File_seek, f.handle, 0, MPI_SEEK_END), TRY(MPI_File_get_position, f.handle, &got), expect("the position", got, 5);
    for (int i = 0; i < 24; i++) {
        const struct basic *basic = basic_type((int[]){BASIC_BYTE, 1, 4}[i % 3]);
        with(basic->name, NULL), move_pointer(&f, basic->handle, basic->size, 1 + i / 3 % 2 * 2, i / 6 % 2 * (1 + i / 3 % 2), random_of(i));
    }
    TRY(MPI_File_close, &f.handle);
}

PART(files, seeks) { on_one_rank(move_pointers); }

/* A stack cuts a write into pieces, or ends it at a page. */
static void write_each_size(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-sizes", 0, 1, 1};
    if (!open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        return;
    with("MPI_BYTE", NULL);
    for (int power = 512, turn = 0; power <= 1 << 20; power *= 2)
        for (int size = power - 1; size <= power + 1; size++, turn++) {
            unsigned char *in = new_buffer(size, 0);
            at("MPI_File_write_at", "%d bytes", size), TRY(MPI_File_write_at, f.handle, 0, pattern(turn), size, MPI_BYTE, MPI_STATUS_IGNORE);
            at("MPI_File_read_at", "%d bytes, after MPI_File_write_at", size), TRY(MPI_File_read_at, f.handle, 0, in, size, MPI_BYTE, MPI_STATUS_IGNORE);
            expect_bytes("what was read", in, pattern(turn), size), free_buffer(in);
        }
    TRY(MPI_File_close, &f.handle);
}

PART(files, sizes) { on_one_rank(write_each_size); }

/* Each rank opens the file for itself, and so has a shared pointer of its own. */
static void use_rarer_modes(void)
{
    struct file f = name_file("modes"), own = f;
    MPI_Offset got = -1;
    unsigned char in[3] = {0};
    with("MPI_BYTE", NULL);
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL)) {
        at("MPI_File_write_ordered", "with MPI_MODE_SEQUENTIAL"), TRY(MPI_File_write_ordered, f.handle, pattern(0) + 9 * f.rank, 9, MPI_BYTE, MPI_STATUS_IGNORE);
        TRY(MPI_File_close, &f.handle), MPI_Barrier(f.comm), expect_on_disk(&f, 0, pattern(0), 9 * f.ranks);
    }
    for (int rank = 0; rank < f.ranks; rank++, MPI_Barrier(f.comm))
        if (own.comm = MPI_COMM_SELF, rank == f.rank && open_file(&own, MPI_MODE_CREATE | MPI_MODE_RDWR))
            AT("MPI_File_read_shared"), TRY(MPI_File_read_shared, own.handle, in, 3, MPI_BYTE, MPI_STATUS_IGNORE), expect_bytes("what was read", in, pattern(0), 3);
    if (own.handle != MPI_FILE_NULL) {
        at("MPI_File_get_position_shared", "of a file that each rank has opened alone"), TRY(MPI_File_get_position_shared, own.handle, &got), expect("the position", got, 3);
        at("MPI_File_set_view", "as internal"), TRY(MPI_File_set_view, own.handle, 0, MPI_BYTE, MPI_BYTE, "internal", MPI_INFO_NULL);
        at("MPI_File_set_view", "in a representation that was never registered");
        expect_class(MPI_File_set_view(own.handle, 0, MPI_BYTE, MPI_BYTE, "unheard-of", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP);
        MPI_Barrier(f.comm), TRY(MPI_File_close, &own.handle);
    }
    if (MPI_Barrier(f.comm), f.rank == 0)
        MPI_File_delete(f.name, MPI_INFO_NULL);
    MPI_Comm_free(&f.comm);
}

PART(files, modes) { on_a_pair(use_rarer_modes); }
#endif
