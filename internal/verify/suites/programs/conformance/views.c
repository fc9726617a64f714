/* What a file says of itself, its modes and its size, and views of each type in each representation. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, properties) { skip(NO_MPI_IO); }
PART(files, preallocate) { skip(NO_MPI_IO); }
PART(files, views) { skip(NO_MPI_IO); }
PART(files, longest) { skip(NO_MPI_IO); }
PART(files, external32) { skip(NO_MPI_IO); }

#else

#include <unistd.h>

static void change_size(struct file *f)
{
    enum { SIZE = 10007 };
    unsigned char *in = new_buffer(SIZE, 0);
    MPI_Status status;
    AT("MPI_File_set_atomicity");
    TRY(MPI_File_set_atomicity, f->handle, 1);
    at("MPI_File_read_at", "in atomic mode, of what another rank wrote");
    if (f->rank == 0)
        TRY(MPI_File_write_at, f->handle, 0, pattern(1), SIZE, MPI_BYTE, &status);
    MPI_Barrier(f->comm);
    TRY(MPI_File_read_at, f->handle, 0, in, SIZE, MPI_BYTE, &status), expect_bytes("what was read", in, pattern(1), SIZE);
    at("MPI_File_preallocate", "of less than the file has");
    TRY(MPI_File_preallocate, f->handle, 100), expect_size(f, SIZE);
    at("MPI_File_set_size", "to less than the file has");
    MPI_Barrier(f->comm), TRY(MPI_File_set_size, f->handle, 101), expect_size(f, 101);
    at("MPI_File_read_at", "across the end of the file");
    TRY(MPI_File_read_at, f->handle, 90, in, SIZE, MPI_BYTE, &status), expect_count(&status, MPI_BYTE, 11);
    at("MPI_File_read_at", "beyond the end of the file");
    TRY(MPI_File_read_at, f->handle, 200, in, SIZE, MPI_BYTE, &status), expect_count(&status, MPI_BYTE, 0);
    at("MPI_File_write_at_all", "with nothing from rank 0");
    MPI_Barrier(f->comm);
    TRY(MPI_File_write_at_all, f->handle, 101, pattern(2), f->rank == 1 ? 9 : 0, MPI_BYTE, &status), expect_size(f, f->ranks > 1 ? 110 : 101);
    free_buffer(in);
}

static void ask_about_the_file(struct file *f, int mode)
{
    MPI_Group group;
    MPI_Info info;
    int got = -1;
    AT("MPI_File_get_amode");
    TRY(MPI_File_get_amode, f->handle, &got), expect("the mode", got, mode);
    AT("MPI_File_get_atomicity");
    TRY(MPI_File_get_atomicity, f->handle, &got), expect("the flag", got != 0, 1);
    AT("MPI_File_get_group");
    TRY(MPI_File_get_group, f->handle, &group), MPI_Group_size(group, &got), expect("its size", got, f->ranks), MPI_Group_free(&group);
    AT("MPI_File_get_info");
    TRY(MPI_File_get_info, f->handle, &info), MPI_Info_free(&info);
    AT("MPI_File_f2c");
    expect("whether a handle comes back from Fortran's form", MPI_File_f2c(MPI_File_c2f(f->handle)) == f->handle, 1);
}

/* The file is short, as ROMIO walks through every repeat of the view. */
static void seek_past_holes(struct file *f)
{
    enum { ELEMENTS = 125 };
    MPI_Datatype half;
    MPI_Offset got = -1;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &half), MPI_Type_commit(&half);
    at("MPI_File_seek", "to the end of a view of every other MPI_INT");
    MPI_Barrier(f->comm), TRY(MPI_File_set_size, f->handle, (2 * ELEMENTS - 1) * sizeof(int)), settle(f);
    TRY(MPI_File_set_view, f->handle, 0, MPI_INT, half, "native", MPI_INFO_NULL), TRY(MPI_File_seek, f->handle, 0, MPI_SEEK_END);
    TRY(MPI_File_get_position, f->handle, &got), expect("the position", got, ELEMENTS);
    at("MPI_File_seek", "to the end, which lies within a hole");
    MPI_Barrier(f->comm), TRY(MPI_File_set_size, f->handle, 2 * ELEMENTS * sizeof(int) - 1), settle(f), TRY(MPI_File_seek, f->handle, 0, MPI_SEEK_END);
    TRY(MPI_File_get_position, f->handle, &got), expect("the position", got, ELEMENTS);
    MPI_Type_free(&half);
}

