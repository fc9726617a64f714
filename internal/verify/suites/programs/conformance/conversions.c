/* Packing beyond one call from the start of a buffer, and datatypes whose counts pass 8 and 16 bits. */
#include "conformance.h"

#include <sys/mman.h>

/* The model's elements have the same size here as in external32. */
static void convert_model(const struct model *m, int count)
{
    const int one = 1, start = 3, bytes = count * m->size, span = m->end - m->first + (count - 1) * extent_of(m), width = m->basic->size;
    unsigned char *source = memcpy(new_buffer(span, m->first & 7), pattern(count), span), *want = new_buffer(bytes, 0), *packed = new_buffer(start + bytes, 0);
    unsigned char *back = new_buffer(span, m->first & 7), *image = new_buffer(span, 0);
    MPI_Aint position = start, size = -1;
    copy_elements(m, count, source - m->first, want, PACKING);
    /* An x87 may change a number that is none. */
    for (int i = 0; i < bytes; i += width)
        want[i + (*(const char *)&one ? width - 1 : 0)] &= 0xbf;
    copy_elements(m, count, source - m->first, want, UNPACKING), copy_elements(m, count, image - m->first, want, UNPACKING);
    for (int i = 0; *(const char *)&one && i < bytes; i += width)
        for (int low = i, high = i + width - 1, byte; low < high; low++, high--)
            byte = want[low], want[low] = want[high], want[high] = byte;
    at("MPI_Pack_external_size", "%d of %s", count, m->name), MPI_Pack_external_size("external32", count, m->type, &size), expect("the size", size, bytes);
    at("MPI_Pack_external", "%d of %s", count, m->name), MPI_Pack_external("external32", source - m->first, count, m->type, packed, start + bytes, &position);
    expect("the position", position, start + bytes), expect_bytes("what was packed", packed + start, want, bytes);
    at("MPI_Unpack_external", "%d of %s", count, m->name), position = 0, MPI_Unpack_external("external32", want, bytes, &position, back - m->first, count, m->type);
    expect("the position", position, bytes), expect_bytes("what was unpacked", back, image, span);
    free_buffer(source), free_buffer(want), free_buffer(packed), free_buffer(back), free_buffer(image);
}

/* Apart, as it crashes some stacks. */
PART(typemaps, external32_struct)
{
    enum { N = 3, SIZE = 11 };
    struct widths {
        int16_t first;
        int64_t second;
        char third;
    } given = {0x0102, 0x030405060708090aLL, 11}, all[N] = {given, given, given};
    const MPI_Aint places[] = {offsetof(struct widths, first), offsetof(struct widths, second), offsetof(struct widths, third)};
    MPI_Datatype types[2];
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, places, (MPI_Datatype[]){MPI_INT16_T, MPI_INT64_T, MPI_CHAR}, types), MPI_Type_create_resized(*types, 0, sizeof given, types + 1);
    for (int turn = 0; turn < 3; turn++) {
        struct widths back[N] = {{0, 0, 0}};
        unsigned char want[N * SIZE], packed[N * SIZE] = {0};
        int count = turn ? N : 1, bytes = count * SIZE;
        MPI_Aint end = 0, position = 0;
        for (int i = 0; i < N * SIZE; i++)
            want[i] = 1 + i % SIZE;
        with("struct", NULL), at("MPI_Pack_external", "%d of three widths%s", count, turn / 2 ? ", resized" : ""), MPI_Type_commit(types + turn / 2);
        MPI_Pack_external("external32", all, count, types[turn / 2], packed, bytes, &end), expect_bytes("what was packed", packed, want, bytes);
        at("MPI_Unpack_external", "%d of three widths%s", count, turn / 2 ? ", resized" : ""), MPI_Unpack_external("external32", want, bytes, &position, back, count, types[turn / 2]);
        for (int i = 0; i < count; i++)
            expect("the first", back[i].first, given.first), expect("the second", back[i].second, given.second), expect("the third", back[i].third, given.third);
    }
    MPI_Type_free(types), MPI_Type_free(types + 1);
}

