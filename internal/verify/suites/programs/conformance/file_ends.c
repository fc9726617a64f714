/* The end of a file in each call, and a file's errors. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, ends) { skip(NO_MPI_IO); }
PART(files, ends_nonblocking) { skip(NO_MPI_IO); }
PART(files, ends_collective) { skip(NO_MPI_IO); }

#else

#include <sys/stat.h>

enum reads { BLOCKING_READS, NONBLOCKING_READS, COLLECTIVE_READS };

static enum reads reads_like(const char *name) { return strstr(name, "iread") ? NONBLOCKING_READS : strstr(name, "_all") || strstr(name, "_ordered") ? COLLECTIVE_READS : BLOCKING_READS; }

static void read_across_the_end(struct file *f, enum reads reads)
{
    enum { LENGTH = 1001, ASKED = 50 };
    int in[ASKED];
    struct file_access a = {.data = in, .count = ASKED, .type = MPI_INT};
    TRY(MPI_File_write_at, f->handle, 0, pattern(0), LENGTH * sizeof(int), MPI_BYTE, MPI_STATUS_IGNORE);
    TRY(MPI_File_set_view, f->handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    with("MPI_INT", NULL);
    for (int turn = 0; file_call_names[0][a.number = turn / 3]; turn++) {
        const char *name = file_call_names[0][a.number];
        int left = (int[]){ASKED, 7, 0}[turn % 3];
        MPI_Offset position = -1;
        if (reads_like(name) != reads || (reads == NONBLOCKING_READS && strstr(name, "_all")))
            continue;
        at(name, "of %d elements, %d before the end", ASKED, left);
        TRY(MPI_File_seek, f->handle, -left, MPI_SEEK_END), TRY(MPI_File_get_position, f->handle, &position), expect("the position", position, LENGTH - left);
        TRY(MPI_File_seek_shared, f->handle, LENGTH, MPI_SEEK_SET), TRY(MPI_File_seek_shared, f->handle, -left, MPI_SEEK_CUR);
        MPI_Status status = call_file(f, &a, LENGTH - left);
        expect_count(&status, MPI_INT, left), expect_bytes("what was read", in, pattern(0) + (LENGTH - left) * sizeof(int), left * sizeof(int));
    }
    at("MPI_File_set_size", "to more than the file has");
    TRY(MPI_File_set_size, f->handle, 70001), expect_size(f, 70001), expect_on_disk(f, 0, pattern(0), LENGTH * sizeof(int));
}

static int file_error;
static void note_file_error(MPI_File *file, int *code, ...) { (void)file, file_error = *code; }

static void handle_file_errors(struct file *f)
{
    MPI_Errhandler handler, got;
    with(NULL, NULL), AT("MPI_File_get_errhandler");
    TRY(MPI_File_get_errhandler, f->handle, &got), expect("whether errors are returned at first", got == MPI_ERRORS_RETURN, 1);
    AT("MPI_File_call_errhandler");
    MPI_File_create_errhandler(note_file_error, &handler), TRY(MPI_File_set_errhandler, f->handle, handler), MPI_Errhandler_free(&handler);
    file_error = MPI_SUCCESS, MPI_File_call_errhandler(f->handle, MPI_ERR_IO), expect_class(file_error, MPI_ERR_IO);
    at("MPI_File_read_at", "from a file that is write-only");
    file_error = MPI_SUCCESS, MPI_File_read_at(f->handle, 0, &got, 1, MPI_BYTE, MPI_STATUS_IGNORE), expect("whether the handler was called", file_error != MPI_SUCCESS, 1);
}

static void use_ends(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-ends", 0, 1, 1};
    struct stat made = {0};
    /* This is the job's first use of a file. */
    at("MPI_File_delete", "of a file that is not there"), expect("whether it fails", MPI_File_delete(f.name, MPI_INFO_NULL) != MPI_SUCCESS, 1);
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR))
        read_across_the_end(&f, BLOCKING_READS), TRY(MPI_File_close, &f.handle);
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_WRONLY)) {
        at("MPI_File_open", "with MPI_MODE_CREATE, of a file that exists"), expect_size(&f, 70001);
        stat(f.name, &made), expect("the owner's rights, and those to execute", made.st_mode & 07711, 0600);
        handle_file_errors(&f), TRY(MPI_File_close, &f.handle);
    }
    at("MPI_File_open", "to create a file that is read-only"), expect_class(MPI_File_open(f.comm, f.name, MPI_MODE_CREATE | MPI_MODE_RDONLY, MPI_INFO_NULL, &f.handle), MPI_ERR_AMODE);
    AT("MPI_File_delete"), TRY(MPI_File_delete, f.name, MPI_INFO_NULL), expect("whether the file is there", !stat(f.name, &made), 0);
    expect("whether it fails the second time", MPI_File_delete(f.name, MPI_INFO_NULL) != MPI_SUCCESS, 1);
}

PART(files, ends) { on_one_rank(use_ends); }

static void read_at_the_end(enum reads reads)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-started", 0, 1, 1};
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        read_across_the_end(&f, reads), TRY(MPI_File_close, &f.handle);
}

static void start_reads_at_the_end(void) { read_at_the_end(NONBLOCKING_READS); }
static void read_together_at_the_end(void) { read_at_the_end(COLLECTIVE_READS); }

/* Apart, as they hang some stacks, or count what was asked for. */
PART(files, ends_nonblocking) { on_one_rank(start_reads_at_the_end); }
PART(files, ends_collective) { on_one_rank(read_together_at_the_end); }

#endif
