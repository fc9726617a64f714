/* MPI-IO beyond 32 bits, in a sparse file; views with holes; file pointers. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, offsets) { skip(NO_MPI_IO); }
PART(files, grids) { skip(NO_MPI_IO); }
PART(files, pointers) { skip(NO_MPI_IO); }

#else

enum access { AT_OFFSET, AT_OFFSET_ALL, AT_POINTER, AT_POINTER_ALL, NONBLOCKING_AT, SPLIT_AT, IN_VIEW, ACCESSES };

static const char *const access_names[ACCESSES][2] = {
    {"MPI_File_read_at", "MPI_File_write_at"},   {"MPI_File_read_at_all", "MPI_File_write_at_all"},
    {"MPI_File_read", "MPI_File_write"},         {"MPI_File_read_all", "MPI_File_write_all"},
    {"MPI_File_iread_at", "MPI_File_iwrite_at"}, {"MPI_File_read_at_all_begin", "MPI_File_write_at_all_begin"},
    {"MPI_File_read_all", "MPI_File_write_all"}};

static void access_file(struct file *f, enum access how, int writes, MPI_Offset offset, void *data, int count)
{
    MPI_File h = f->handle;
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Offset position = -1, byte = -1;
    int size = count * sizeof(int);
    at(access_names[how][writes], "%d elements at offset %lld%s", count, (long long)offset, how == IN_VIEW ? " as the view's displacement" : "");
    memset(&status, 0, sizeof status);
    if (how == IN_VIEW)
        TRY(MPI_File_set_view, h, offset, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    if (how == AT_POINTER || how == AT_POINTER_ALL)
        TRY(MPI_File_seek, h, offset, MPI_SEEK_SET);
#define EITHER(read, write, ...) succeeds("it", writes ? MPI_File_##write(h, __VA_ARGS__) : MPI_File_##read(h, __VA_ARGS__))
    if (how == AT_OFFSET)
        EITHER(read_at, write_at, offset, data, count, MPI_INT, &status);
    else if (how == AT_OFFSET_ALL)
        EITHER(read_at_all, write_at_all, offset, data, count, MPI_INT, &status);
    else if (how == AT_POINTER)
        EITHER(read, write, data, count, MPI_INT, &status);
    else if (how == NONBLOCKING_AT)
        EITHER(iread_at, iwrite_at, offset, data, count, MPI_INT, &request), await(&request, &status);
    else if (how == SPLIT_AT)
        EITHER(read_at_all_begin, write_at_all_begin, offset, data, count, MPI_INT), EITHER(read_at_all_end, write_at_all_end, data, &status);
    else
        EITHER(read_all, write_all, data, count, MPI_INT, &status);
    expect_count(&status, MPI_INT, count);
    if (how == AT_POINTER || how == AT_POINTER_ALL || how == IN_VIEW) {
        at("MPI_File_get_position", "after %d elements at offset %lld", count, (long long)offset);
        TRY(MPI_File_get_position, h, &position), expect("the position", position, how == IN_VIEW ? count : offset + size);
        at("MPI_File_get_byte_offset", "after %d elements at offset %lld", count, (long long)offset);
        TRY(MPI_File_get_byte_offset, h, position, &byte), expect("the offset", byte, offset + size);
        at(access_names[how][writes], "%d elements at offset %lld", count, (long long)offset);
    }
    if (how == IN_VIEW) {
        MPI_Datatype element, tile;
        char representation[MPI_MAX_DATAREP_STRING];
        TRY(MPI_File_get_view, h, &byte, &element, &tile, representation), expect("the displacement that MPI_File_get_view gives", byte, offset);
        TRY(MPI_File_set_view, h, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    }
}

/* Rank 0's piece lies across the limit. */
static void write_and_read_around(struct file *f, long long limit)
{
    enum { N = 1001, SIZE = N * sizeof(int) };
    for (enum access how = 0; how < ACCESSES; how++) {
        unsigned message = new_messages(MAX_RANKS) + f->rank;
        MPI_Offset offset = limit - SIZE / 2 - 1 + f->rank * SIZE, size = -1;
        void *data = memcpy(new_buffer(SIZE, 0), pattern(message), SIZE);
        access_file(f, how, 1, offset, data, N);
        expect_bytes("the buffer that was written", data, pattern(message), SIZE);
        expect_written(f, offset, pattern(message), SIZE);
        access_file(f, how, 0, offset, memset(data, BLANK, SIZE), N);
        expect_bytes("what was read", data, pattern(message), SIZE);
        free_buffer(data);
        at("MPI_File_get_size", "past offset %lld", limit);
        TRY(MPI_File_get_size, f->handle, &size), expect("the size", size, offset + (f->ranks - f->rank) * SIZE);
        MPI_Barrier(f->comm);
    }
}