static void use_modes(void)
{
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR;
    struct file f = name_file("properties");
    MPI_File other;
    if (open_file(&f, mode)) {
        change_size(&f), seek_past_holes(&f), ask_about_the_file(&f, mode);
        TRY(MPI_File_close, &f.handle);
        at("MPI_File_open", "with MPI_MODE_EXCL, of a file that exists");
        expect("whether it fails", MPI_File_open(f.comm, f.name, mode, MPI_INFO_NULL, &other) != MPI_SUCCESS, 1);
    }
    if (open_file(&f, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE)) {
        at("MPI_File_write_at", "to a file that is read-only");
        int class = MPI_SUCCESS;
        MPI_Error_class(MPI_File_write_at(f.handle, 0, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE), &class);
        expect("whether it fails for want of access", class == MPI_ERR_READ_ONLY || class == MPI_ERR_ACCESS, 1);
        at("MPI_File_close", "with MPI_MODE_DELETE_ON_CLOSE");
        TRY(MPI_File_close, &f.handle), MPI_Barrier(f.comm), expect("whether the file is there", !access(f.name, F_OK), 0);
    }
    MPI_Comm_free(&f.comm);
}

PART(files, properties) { on_a_pair(use_modes); }

/* One rank comes late, and may find the file grown already. The call after shows whether the ranks are still in step. */
static void preallocate_late(void)
{
    enum { SIZE = 10007 };
    struct file f = name_file("preallocate");
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)) {
        at("MPI_File_preallocate", "of more than the file has");
        TRY(MPI_File_write_at_all, f.handle, 0, pattern(1), f.rank ? 0 : SIZE, MPI_BYTE, MPI_STATUS_IGNORE), settle(&f), MPI_Barrier(f.comm);
        pause_for(0.01 * f.rank);
        TRY(MPI_File_preallocate, f.handle, 2 * SIZE), expect_size(&f, 2 * SIZE), expect_on_disk(&f, 0, pattern(1), SIZE);
        TRY(MPI_File_preallocate, f.handle, 3 * SIZE), expect_size(&f, 3 * SIZE);
        MPI_Barrier(f.comm), TRY(MPI_File_set_size, f.handle, 1), expect_size(&f, 1);
        TRY(MPI_File_close, &f.handle);
    }
    MPI_Comm_free(&f.comm);
}

PART(files, preallocate) { on_a_pair(preallocate_late); }

/* The file is opened on a grid, as a stack may pick its aggregators by the topology. */
static void write_longest(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_NULL, "smoke-longest", 0, 1, 1};
    MPI_Status status;
    MPI_Cart_create(MPI_COMM_SELF, 3, (int[]){1, 1, 1}, (int[]){0, 1, 0}, 0, &f.comm);
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)) {
        unsigned char *want = new_long_message(), *in = new_buffer(LONGEST, 0);
        with("MPI_BYTE", NULL);
        at("MPI_File_write_at", "%d bytes", LONGEST);
        TRY(MPI_File_write_at, f.handle, 1, want, LONGEST, MPI_BYTE, &status), expect_count(&status, MPI_BYTE, LONGEST);
        at("MPI_File_read_at_all", "%d bytes, after MPI_File_write_at", LONGEST);
        TRY(MPI_File_read_at_all, f.handle, 1, in, LONGEST, MPI_BYTE, &status), expect_bytes("what was read", in, want, LONGEST);
        MPI_Datatype whole;
        MPI_Offset end = -1;
        at("MPI_File_seek", "to the end, with no view"), TRY(MPI_File_seek, f.handle, 0, MPI_SEEK_END);
        TRY(MPI_File_get_position, f.handle, &end), expect("the position", end, LONGEST + 1);
        with("contiguous", NULL), at("MPI_File_write_at_all", "%d bytes", LONGEST), MPI_Type_contiguous(LONGEST, MPI_BYTE, &whole), MPI_Type_commit(&whole);
        TRY(MPI_File_write_at_all, f.handle, 0, want, 1, whole, &status), expect_count(&status, whole, 1), MPI_Type_free(&whole);
        expect_written(&f, LONGEST - 99, want + LONGEST - 99, 99);
        MPI_Request request = MPI_REQUEST_NULL;
        with("MPI_BYTE", NULL), at("MPI_File_iwrite_at", "%d bytes", LONGEST), TRY(MPI_File_iwrite_at, f.handle, 2, want, LONGEST, MPI_BYTE, &request);
        await(&request, &status), expect_count(&status, MPI_BYTE, LONGEST), expect_written(&f, LONGEST - 97, want + LONGEST - 99, 99);
        TRY(MPI_File_set_size, f.handle, 0), TRY(MPI_File_close, &f.handle);
        free_buffer(want), free_buffer(in);
    }
    MPI_Comm_free(&f.comm);
}

