/* Derived datatypes. Each side in turn uses the type while the other uses plain
 * elements, so that an error in packing cannot cancel one in unpacking. */
#include "smoke.h"
#include "mixed.h"

#include <stddef.h>

static const int datatype_sizes[] = {1 << 8, 1 << 13, 1 << 18};

/* A shape picks 8 ints out of each 16. */
enum { PICKED = 8, SPAN = 16 };
struct shape {
    const char *name;
    int picks[PICKED];
    MPI_Datatype (*make)(void);
};

static MPI_Datatype vector_type(void)
{
    MPI_Datatype type;
    MPI_Type_vector(4, 2, 3, MPI_INT, &type);
    return type;
}

static MPI_Datatype indexed_type(void)
{
    int lengths[] = {3, 1, 4}, starts[] = {9, 0, 3};
    MPI_Datatype type;
    MPI_Type_indexed(COUNT(lengths), lengths, starts, MPI_INT, &type);
    return type;
}

static MPI_Datatype subarray_type(void)
{
    int whole[] = {4, 4}, part[] = {4, 2}, corner[] = {0, 1};
    MPI_Datatype type;
    MPI_Type_create_subarray(2, whole, part, corner, MPI_ORDER_C, MPI_INT, &type);
    return type;
}

static const struct shape shapes[] = {
    {"MPI_Type_vector", {0, 1, 3, 4, 6, 7, 9, 10}, vector_type},
    {"MPI_Type_indexed", {9, 10, 11, 0, 3, 4, 5, 6}, indexed_type},
    {"MPI_Type_create_subarray", {1, 2, 5, 6, 9, 10, 13, 14}, subarray_type},
};

/* Frees inner, and returns it committed with the given extent. */
static MPI_Datatype with_extent(MPI_Datatype inner, size_t extent)
{
    MPI_Datatype type;
    MPI_Type_create_resized(inner, 0, extent, &type);
    MPI_Type_free(&inner);
    MPI_Type_commit(&type);
    return type;
}

/* Writes a message as the type lays it out, with zeros in the gaps. */
static void spread(int *to, const struct shape *shape, unsigned message, int count)
{
    const unsigned char *from = pattern(message);
    memset(to, 0, count * SPAN * sizeof *to);
    for (int i = 0; i < count * PICKED; i++)
        memcpy(&to[i / PICKED * SPAN + shape->picks[i % PICKED]], from + i * sizeof *to, sizeof *to);
}

static void exchange_shape(const struct shape *shape, struct buffers b, int size)
{
    int count = size / (PICKED * sizeof(int));
    unsigned gathered = new_messages(2), scattered = gathered + 1;
    doing(shape->name);
    MPI_Datatype type = with_extent(shape->make(), SPAN * sizeof(int));
    if (job.rank == 0) {
        spread((int *)b.out, shape, gathered, count);
        blank(b.in, 2 * size);
        MPI_Send(b.out, count, type, partner(), TAG_DATA, MPI_COMM_WORLD);
        MPI_Recv(b.in, count, type, partner(), TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        spread((int *)b.out, shape, scattered, count);
        check_bytes(shape->name, b.in, b.out, 2 * size);
    } else {
        memcpy(b.out, pattern(scattered), size);
        blank(b.in, size);
        MPI_Recv(b.in, count * PICKED, MPI_INT, 0, TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check_message(shape->name, b.in, gathered, size);
        MPI_Send(b.out, count * PICKED, MPI_INT, 0, TAG_DATA, MPI_COMM_WORLD);
    }
    MPI_Type_free(&type);
}

/* Its padding differs between architectures. Its members hold 16 bytes. */
struct record {
    char letter;
    double real;
    short small;
    int whole;
    char last;
};
enum { RECORD_BYTES = 16 };

/* The extent is left to the stack, which must know the compiler's alignment. */
static MPI_Datatype record_type(void)
{
    int lengths[] = {1, 1, 1, 1, 1};
    MPI_Aint offsets[] = {offsetof(struct record, letter), offsetof(struct record, real),
                          offsetof(struct record, small), offsetof(struct record, whole),
                          offsetof(struct record, last)};
    MPI_Datatype members[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT, MPI_INT, MPI_CHAR}, type;
    MPI_Aint lower, extent;
    MPI_Type_create_struct(COUNT(lengths), lengths, offsets, members, &type);
    MPI_Type_get_extent(type, &lower, &extent);
    if (extent != sizeof(struct record))
        fail("corrupt", "MPI_Type_create_struct gives a struct of %d bytes the extent %ld: the stack has the wrong alignments",
             (int)sizeof(struct record), (long)extent);
    MPI_Type_commit(&type);
    return type;
}

static void fill_records(struct record *records, unsigned message, int count)
{
    const unsigned char *from = pattern(message);
    memset(records, 0, count * sizeof *records);
    for (int i = 0; i < count; i++, from += 5) {
        records[i].letter = from[0] & 0x7f;
        records[i].real = from[1] / 7.0;
        records[i].small = from[2] * 127;
        records[i].whole = from[3] * 8388593;
        records[i].last = from[4] & 0x7f;
    }
}

/* Rank 0 sends with the type; its partner receives the packed form and unpacks it. */
static void exchange_records(struct buffers b, int size)
{
    int count = size / RECORD_BYTES, bytes = count * sizeof(struct record);
    doing("MPI_Type_create_struct");
    MPI_Datatype type = record_type();
    fill_records((struct record *)b.out, new_messages(1), count);
    if (job.rank == 0) {
        MPI_Send(b.out, count, type, partner(), TAG_DATA, MPI_COMM_WORLD);
    } else {
        int room, position = 0;
        MPI_Pack_size(count, type, MPI_COMM_WORLD, &room);
        void *packed = allocate(room);
        MPI_Recv(packed, room, MPI_PACKED, 0, TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        blank(b.in, bytes);
        MPI_Unpack(packed, room, &position, b.in, count, type, MPI_COMM_WORLD);
        check_bytes("MPI_Type_create_struct", b.in, b.out, bytes);
        free(packed);
    }
    MPI_Type_free(&type);
}

void test_datatypes(void)
{
    for (int i = 0; i < COUNT(datatype_sizes); i++) {
        int size = datatype_sizes[i];
        try_size(size);
        /* No layout here is more than half gaps. */
        struct buffers b = get_buffers(2 * size + GUARD);
        for (int s = 0; s < COUNT(shapes); s++)
            exchange_shape(&shapes[s], b, size);
        exchange_records(b, size);
        mix_datatypes(size);
        put_buffers(b);
    }
}