/* An offset in elements may fit 32 bits when the same in bytes does not. */
static void count_in_elements(struct file *f)
{
    MPI_Offset element = (3LL << 29) + f->rank, size = (13LL << 30) + 5, got = -1;
    double value = 1.0 / (3 + f->rank);
    at("MPI_File_write_at", "at element %lld of a view of MPI_DOUBLE", (long long)element);
    TRY(MPI_File_set_view, f->handle, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
    TRY(MPI_File_write_at, f->handle, element, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    expect_written(f, element * sizeof value, &value, sizeof value);
    TRY(MPI_File_set_view, f->handle, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    at("MPI_File_set_size", "to %lld", (long long)size);
    MPI_Barrier(f->comm);
    TRY(MPI_File_set_size, f->handle, size);
    settle(f);
    TRY(MPI_File_get_size, f->handle, &got), expect("the size", got, size);
    at("MPI_File_seek", "from the end, at %lld", (long long)size);
    TRY(MPI_File_seek, f->handle, -7, MPI_SEEK_END), TRY(MPI_File_seek, f->handle, -(1LL << 32), MPI_SEEK_CUR);
    TRY(MPI_File_get_position, f->handle, &got), expect("the position", got, size - 7 - (1LL << 32));
    at("MPI_File_seek_shared", "to %lld", (long long)size);
    TRY(MPI_File_seek_shared, f->handle, size, MPI_SEEK_SET);
    TRY(MPI_File_get_position_shared, f->handle, &got), expect("the shared position", got, size);
    at("MPI_File_write_ordered", "at %lld", (long long)size);
    MPI_Barrier(f->comm), TRY(MPI_File_write_ordered, f->handle, &value, sizeof value, MPI_BYTE, MPI_STATUS_IGNORE);
    expect_written(f, size + f->rank * sizeof value, &value, sizeof value);
}

/* A collective divides the range from the first rank's data to the last's among its aggregators. */
static void write_far_apart(struct file *f)
{
    MPI_Offset offset = f->rank == f->ranks - 1 ? (1LL << 32) + 77 : 64 * f->rank;
    unsigned char in[61] = {0};
    with("MPI_BYTE", NULL), at("MPI_File_write_at_all", "with the last rank 4 GiB from the others");
    TRY(MPI_File_write_at_all, f->handle, offset, pattern(f->rank), sizeof in, MPI_BYTE, MPI_STATUS_IGNORE), expect_written(f, offset, pattern(f->rank), sizeof in);
    at("MPI_File_read_at_all", "with the last rank 4 GiB from the others");
    TRY(MPI_File_read_at_all, f->handle, offset, in, sizeof in, MPI_BYTE, MPI_STATUS_IGNORE), expect_bytes("what was read", in, pattern(f->rank), sizeof in);
}

static void append_to_large(const struct file *large)
{
    struct file f = *large;
    MPI_Offset size = -1, position = -2;
    TRY(MPI_File_get_size, large->handle, &size), f.handle = MPI_FILE_NULL;
    if (!open_file(&f, MPI_MODE_WRONLY | MPI_MODE_APPEND))
        return;
    at("MPI_File_open", "to append to %lld bytes", (long long)size);
    TRY(MPI_File_get_position, f.handle, &position), expect("the position", position, size), TRY(MPI_File_close, &f.handle);
}

PART(files, offsets)
{
    struct file f = name_file("offsets");
    if (sizeof(MPI_Offset) < 8)
        skip("this MPI's MPI_Offset has 32 bits, so its files end at 2 GiB");
    else if (!holds_sparse_files(&f))
        skip("the working directory takes no sparse file of 16 GiB");
    else if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)) {
        with("MPI_INT", NULL);
        write_and_read_around(&f, 1 << 16);
        write_and_read_around(&f, 1LL << 31);
        write_and_read_around(&f, 1LL << 32);
        write_far_apart(&f), append_to_large(&f);
        with(NULL, NULL);
        count_in_elements(&f);
        TRY(MPI_File_close, &f.handle);
    }
    MPI_Comm_free(&f.comm);
}

/* Each rank's elements alternate with the others', and come from every other place in memory. */
static void interleave(struct file *f)
{
    enum { N = 301 };
    int out[2 * N], in[2 * N] = {0}, whole[MAX_RANKS * N];
    MPI_Datatype in_file, in_memory;
    MPI_Status status;
    MPI_Type_create_resized(MPI_INT, 0, f->ranks * sizeof(int), &in_file), MPI_Type_vector(N, 1, 2, MPI_INT, &in_memory);
    MPI_Type_commit(&in_file), MPI_Type_commit(&in_memory);
    with("vector", NULL);
    for (int i = 0; i < 2 * N; i++)
        out[i] = i % 2 ? 0 : (whole[i / 2] = 1000 * f->rank + i + 1);
    for (int collective = 0; collective < 2; collective++) {
        MPI_Offset offset = (collective * f->ranks + f->rank) * N * sizeof(int);
        at(collective ? "MPI_File_write_at_all" : "MPI_File_write_at", "from memory with holes");
        succeeds("it", (collective ? MPI_File_write_at_all : MPI_File_write_at)(f->handle, offset, out, 1, in_memory, &status));
        expect_written(f, offset, whole, N * sizeof(int));
        at(collective ? "MPI_File_read_at_all" : "MPI_File_read_at", "into memory with holes");
        succeeds("it", (collective ? MPI_File_read_at_all : MPI_File_read_at)(f->handle, offset, memset(in, BLANK, sizeof in), 1, in_memory, &status));
        expect_bytes("what was read", in, out, sizeof out);
    }
    MPI_Barrier(f->comm);
    for (int collective = 0; collective < 2; collective++) {
        for (int i = 0; i < N * f->ranks; i++)
            whole[i] = 7 * i + collective + 1;
        for (int i = 0; i < 2 * N; i++)
            out[i] = i % 2 ? 0 : whole[i / 2 * f->ranks + f->rank];
        at(collective ? "MPI_File_write_all" : "MPI_File_write", "through a view with holes");
        TRY(MPI_File_set_view, f->handle, 3 + f->rank * sizeof(int), MPI_INT, in_file, "native", MPI_INFO_NULL);
        succeeds("it", (collective ? MPI_File_write_all : MPI_File_write)(f->handle, out, 1, in_memory, &status));
        expect_count(&status, in_memory, 1);
        expect_written(f, 3, whole, N * f->ranks * sizeof(int));
        at(collective ? "MPI_File_read_at_all" : "MPI_File_read_at", "through a view with holes");
        succeeds("it", (collective ? MPI_File_read_at_all : MPI_File_read_at)(f->handle, 0, in, 1, in_memory, &status));
        expect_bytes("what was read", in, out, sizeof out);
        MPI_Barrier(f->comm);
    }
    MPI_Type_free(&in_file), MPI_Type_free(&in_memory);
}

/* Rank r writes r + 1 elements, each of them r. */
static void share_the_pointer(struct file *f)
{
    int out[MAX_RANKS], in[MAX_RANKS * MAX_RANKS], total = f->ranks * (f->ranks + 1) / 2, seen[MAX_RANKS] = {0};
    MPI_Offset position = -1;
    MPI_Status status;
    for (int i = 0; i < MAX_RANKS; i++)
        out[i] = f->rank;
    with("MPI_INT", NULL);
    AT("MPI_File_write_ordered");
    TRY(MPI_File_set_size, f->handle, 0);
    TRY(MPI_File_set_view, f->handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_Barrier(f->comm);
    TRY(MPI_File_write_ordered, f->handle, out, f->rank + 1, MPI_INT, &status);
    expect_written(f, f->rank * (f->rank + 1) / 2 * sizeof(int), out, (f->rank + 1) * sizeof(int));
    AT("MPI_File_read_ordered");
    TRY(MPI_File_seek_shared, f->handle, 0, MPI_SEEK_SET), TRY(MPI_File_read_ordered, f->handle, in, f->rank + 1, MPI_INT, &status);
    expect_bytes("what was read", in, out, (f->rank + 1) * sizeof(int)), MPI_Barrier(f->comm);
    AT("MPI_File_write_shared");
    TRY(MPI_File_write_shared, f->handle, out, 1, MPI_INT, &status);
    settle(f);
    TRY(MPI_File_get_position_shared, f->handle, &position), expect("the shared position", position, total + f->ranks);
    at("MPI_File_read_at", "past the end of the file");
    TRY(MPI_File_read_at, f->handle, total, in, COUNT(in), MPI_INT, &status);
    expect_count(&status, MPI_INT, f->ranks);
    AT("MPI_File_write_shared");
    for (int i = 0; i < f->ranks; i++)
        if (in[i] < 0 || in[i] >= f->ranks || seen[in[i]]++)
            wrong("element %d is %d, and each rank has written its own once", i, in[i]);
}

/* A stack may pick its aggregators by the topology, and by the number of ranks. */
static void interleave_on_a_grid(MPI_Comm comm, int rank, int size)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_NULL, "", rank, size, 1};
    snprintf(f.name, sizeof f.name, "smoke-grid-%d-%d", size, me), MPI_Bcast(f.name, sizeof f.name, MPI_CHAR, 0, comm);
    MPI_Cart_create(comm, 2, (int[]){size % 2 ? size : size / 2, 2 - size % 2}, (int[]){0, 0}, 0, &f.comm);
    if (size > 2 && open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        interleave(&f), TRY(MPI_File_close, &f.handle);
    MPI_Comm_free(&f.comm);
}

PART(files, grids) { job.ranks == job.ranks_per_host && ranks > 2 ? on_each_size(interleave_on_a_grid) : skip("it needs three ranks, all on one host"); }

PART(files, pointers)
{
    struct file f = name_file("pointers");
    MPI_Offset position = -1, size = -2;
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR)) {
        interleave(&f);
        share_the_pointer(&f);
        TRY(MPI_File_close, &f.handle);
    }
    with(NULL, NULL);
    if (open_file(&f, MPI_MODE_WRONLY | MPI_MODE_APPEND)) {
        at("MPI_File_open", "to append");
        TRY(MPI_File_get_position, f.handle, &position), TRY(MPI_File_get_size, f.handle, &size), expect("the position", position, size);
        TRY(MPI_File_get_position_shared, f.handle, &position), expect("the shared position", position, size);
        TRY(MPI_File_close, &f.handle);
    }
    AT("MPI_File_delete");
    MPI_Barrier(f.comm);
    if (f.rank == 0)
        TRY(MPI_File_delete, f.name, MPI_INFO_NULL);
    MPI_Barrier(f.comm);
    at("MPI_File_open", "of a file that was deleted");
    expect_class(MPI_File_open(f.comm, f.name, MPI_MODE_RDONLY, MPI_INFO_NULL, &f.handle), MPI_ERR_NO_SUCH_FILE);
    MPI_Comm_free(&f.comm);
}

#endif
