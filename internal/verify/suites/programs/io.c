/* MPI-IO. The ranks of each host share a file in the working directory, so that
 * no shared file system is needed. */
#include "smoke.h"

#ifndef MPI_MODE_CREATE

void test_io(void)
{
    if (job.rank == 0)
        say("skip this MPI was built without MPI-IO");
}

#else

static const int file_sizes[] = {1 << 6, 1 << 14, 1 << 20};

/* Each rank's message lies in the file in this many pieces, in turn with the others'. */
enum { PIECES = 4 };

struct shared_file {
    MPI_File handle;
    char name[32];
    int rank, ranks;
};

/* Errors on files are returned, where other calls abort. */
static void must(const char *what, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &length);
    for (char *newline; (newline = strchr(text, '\n'));)
        *newline = ' ';
    fail("crash", "%s: %s", what, text);
}

static void view_pieces_of(struct shared_file *file, int rank, int size)
{
    int piece = size / PIECES;
    MPI_Datatype pieces;
    MPI_Type_vector(PIECES, piece, piece * file->ranks, MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);
    must("MPI_File_set_view",
         MPI_File_set_view(file->handle, (MPI_Offset)rank * piece, MPI_BYTE, pieces, "native", MPI_INFO_NULL));
    MPI_Type_free(&pieces);
}

/* Reads past the library, so that an error in writing cannot cancel one in reading. */
static void check_on_disk(struct shared_file *file, unsigned char *in, unsigned message, int size)
{
    int piece = size / PIECES;
    FILE *stream = fopen(file->name, "rb");
    if (!stream)
        fail("corrupt", "MPI_File_open made no file %s", file->name);
    blank(in, size);
    for (int i = 0; i < PIECES; i++)
        if (fseek(stream, (long)(i * file->ranks + file->rank) * piece, SEEK_SET) || fread(in + i * piece, piece, 1, stream) != 1)
            fail("corrupt", "MPI_File_write_all left the file too short");
    fclose(stream);
    check_message("MPI_File_write_all", in, message, size);
}

static void write_and_read(struct shared_file *file, MPI_Comm host, int size)
{
    struct buffers b = get_buffers(size + GUARD);
    unsigned first = new_messages(job.ranks) + job.rank - file->rank;
    int neighbour = (file->rank + 1) % file->ranks;
    MPI_Status status;

    doing("MPI_File_write_all");
    memcpy(b.out, pattern(first + file->rank), size);
    view_pieces_of(file, file->rank, size);
    must("MPI_File_write_all", MPI_File_write_all(file->handle, b.out, size, MPI_BYTE, &status));
    /* The standard's way to make one rank's writes visible to another. */
    must("MPI_File_sync", MPI_File_sync(file->handle));
    MPI_Barrier(host);
    must("MPI_File_sync", MPI_File_sync(file->handle));
    check_on_disk(file, b.in, first + file->rank, size);

    doing("MPI_File_read_at");
    blank(b.in, size);
    view_pieces_of(file, neighbour, size);
    must("MPI_File_read_at", MPI_File_read_at(file->handle, 0, b.in, size, MPI_BYTE, &status));
    check_message("MPI_File_read_at", b.in, first + neighbour, size);
    put_buffers(b);
}

void test_io(void)
{
    struct shared_file file;
    int host_index = job.rank / job.ranks_per_host;
    MPI_Comm host;
    doing("MPI_Comm_split");
    MPI_Comm_split(MPI_COMM_WORLD, host_index, job.rank, &host);
    MPI_Comm_rank(host, &file.rank);
    MPI_Comm_size(host, &file.ranks);
    snprintf(file.name, sizeof file.name, "smoke-io-%d", host_index);

    doing("MPI_File_open");
    must("MPI_File_open", MPI_File_open(host, file.name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                                        MPI_INFO_NULL, &file.handle));
    for (int i = 0; i < COUNT(file_sizes); i++) {
        try_size(file_sizes[i]);
        write_and_read(&file, host, file_sizes[i]);
    }
    doing("MPI_File_close");
    must("MPI_File_close", MPI_File_close(&file.handle));
    MPI_Comm_free(&host);
}

#endif
