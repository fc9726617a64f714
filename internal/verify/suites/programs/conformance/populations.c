/* Many handles of each kind at once. A stack's tables begin with a fixed block, and then grow; an index or a count may have 8 or 16 bits. */
#include "conformance.h"

#define EXPECT_FORTRAN_FORM(kind, handle) expect("whether it comes back from Fortran's form", MPI_##kind##_f2c(MPI_##kind##_c2f(handle)) == (handle), 1)

static void add_once(void *in, void *both, int *count, MPI_Datatype *type) { (void)count, (void)type, *(int *)both += *(int *)in; }
static void add_twice(void *in, void *both, int *count, MPI_Datatype *type) { (void)count, (void)type, *(int *)both += 2 * *(int *)in; }

static void keep_many_objects(void)
{
    enum { MANY = 4200 };
    static MPI_Datatype types[MANY];
    static MPI_Op ops[MANY];
    static MPI_Group groups[MANY];
    static MPI_Info infos[MANY];
    static int keys[MANY];
    MPI_Group all;
    char text[16];
    MPI_Comm_group(world, &all);
    for (int i = 0; i < MANY; i++) {
        at("MPI_Type_vector", "and other constructors, with %d of each alive", i);
        MPI_Type_vector(2, 1, i + 2, MPI_BYTE, &types[i]), MPI_Op_create(i % 3 ? add_once : add_twice, 1, &ops[i]), MPI_Group_incl(all, 1, (int[]){i % 3 == 0}, &groups[i]);
        MPI_Info_create(&infos[i]), MPI_Info_set(infos[i], "number", (sprintf(text, "%d", i), text));
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keys[i], NULL), MPI_Type_set_attr(types[i], keys[i], &keys[i]);
    }
    /* The last is freed first, so that later cases get the first handles again, and one bug with the others hides none of theirs. */
    for (int i = MANY - 1; i >= 0; i--) {
        int one = 1, sum = 0, found = 0, rank = -1;
        MPI_Aint lower, extent = 0;
        unsigned char packed[64];
        void *value = NULL;
#define AT_NUMBER(call) at(call, "on number %d of %d", i, MANY)
        AT_NUMBER("MPI_Type_get_extent"), MPI_Type_get_extent(types[i], &lower, &extent), expect("the extent", extent, i + 3), EXPECT_FORTRAN_FORM(Type, types[i]);
        MPI_Type_get_attr(types[i], keys[i], &value, &found), expect("whether it has its attribute", found && value == &keys[i], 1);
        if (i % 16 == 15) {
            MPI_Type_commit(&types[i]), MPI_Sendrecv(pattern(0), 1, types[i], 0, 0, packed, 2, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
            expect("the second byte that it sends", packed[1], pattern(0)[i + 2]);
        }
        AT_NUMBER("MPI_Reduce_local"), MPI_Reduce_local(&one, &sum, 1, MPI_INT, ops[i]), expect("the result", sum, i % 3 ? 1 : 2), EXPECT_FORTRAN_FORM(Op, ops[i]);
        MPI_Group_rank(groups[i], &rank), expect("the rank in a group", rank, me == (i % 3 == 0) ? 0 : MPI_UNDEFINED), EXPECT_FORTRAN_FORM(Group, groups[i]);
        MPI_Info_get(infos[i], "number", sizeof text - 1, text, &found), expect("an info's value", found ? atoi(text) : -1, i), EXPECT_FORTRAN_FORM(Info, infos[i]);
        MPI_Type_free(&types[i]), MPI_Op_free(&ops[i]), MPI_Group_free(&groups[i]), MPI_Info_free(&infos[i]), MPI_Type_free_keyval(&keys[i]);
    }
    MPI_Group_free(&all);
}

PART(typemaps, populations)
{
    enum { MANY = 1100, LENGTH = 7 };
    static MPI_Datatype types[MANY];
    with("contiguous", NULL);
    for (int i = 0; i < MANY; i++)
        MPI_Type_contiguous(LENGTH, MPI_BYTE, &types[i]), MPI_Type_commit(&types[i]);
    for (int i = MANY - 1; i >= 0; MPI_Type_free(&types[i--])) {
        unsigned char packed[64] = {0}, in[LENGTH] = {0};
        int end = 0, position = 0;
        if (i % 50 != me)
            continue;
        at("MPI_Pack", "of number %d of %d datatypes", i, MANY), MPI_Pack(pattern(i), 1, types[i], packed, sizeof packed, &end, world);
        if (expect("whether it has packed as many bytes as there are", end >= LENGTH, 1))
            MPI_Unpack(packed, end, &position, in, 1, types[i], world), expect_bytes("what was unpacked", in, pattern(i), LENGTH);
    }
}