PART(typemaps, external32_derived)
{
    for (int i = me; i < 4 * CONSTRUCTORS + 12; i += ranks) {
        struct model *m = i < 12 ? model_of(basic_type(i % 6)) : nested_model(i - 12);
        with(strstr(m->name, "array") ? "array" : strstr(m->name, "struct") ? "struct" : m->kind, NULL);
        if (m->basic)
            convert_model(m, i < 6 ? 67 : i < 12 ? 70001 / m->size : 1 + i % 3);
        free_model(m);
    }
}

/* Counting in a struct or an array has a part of its own. */
PART(typemaps, partial_elements)
{
    for (int i = me; i < MODELS; i += ranks) {
        struct model *m = nested_model(i);
        for (int elements = 0; m->basic && !strstr(m->name, "struct") && !strstr(m->name, "array") && elements <= 2 * m->elements + 1; elements += 1 + elements / 2) {
            MPI_Status status;
            MPI_Count big_count = -1;
            int count = -1;
            at("MPI_Get_elements", "%d elements in %s", elements, m->name);
            memset(&status, 0, sizeof status), MPI_Status_set_elements(&status, m->basic->handle, elements);
            MPI_Get_elements(&status, m->type, &count), MPI_Get_elements_x(&status, m->type, &big_count);
            expect("the count", count, elements), expect("the count as an MPI_Count", big_count, elements);
            MPI_Get_count(&status, m->type, &count), expect("MPI_Get_count", count, elements % m->elements ? MPI_UNDEFINED : elements / m->elements);
        }
        free_model(m);
    }
}

/* It frees the model. */
static void send_wide(struct model *m)
{
    unsigned char *want = allocate(m->size), *in = new_buffer(m->size, 0);
    int size = -1;
    at("MPI_Sendrecv", "%d bytes in %d pieces, as %s", m->size, m->run_count, m->name);
    MPI_Type_size(m->type, &size), expect("the size", size, m->size), copy_elements(m, 1, (void *)pattern(0), want, PACKING);
    MPI_Sendrecv(pattern(0), 1, m->type, 0, 0, in, m->size / m->basic->size, m->basic->handle, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, want, m->size);
    free(want), free_buffer(in), free_model(m);
}

static void expect_combiner(enum constructor how)
{
    static const int combiners[] = {MPI_COMBINER_CONTIGUOUS,     MPI_COMBINER_VECTOR,  MPI_COMBINER_HVECTOR, MPI_COMBINER_INDEXED, MPI_COMBINER_HINDEXED, MPI_COMBINER_INDEXED_BLOCK,
                                    MPI_COMBINER_HINDEXED_BLOCK, MPI_COMBINER_RESIZED, MPI_COMBINER_RESIZED, MPI_COMBINER_DUP,     MPI_COMBINER_SUBARRAY, MPI_COMBINER_DARRAY};
    struct model *m = nested_model(how);
    int counts[3], combiner = -1;
    at("MPI_Type_get_envelope", "%s", m->name), MPI_Type_get_envelope(m->type, &counts[0], &counts[1], &counts[2], &combiner), expect("the combiner", combiner, combiners[how]);
    free_model(m);
}

PART(typemaps, wide)
{
    for (enum constructor how = me; how < CONSTRUCTORS; how += ranks) {
        expect_combiner(how);
        if ((how >= VECTOR && how <= STRUCT) || how == SUBARRAY)
            send_wide(long_model(how, basic_type(BASIC_BYTE), 65539, 1)), send_wide(long_model(how, basic_type(1), 3, 65539)), send_wide(long_model(how, basic_type(5), 259, 257));
    }
}

