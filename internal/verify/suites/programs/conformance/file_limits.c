/* Files that outgrow a stack's fixed buffers and 32-bit counters: by their names, their views and their number. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, names) { skip(NO_MPI_IO); }
PART(files, wide_views) { skip(NO_MPI_IO); }
PART(files, repeats) { skip(NO_MPI_IO); }

#else

#include <sys/stat.h>
#include <unistd.h>

static void write_under_name(const char *name, const char *what)
{
    MPI_File handle = MPI_FILE_NULL;
    struct stat made = {0};
    at("MPI_File_open", "with %s", what);
    TRY(MPI_File_open, MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
    if (handle == MPI_FILE_NULL)
        return;
    at("MPI_File_write_shared", "with %s", what);
    TRY(MPI_File_write_shared, handle, "abc", 3, MPI_BYTE, MPI_STATUS_IGNORE), TRY(MPI_File_close, &handle);
    stat(name, &made), expect("the size of the file of that name", made.st_size, 3);
    at("MPI_File_delete", "with %s", what), TRY(MPI_File_delete, name, MPI_INFO_NULL);
}

/* A stack makes files of its own beside a file, so each name leaves room for a suffix. */
static void use_names(void)
{
    enum { DEPTH = 7, COMPONENT = 100 };
    char path[DEPTH * (COMPONENT + 1) + 1] = "";
    write_under_name("q", "a name of one letter");
    write_under_name("smoke \xc3\xa4\xe2\x82\xac %s%n'.x", "spaces, a percent sign and bytes past 127 in its name");
    for (int depth = 1, length = 0; depth <= DEPTH; depth++) {
        char what[64];
        memset(path + length, 'a' + depth, COMPONENT), length += COMPONENT;
        snprintf(what, sizeof what, "a path of %d characters", length), write_under_name(path, what);
        mkdir(path, 0700), path[length++] = '/';
    }
    for (char *slash; (slash = strrchr(path, '/'));)
        *slash = 0, rmdir(path);
}

PART(files, names) { on_one_rank(use_names); }

/* Each tile of the view has two blocks of so many ints, with a gap of one after each. */
static void use_wide_view(struct file *f, int block)
{
    MPI_Datatype blocks, tile;
    MPI_Type_vector(2, block, block + 1, MPI_INT, &blocks), MPI_Type_create_resized(blocks, 0, (block + 1) * 2 * (MPI_Aint)sizeof(int), &tile), MPI_Type_commit(&tile);
    at("MPI_File_set_view", "with two blocks of %d elements", block);
    TRY(MPI_File_set_view, f->handle, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
    for (int turn = 0; turn < 3; turn++) {
        MPI_Offset element = (MPI_Offset)turn * block + 5, want = (element + turn) * (MPI_Offset)sizeof(int), got = -1;
        int out = (int)random_of(block + turn), in = 0;
        at("MPI_File_get_byte_offset", "of element %lld, in blocks of %d", (long long)element, block);
        TRY(MPI_File_get_byte_offset, f->handle, element, &got), expect("the offset", got, want);
        at("MPI_File_write", "at element %lld, in blocks of %d", (long long)element, block);
        TRY(MPI_File_seek, f->handle, element, MPI_SEEK_SET), TRY(MPI_File_write, f->handle, &out, 1, MPI_INT, MPI_STATUS_IGNORE);
        TRY(MPI_File_get_position, f->handle, &got), expect("the position", got, element + 1), expect_written(f, want, &out, sizeof out);
        at("MPI_File_read_at", "at element %lld, in blocks of %d", (long long)element, block);
        TRY(MPI_File_read_at, f->handle, element, &in, 1, MPI_INT, MPI_STATUS_IGNORE), expect("what was read", in, out);
    }
    MPI_Type_free(&blocks), MPI_Type_free(&tile);
}

static void use_wide_views(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-wide", 0, 1, 1};
    if (!holds_sparse_files(&f)) {
        skip("the working directory takes no large sparse file");
    } else if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)) {
        with("MPI_INT", NULL), use_wide_view(&f, (1 << 28) + 3), use_wide_view(&f, (1 << 29) + 3);
        TRY(MPI_File_close, &f.handle);
    }
}

PART(files, wide_views) { sizeof(MPI_Aint) > 4 ? on_one_rank(use_wide_views) : skip("a datatype's extent has 32 bits"); }

static void open_and_close(int round)
{
    MPI_File handle = MPI_FILE_NULL;
    at("MPI_File_open", "after %d others were closed", round);
    TRY(MPI_File_open, MPI_COMM_SELF, "smoke-repeats", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
    if (handle != MPI_FILE_NULL)
        TRY(MPI_File_close, &handle);
}

/* More than a process may usually have open. */
static void reopen_a_file(void) { repeat(open_and_close, 1100, 0.5), unlink("smoke-repeats"); }

PART(files, repeats) { on_one_rank(reopen_a_file); }

#endif