/* Keys keep their order in a copy, and none is lost when another is deleted. */
static void keep_many_keys(void)
{
    enum { MANY = 300 };
    char key[MPI_MAX_INFO_KEY + 1], other[MPI_MAX_INFO_KEY + 1], value[16];
    MPI_Info info, copy;
    int count = 0, found, sum = 0;
    at("MPI_Info_dup", "of %d keys", MANY);
    MPI_Info_create(&info);
    for (int i = 0; i <= MANY; i++)
        sprintf(key, "\xc3\xa9 %d", i * 11 % (MANY + 1)), MPI_Info_set(info, key, key + 3);
    MPI_Info_delete(info, "\xc3\xa9 14"), MPI_Info_dup(info, &copy), MPI_Info_get_nkeys(copy, &count);
    for (int i = 0; expect("the number of keys", count, MANY) && i < MANY; i++) {
        MPI_Info_get_nthkey(info, i, key), MPI_Info_get_nthkey(copy, i, other), expect_text(other, strlen(other), key);
        MPI_Info_get(copy, key, sizeof value - 1, value, &found), expect_text(value, strlen(value), key + 3), sum += atoi(value);
    }
    expect("the sum of the values", sum, MANY * (MANY + 1) / 2 - 14);
    MPI_Info_free(&info), MPI_Info_free(&copy);
}

static void add_many_errors(void)
{
    enum { CLASSES = 20, CODES = 300 };
    int classes[CLASSES], codes[CODES], length;
    char text[MPI_MAX_ERROR_STRING], want[16];
    at("MPI_Add_error_code", "%d times, in %d classes", CODES, CLASSES);
    for (int i = 0; i < CLASSES; i++)
        MPI_Add_error_class(&classes[i]);
    for (int i = 0; i < CODES; i++)
        MPI_Add_error_code(classes[i % CLASSES], &codes[i]), MPI_Add_error_string(codes[i], (sprintf(want, "%%s %d", i), want));
    for (int i = 0; i < CODES; i++)
        expect_class(codes[i], classes[i % CLASSES]), MPI_Error_string(codes[i], text, &length), expect_text(text, length, (sprintf(want, "%%s %d", i), want));
}

static void keep_many_communicators(void)
{
    enum { MANY = 1100 };
    static MPI_Comm comms[MANY];
    static MPI_Request requests[MANY];
    static int numbers[MANY];
    with("MPI_INT", NULL);
    /* Only some have both ranks, and few a collective, as a stack may give each of those shared memory. */
#define HAS_BOTH(i) ((i) < 300 || (i) % 64 == 0)
    for (int i = 0; i < MANY; i++)
        at("MPI_Comm_dup", "with %d alive", i), MPI_Comm_dup(HAS_BOTH(i) ? world : MPI_COMM_SELF, &comms[i]), EXPECT_FORTRAN_FORM(Comm, comms[i]);
    for (int i = 0; i < MANY; i++)
        numbers[i] = i, MPI_Isend(&numbers[i], 1, MPI_INT, HAS_BOTH(i) ? after : 0, 0, comms[i], &requests[i]), EXPECT_FORTRAN_FORM(Request, requests[i]);
    for (int i = MANY - 1, got; i >= 0; i--) {
        at("MPI_Recv", "on number %d of %d communicators", i, MANY);
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE), expect("the communicator that the message was sent on", got, i);
        if (i % 64 == 0)
            MPI_Allreduce(&i, &got, 1, MPI_INT, MPI_SUM, comms[i]), expect("a sum", got, 2 * i);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MANY; i++)
        MPI_Comm_free(&comms[i]);
}

static void keep_many_handles(void) { keep_many_objects(), keep_many_keys(), add_many_errors(), keep_many_communicators(); }

PART(communicators, populations) { on_a_pair(keep_many_handles); }

static void start_many_collectives(void)
{
    enum { MANY = 300 };
    MPI_Request requests[MANY];
    int out[MANY][2], in[MANY][2];
    with("MPI_INT", NULL);
    at("MPI_Waitall", "of %d collectives", MANY);
    for (int i = 0; i < MANY; i++) {
        out[i][0] = out[i][1] = i + me, in[i][0] = in[i][1] = i + 1;
        i % 4 == 0   ? MPI_Iallgather(out[i], 1, MPI_INT, in[i], 1, MPI_INT, world, &requests[i])
        : i % 4 == 1 ? MPI_Ialltoall(out[i], 1, MPI_INT, in[i], 1, MPI_INT, world, &requests[i])
        : i % 4 == 2 ? MPI_Iallreduce(out[i], in[i], 1, MPI_INT, MPI_MIN, world, &requests[i])
                     : MPI_Ibcast(me ? in[i] : memcpy(in[i], out[i], sizeof(int)), 1, MPI_INT, 0, world, &requests[i]);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MANY; i++)
        expect("rank 0's value", in[i][0], i), expect("rank 1's value", in[i][1], i + 1);
}

/* A communicator numbers its non-blocking collectives, and tags may have 15 or 16 bits. */
static void count_collectives(int round)
{
    MPI_Request request;
    int value = me ? -1 : round;
    if (round % 100 == 0)
        at("MPI_Ibcast", "from number %d on", round);
    MPI_Ibcast(&value, 1, MPI_INT, 0, world, &request), await(&request, MPI_STATUS_IGNORE), expect("the value", value, round);
}

static void keep_many_collectives(void) { start_many_collectives(), repeat(count_collectives, 66000, 0.15); }

PART(exchanges, populations) { on_a_pair(keep_many_collectives); }