/* Every process's share of an array, on grids that do not divide it, must together be the whole. */
static void distribute(int rows, int columns, int grid_rows, int grid_columns, int block, int order)
{
    const int sizes[] = {rows, columns}, grid[] = {grid_rows, grid_columns}, ways[] = {MPI_DISTRIBUTE_BLOCK, block ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK};
    const int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, block ? block : MPI_DISTRIBUTE_DFLT_DARG}, height = (rows + grid_rows - 1) / grid_rows;
    const int width = block ? block : (columns + grid_columns - 1) / grid_columns;
    unsigned char want[256], got[256];
    for (int process = 0; process < grid_rows * grid_columns; process++) {
        MPI_Datatype type;
        MPI_Status status;
        int count = 0;
        for (int i = 0; i < rows * columns; i++) {
            int row = order == MPI_ORDER_C ? i / columns : i % rows, column = order == MPI_ORDER_C ? i % columns : i / rows;
            if (row / height * grid_columns + column / width % grid_columns == process)
                want[count++] = pattern(0)[i];
        }
        at("MPI_Type_create_darray", "of %d by %d, for process %d of %d by %d, in blocks of %d", rows, columns, process, grid_rows, grid_columns, width);
        MPI_Type_create_darray(grid_rows * grid_columns, process, 2, sizes, ways, arguments, grid, order, MPI_BYTE, &type), MPI_Type_commit(&type);
        MPI_Sendrecv(pattern(0), 1, type, 0, 0, got, sizeof got, MPI_BYTE, 0, 0, MPI_COMM_SELF, &status);
        expect_status(&status, 0, 0, MPI_BYTE, count), expect_bytes("its share", got, want, count), MPI_Type_free(&type);
    }
}

PART(typemaps, distributions)
{
    with("darray", NULL);
    for (int i = me; i < 24; i += ranks)
        distribute(4 + i % 5, 7 + i % 7, 1 + i % 3, 2 + i / 3 % 3, i % 4, i / 4 % 2 ? MPI_ORDER_C : MPI_ORDER_FORTRAN);
}

PART(typemaps, pack_at_bottom)
{
    int value = 7, end = 0, position = 0;
    char packed[64];
    MPI_Aint address;
    MPI_Datatype type;
    MPI_Get_address(&value, &address), MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &type), MPI_Type_commit(&type);
    with("absolute", NULL);
    at("MPI_Pack", "from MPI_BOTTOM"), return_errors();
    if (expect("whether it succeeds", MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &end, MPI_COMM_SELF) == MPI_SUCCESS, 1)) {
        at("MPI_Unpack", "to MPI_BOTTOM"), *(volatile int *)&value = 0;
        MPI_Unpack(packed, end, &position, MPI_BOTTOM, 1, type, MPI_COMM_SELF), expect("the value", *(volatile int *)&value, 7);
    }
    report_errors(), MPI_Type_free(&type);
}

/* A count or a position may be large where the data is not. */
#define ROOM_BYTES ((size_t)((1ULL << 32) + (1 << 16)))
enum { LITTLE = 24 };
static void (*room_check)(unsigned char *room, int power);

static void receive_into_room(unsigned char *room, int power)
{
    const int count = (1 << (power - 3)) + 1;
    MPI_Request request;
    MPI_Status status;
#define EXPECT_LITTLE(message) expect_status(&status, before, 0, MPI_INT64_T, 3), expect_bytes("the message", room, pattern(message), LITTLE)
    with("MPI_INT64_T", NULL);
    at("MPI_Recv", "of 3 elements, with room for %d", count);
    MPI_Isend(pattern(0), 3, MPI_INT64_T, after, 0, world, &request), MPI_Recv(room, count, MPI_INT64_T, before, 0, world, &status), await(&request, MPI_STATUS_IGNORE);
    EXPECT_LITTLE(0), at("MPI_Irecv", "of 3 elements, with room for %d", count);
    MPI_Irecv(room, count, MPI_INT64_T, before, 0, world, &request), MPI_Send(pattern(1), 3, MPI_INT64_T, after, 0, world), await(&request, &status), EXPECT_LITTLE(1);
#if MPI_VERSION >= 4
    with("MPI_BYTE", NULL), at("MPI_Recv_c", "of %d bytes, with room for %lld", LITTLE, 8LL * count);
    MPI_Isend(pattern(2), LITTLE, MPI_BYTE, after, 0, world, &request), MPI_Recv_c(room, 8LL * count, MPI_BYTE, before, 0, world, &status), await(&request, MPI_STATUS_IGNORE);
    EXPECT_LITTLE(2);
#endif
}