PART(files, longest) { on_one_rank(write_longest); }

enum { IN_VIEW_COUNT = 5, VIEW_ROOM = IN_VIEW_COUNT * MAX_EXTENT };

/* The file is one rank's own, and offsets count in elements as the file has them. */
static void write_in_view(struct file *f, const struct type *type, const char *representation)
{
    int native = !strcmp(representation, "native"), size = native ? type->size : external_size(type);
    unsigned char *out = new_buffer(VIEW_ROOM, 0), *in = new_buffer(VIEW_ROOM, 0), want[VIEW_ROOM];
    char name[MPI_MAX_DATAREP_STRING] = "";
    MPI_Offset start = -1, byte = -1;
    MPI_Datatype element = MPI_DATATYPE_NULL, tile;
    MPI_Aint extent = -1;
    MPI_Status status;
    for (int i = 0; i < IN_VIEW_COUNT; i++)
        make_element(type, out + i * type->size, want + i * size, size, i);
    with(type->name, NULL);
    at("MPI_File_set_view", "as %s", representation);
    TRY(MPI_File_set_view, f->handle, 7, type->handle, type->handle, representation, MPI_INFO_NULL);
    TRY(MPI_File_get_view, f->handle, &start, &element, &tile, name), expect("the displacement", start, 7), expect_text(name, strlen(name), representation);
    at("MPI_File_get_type_extent", "as %s", representation);
    TRY(MPI_File_get_type_extent, f->handle, type->handle, &extent), expect("the extent", extent, size);
    at("MPI_File_get_byte_offset", "as %s", representation);
    TRY(MPI_File_get_byte_offset, f->handle, 3, &byte), expect("the offset", byte, 7 + 3 * size);
    at("MPI_File_write_at", "as %s", representation);
    TRY(MPI_File_write_at, f->handle, 3, out, IN_VIEW_COUNT, type->handle, &status), expect_count(&status, type->handle, IN_VIEW_COUNT);
    expect_written(f, 7 + 3 * size, native ? out : want, IN_VIEW_COUNT * size);
    at("MPI_File_read_at", "as %s", representation);
    TRY(MPI_File_read_at, f->handle, 3, in, IN_VIEW_COUNT, type->handle, &status), expect_elements(type, in, out, IN_VIEW_COUNT);
    free_buffer(out), free_buffer(in);
}

static void write_in_views(const char *representation)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-views", 0, 1, 1};
    int native = !strcmp(representation, "native");
    if (!open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        return;
    if (!native && MPI_File_set_view(f.handle, 0, MPI_BYTE, MPI_BYTE, representation, MPI_INFO_NULL) != MPI_SUCCESS)
        skip("this MPI's files do not take %s", representation);
    else /* Those whose conversion has a part of its own are left to it. */
        for (const struct type *type = reducible_types(); type->name; type++)
            if (!type->index_size && (native || (type->of_c && external_size(type) == type->size && !is_long_double(type))))
                write_in_view(&f, type, representation);
    AT("MPI_File_sync"), TRY(MPI_File_sync, f.handle);
    TRY(MPI_File_close, &f.handle);
}

static void write_native(void) { write_in_views("native"); }
static void write_external(void) { write_in_views("external32"); }

PART(files, views) { on_one_rank(write_native); }
PART(files, external32) { on_one_rank(write_external); }

#endif