static struct window repeated_window;

static void open_epoch_again(int round)
{
    const struct window *w = &repeated_window;
    enum epoch epoch = round / 300 % EPOCHS;
    int got = -1;
    at(epoch_names[epoch], "number %d, after %s", round % 300, flavour_names[w->flavour]);
    if (round % 300 == 0)
        MPI_Barrier(w->comm);
    begin_epoch(w, epoch);
    MPI_Put(&round, 1, MPI_INT, w->next, round % 2, 1, MPI_INT, w->handle), MPI_Get(&got, 1, MPI_INT, w->next, !(round % 2), 1, MPI_INT, w->handle);
    end_epoch(w, epoch);
    expect("what the epoch before has put", round ? got : -1, round - 1);
}

static void keep_many_windows(void)
{
    enum { MANY = 36, REGIONS = 24 };
    static __attribute__((aligned(64))) int cells[MANY][16], regions[REGIONS][1024];
    struct window windows[MANY];
    MPI_Aint own[REGIONS], next[REGIONS];
    MPI_Win dynamic;
    with("MPI_INT", NULL);
    for (int i = 0; i < MANY; i++)
        at("MPI_Win_create", "with %d alive", i), windows[i] = window_over(cells[i], sizeof *cells, 1), EXPECT_FORTRAN_FORM(Win, windows[i].handle);
    at("MPI_Put", "in %d windows at once", MANY);
    for (int i = 0; i < MANY; i++)
        begin_epoch(&windows[i], FENCE), MPI_Put(pattern(i), 1, MPI_INT, after, 0, 1, MPI_INT, windows[i].handle);
    for (int i = 0; i < MANY; i++)
        end_epoch(&windows[i], FENCE), expect_bytes("a window", cells[i], pattern(i), sizeof(int)), MPI_Win_free(&windows[i].handle);
    at("MPI_Win_attach", "of %d regions, out of order", REGIONS);
    MPI_Win_create_dynamic(MPI_INFO_NULL, world, &dynamic), watch_window(dynamic);
    for (int i = 0; i < REGIONS; i++)
        MPI_Win_attach(dynamic, regions[i * 7 % REGIONS], 3 * sizeof(int)), MPI_Get_address(&regions[i][2], &own[i]);
    MPI_Sendrecv(own, REGIONS, MPI_AINT, before, 0, next, REGIONS, MPI_AINT, after, 0, world, MPI_STATUS_IGNORE), MPI_Win_fence(0, dynamic);
    for (int i = 0; i < REGIONS; i++)
        MPI_Put(pattern(i), 1, MPI_INT, after, next[i], 1, MPI_INT, dynamic);
    MPI_Win_fence(0, dynamic);
    for (int i = 0; i < REGIONS; i++)
        expect_bytes("a region", &regions[i][2], pattern(i), sizeof(int)), MPI_Win_detach(dynamic, regions[i]);
    MPI_Win_free(&dynamic);
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++)
        repeated_window = open_window(flavour, 64, sizeof(int)), repeat(open_epoch_again, 300 * EPOCHS, 0.3), close_window(&repeated_window);
}

PART(windows, populations) { on_a_pair(keep_many_windows); }

#ifndef MPI_MODE_CREATE

PART(files, populations) { skip(NO_MPI_IO); }

#else

static void keep_many_files(void)
{
    enum { FILES = 36, REQUESTS = 300, PIECE = 7 };
    static struct file files[FILES];
    MPI_Request requests[REQUESTS];
    unsigned char in[REQUESTS * PIECE] = {0};
    for (int i = 0; i < FILES; i++) {
        files[i] = (struct file){MPI_FILE_NULL, MPI_COMM_SELF, "", 0, 1, 1};
        snprintf(files[i].name, sizeof files[i].name, "smoke-many-%d", i);
        if (!open_file(&files[i], MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
            return;
        EXPECT_FORTRAN_FORM(File, files[i].handle);
    }
    with("MPI_BYTE", NULL);
    at("MPI_File_iwrite", "%d at once", REQUESTS);
    for (int i = 0; i < REQUESTS; i++)
        TRY(MPI_File_iwrite, files->handle, pattern(0) + i * PIECE, PIECE, MPI_BYTE, &requests[i]);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE), expect_written(files, 0, pattern(0), sizeof in);
    at("MPI_File_iread_at", "%d at once", REQUESTS);
    for (int i = 0; i < REQUESTS; i++)
        TRY(MPI_File_iread_at, files->handle, i * PIECE, in + i * PIECE, PIECE, MPI_BYTE, &requests[i]);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE), expect_bytes("what was read", in, pattern(0), sizeof in);
    for (int i = 0; i < FILES; i++) {
        at("MPI_File_write_at", "to number %d of %d files", i, FILES);
        TRY(MPI_File_write_at, files[i].handle, 0, pattern(i), PIECE, MPI_BYTE, MPI_STATUS_IGNORE), expect_written(&files[i], 0, pattern(i), PIECE);
        TRY(MPI_File_close, &files[i].handle);
    }
}

PART(files, populations) { on_one_rank(keep_many_files); }

#endif
