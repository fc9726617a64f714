/* Every way to read and to write, where the data must be converted, lies far apart, or is on some ranks alone. */
#include "conformance.h"

#ifndef MPI_MODE_CREATE

PART(files, external32_layouts) { skip(NO_MPI_IO); }
PART(files, far) { skip(NO_MPI_IO); }
PART(files, idle_ranks) { skip(NO_MPI_IO); }

#else

#include <fcntl.h>
#include <unistd.h>

enum { IN_FILE = 2 * FAR_COUNT };

/* It is opened on a grid, as a stack may pick its aggregators by the topology. */
static void with_a_file(const char *part, void (*check)(struct file *f))
{
    struct file f = name_file(part);
    MPI_Comm host = f.comm;
    f.is_synced_seldom = 1, MPI_Cart_create(host, 2, (int[]){f.ranks, 1}, (int[]){0, 0}, 0, &f.comm);
    if (open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        check(&f), TRY(MPI_File_close, &f.handle);
    MPI_Comm_free(&f.comm), MPI_Comm_free(&host);
}

/* Past the library, so that a read does not depend on a write. */
static void store_in_file(const struct file *f, MPI_Offset offset, const void *data, int bytes)
{
    int fd = open(f->name, O_WRONLY);
    expect("the bytes that the file takes", pwrite(fd, data, bytes, offset), bytes), close(fd);
}

/* The elements are step apart in memory. */
static void convert_in_call(struct file *f, const struct type *type, struct file_access a, int step)
{
    int size = type->size, bytes = IN_FILE * size, serial = 2 * a.number + a.writes;
    unsigned char *want = new_buffer(step * bytes, 0), external[IN_FILE * MAX_EXTENT];
    for (int i = 0; i < IN_FILE; i++)
        make_element(type, want + i * step * size, external + i * size, size, (serial * ranks + me) * IN_FILE + i);
    a.data = new_buffer(step * bytes, 0);
    a.writes ? (void)memcpy(a.data, want, step * bytes) : store_in_file(f, f->rank * bytes, external, bytes);
    access_in_turn(f, a), expect_bytes("the buffer", a.data, want, step * bytes);
    if (a.writes)
        expect_written(f, f->rank * bytes, external, bytes);
    free_buffer(a.data), free_buffer(want);
}

static void convert_in_each_call(struct file *f)
{
    static const char *const types[] = {"MPI_INT32_T", "MPI_DOUBLE", "MPI_INT16_T", "MPI_INT32_T"};
    for (int i = 0; i < COUNT(types); i++) {
        const struct type *type = type_named(types[i]);
        int step = i < 2 ? 1 : 2;
        struct file_access a = {.count = IN_FILE, .type = type->handle, .length = IN_FILE};
        if (MPI_File_set_view(f->handle, 0, type->handle, type->handle, "external32", MPI_INFO_NULL) != MPI_SUCCESS) {
            skip("this MPI's files do not take external32");
            return;
        }
        if (i == 2)
            a.count = 1, MPI_Type_vector(IN_FILE, 1, step, type->handle, &a.type), MPI_Type_commit(&a.type);
        if (i == 3)
            MPI_Type_create_resized(type->handle, 0, step * type->size, &a.type), MPI_Type_commit(&a.type);
        with(i == 2 ? "vector" : i == 3 ? "resized" : type->name, NULL);
        for (a.writes = 0; a.writes < 2; a.writes++)
            for (a.number = 0; file_call_names[a.writes][a.number]; a.number++)
                if (at(file_call_names[a.writes][a.number], "as external32"), !is_avoided())
                    convert_in_call(f, type, a, step);
        if (step > 1)
            MPI_Type_free(&a.type);
    }
}

static void convert_in_a_file(void) { with_a_file("external32", convert_in_each_call); }

PART(files, external32_layouts) { on_a_pair(convert_in_a_file); }

static void access_far_memory(struct file *f)
{
    struct file_access a = {.count = 1, .type = far_type(HINDEXED, NULL), .length = IN_FILE * sizeof(int64_t)};
    int64_t want[IN_FILE];
    for (a.number = 0; file_call_names[0][a.number]; a.number++) {
        begin_far(file_call_names[1][a.number], "hindexed");
        for (int i = 0; i < IN_FILE; i++)
            want[i] = far_value(me, i / FAR_COUNT, i % FAR_COUNT);
        store_in_file(f, f->rank * a.length, pattern(0), sizeof want);
        a.writes = 1, a.data = far_out, access_in_turn(f, a), expect_written(f, f->rank * a.length, want, sizeof want);
        begin_far(file_call_names[0][a.number], "hindexed");
        a.writes = 0, a.data = far_in, access_in_turn(f, a), expect_far(0, me, 0), expect_far(1, me, 1);
    }
    MPI_Type_free(&a.type);
}

static void access_a_file_from_far(void) { with_a_file("far", access_far_memory); }

PART(files, far) { with_far_memory(access_a_file_from_far); }

/* HDF5 and PnetCDF give a rank that has no data an empty view. */
static void leave_ranks_idle(struct file *f)
{
    enum { BYTES = 61 };
    unsigned char data[BYTES];
    MPI_Offset position = -1;
    AT("MPI_File_get_position_shared"), TRY(MPI_File_get_position_shared, f->handle, &position), expect("the position", position, 0);
    AT("MPI_File_get_byte_offset"), TRY(MPI_File_get_byte_offset, f->handle, 77, &position), expect("the offset", position, 77);
    with("MPI_BYTE", NULL);
    for (int turn = 0; turn < 4; turn++) {
        int idle = f->ranks > 1 && f->rank == turn % f->ranks, lengths[] = {0, idle ? 0 : BYTES};
        struct file_access a = {.data = data, .count = lengths[1], .type = MPI_BYTE};
        MPI_Datatype view;
        at("MPI_File_set_view", "with empty blocks");
        if (turn == 0)
            MPI_Type_indexed(2, lengths, (int[]){0, f->rank * BYTES}, MPI_BYTE, &view);
        else
            MPI_Type_create_hindexed(turn == 1 && idle ? 0 : 2, lengths, (MPI_Aint[]){0, f->rank * BYTES}, MPI_BYTE, &view);
        if (turn == 2) { /* An empty view may have an extent. */
            MPI_Datatype inner = view;
            MPI_Type_create_resized(inner, 0, f->ranks * BYTES, &view), MPI_Type_free(&inner);
        }
        MPI_Type_commit(&view);
        TRY(MPI_File_set_view, f->handle, 0, MPI_BYTE, turn < 3 ? view : MPI_BYTE, "native", MPI_INFO_NULL);
        for (a.number = 0; file_call_names[0][a.number]; a.number++) {
            const unsigned char *want = pattern((turn * 16 + a.number) * MAX_RANKS + f->rank);
            MPI_Offset offset = turn < 3 ? 0 : f->rank * BYTES;
            for (a.writes = 1; a.writes >= 0 && strstr(file_call_names[0][a.number], "_all"); a.writes--) {
                at(file_call_names[a.writes][a.number], "with nothing on rank %d%s", turn % f->ranks, turn < 3 ? ", whose view is empty" : "");
                a.writes ? memcpy(data, want, BYTES) : memset(data, BLANK, BYTES);
                if (!strstr(file_call_names[0][a.number], "_at") && (!idle || turn == 3))
                    TRY(MPI_File_seek, f->handle, offset, MPI_SEEK_SET);
                MPI_Status status = call_file(f, &a, offset);
                expect_count(&status, MPI_BYTE, a.count), expect_bytes("the buffer", data, want, a.count);
                if (a.writes)
                    expect_written(f, f->rank * BYTES, want, a.count);
            }
        }
        MPI_Type_free(&view);
    }
}

PART(files, idle_ranks) { with_a_file("idle", leave_ranks_idle); }

#endif