/* The portable calls begin with a REPRESENTATION, and the others end with a COMMUNICATOR. */
#define PACK_FAR(pack, unpack, width, start, size)                                                                     \
    do {                                                                                                               \
        unsigned char in[LITTLE] = {0};                                                                                \
        width end = start, position = end;                                                                             \
        at(#pack, "at position %lld", (long long)end), pack(REPRESENTATION pattern(power), LITTLE, MPI_BYTE, room, size, &end COMMUNICATOR); \
        expect("whether the position has grown a little", end - position >= LITTLE && end - position < 256, 1);       \
        at(#unpack, "at position %lld", (long long)position), unpack(REPRESENTATION room, end, &position, in, LITTLE, MPI_BYTE COMMUNICATOR); \
        expect("the position", position, end), expect_bytes("what was unpacked", in, pattern(power), LITTLE);          \
    } while (0)

static void pack_into_room(unsigned char *room, int power)
{
#define REPRESENTATION
#define COMMUNICATOR , world
    receive_into_room(room, power), with("MPI_BYTE", NULL);
    PACK_FAR(MPI_Pack, MPI_Unpack, int, INT_MAX - 1000, INT_MAX);
#if MPI_VERSION >= 4
    PACK_FAR(MPI_Pack_c, MPI_Unpack_c, MPI_Count, (1LL << power) + 8, ROOM_BYTES);
#endif
#undef REPRESENTATION
#undef COMMUNICATOR
}

/* Whether there is so much is the system's choice, and no page between the ends is touched. */
static void allocate_room(unsigned char *room, int power)
{
    size_t bytes = ((size_t)1 << power) + 4096;
    void *volatile trial = malloc(bytes);
    if (!trial)
        return;
    free(trial), at("MPI_Alloc_mem", "past %d GiB", 1 << (power - 30)), return_errors();
    int code = MPI_Alloc_mem(bytes, MPI_INFO_NULL, &room);
    report_errors();
    if (code == MPI_SUCCESS)
        room[0] = room[bytes / 2] = room[bytes - 1] = 1, MPI_Free_mem(room);
    else
        expect_class(code, MPI_ERR_NO_MEM);
}

static void convert_into_room(unsigned char *room, int power)
{
#define REPRESENTATION "external32",
#define COMMUNICATOR
    MPI_Aint size = -1;
    with("MPI_BYTE", NULL), at("MPI_Pack_external_size", "past 2 GiB");
    MPI_Pack_external_size("external32", 1 << (power - 3), MPI_INT64_T, &size), expect("the size", size, 1LL << power);
    PACK_FAR(MPI_Pack_external, MPI_Unpack_external, MPI_Aint, (MPI_Aint)((1LL << power) + 8), ROOM_BYTES);
#if MPI_VERSION >= 4
    PACK_FAR(MPI_Pack_external_c, MPI_Unpack_external_c, MPI_Count, (1LL << power) + 8, ROOM_BYTES);
#endif
}

static void use_room(void)
{
    unsigned char *room = reserve(ROOM_BYTES);
    if (room)
        room_check(room, 31), room_check(room, 32), munmap(room, ROOM_BYTES);
    else
        skip("a process cannot reserve 4 GiB of addresses; see ulimit -v");
}

static void in_large_room(void (*check)(unsigned char *room, int power))
{
    if (sizeof(void *) <= 4)
        skip("addresses have 32 bits");
    else if (!job.shares_memory)
        skip("an adapter may pin all 4 GiB of a buffer");
    else
        room_check = check, on_a_pair(use_room);
}

PART(buffers, rooms) { in_large_room(pack_into_room); }
PART(buffers, allocated_rooms) { in_large_room(allocate_room); }
/* Apart, as it fails in some stacks. */
PART(buffers, external32_rooms) { in_large_room(convert_into_room); }
