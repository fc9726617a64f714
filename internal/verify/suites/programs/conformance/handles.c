/* Handles: their Fortran form, their reuse, and what a process says of itself. */
#include "conformance.h"

#define EXPECT_ROUND_TRIP(kind, handle)                                                                                \
    (AT("MPI_" #kind "_f2c"), expect("whether a handle comes back from Fortran's form", MPI_##kind##_f2c(MPI_##kind##_c2f(handle)) == (handle), 1))

/* An MPICH without Fortran declares these, and does not have them. */
#pragma weak MPI_Status_c2f
#pragma weak MPI_Status_f2c

static void do_nothing(void *in, void *both, int *count, MPI_Datatype *type) { (void)in, (void)both, (void)count, (void)type; }

static void convert_handles(const struct window *w, MPI_Info info)
{
    MPI_Group group = group_of(w, 0);
    MPI_Errhandler handler;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status, back;
    /* Its array is aligned for an integer alone. */
    __attribute__((aligned(8))) MPI_Fint room[33];
    MPI_Fint *in_fortran = room + 1;
    MPI_Op op;
    int value = 0, got;
    MPI_Op_create(do_nothing, 1, &op), MPI_Type_contiguous(2, MPI_INT, &type), MPI_Comm_get_errhandler(world, &handler);
    MPI_Isend(&value, 1, MPI_INT, after, 12345, world, &request), MPI_Mprobe(before, 12345, world, &message, &status);
    EXPECT_ROUND_TRIP(Comm, world), EXPECT_ROUND_TRIP(Comm, MPI_COMM_NULL), EXPECT_ROUND_TRIP(Group, group), EXPECT_ROUND_TRIP(Info, info);
    EXPECT_ROUND_TRIP(Type, MPI_DOUBLE_INT), EXPECT_ROUND_TRIP(Type, type), EXPECT_ROUND_TRIP(Op, MPI_MINLOC), EXPECT_ROUND_TRIP(Op, op);
    EXPECT_ROUND_TRIP(Win, w->handle), EXPECT_ROUND_TRIP(Errhandler, handler), EXPECT_ROUND_TRIP(Request, request), EXPECT_ROUND_TRIP(Message, message);
    MPI_Mrecv(&got, 1, MPI_INT, &message, &status), MPI_Wait(&request, MPI_STATUS_IGNORE);
    AT("MPI_Status_f2c");
    if (MPI_Status_c2f && MPI_Status_f2c)
        MPI_Status_c2f(&status, in_fortran), MPI_Status_f2c(in_fortran, &back), expect_status(&back, before, 12345, MPI_INT, 1);
    MPI_Op_free(&op), MPI_Type_free(&type), MPI_Group_free(&group), MPI_Errhandler_free(&handler);
}

static int window_attributes_deleted;
static int delete_window_attribute(MPI_Win window, int key, void *value, void *state)
{
    return (void)window, (void)key, window_attributes_deleted += value == state, MPI_SUCCESS;
}

static void cache_on_window(const struct window *w, MPI_Info info)
{
    char name[MPI_MAX_OBJECT_NAME] = "", *got = NULL;
    int key, found = 0, length = 0;
    MPI_Info used;
    AT("MPI_Win_get_attr");
    window_attributes_deleted = 0;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_window_attribute, &key, name), MPI_Win_set_attr(w->handle, key, name);
    MPI_Win_get_attr(w->handle, key, &got, &found), expect("whether it gives what was set", found && got == name, 1);
    MPI_Win_delete_attr(w->handle, key), MPI_Win_free_keyval(&key), expect("the number of deletions", window_attributes_deleted, 1);
    AT("MPI_Win_get_name");
    MPI_Win_set_name(w->handle, "window"), MPI_Win_get_name(w->handle, name, &length), expect_text(name, length, "window");
    AT("MPI_Win_get_info");
    MPI_Win_set_info(w->handle, info), MPI_Win_get_info(w->handle, &used), MPI_Info_free(&used);
}

/* The longest key and value that every MPI takes, whether or not its limit counts the final zero. */
static MPI_Info fill_info(void)
{
    char key[MPI_MAX_INFO_KEY + 1] = "", value[MPI_MAX_INFO_VAL + 1] = "", got[MPI_MAX_INFO_VAL + 1];
    int found = 0;
    MPI_Info info;
    at("MPI_Info_get", "of the longest key and value");
    MPI_Info_create(&info), MPI_Info_set(info, memset(key, 'k', MPI_MAX_INFO_KEY - 1), memset(value, 'v', MPI_MAX_INFO_VAL - 1));
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, got, &found), expect_text(got, strlen(got), value);
    MPI_Info_get(info, "k", 3, got, &found), expect("whether a shorter key is found", found, 0);
    AT("MPI_Info_get_nthkey");
    MPI_Info_get_nthkey(info, 0, got), expect_text(got, strlen(got), key);
    MPI_Info between, copy;
    at("MPI_Info_dup", "of a copy"), MPI_Info_dup(info, &between), MPI_Info_dup(between, &copy), MPI_Info_free(&between);
    MPI_Info_get_nthkey(copy, 0, got), expect_text(got, strlen(got), key);
    MPI_Info_get(copy, key, MPI_MAX_INFO_VAL, got, &found), expect_text(got, strlen(got), value), MPI_Info_free(&copy);
    at("MPI_Info_delete", "of a key that is not there"), return_errors(), expect_class(MPI_Info_delete(info, "k"), MPI_ERR_INFO_NOKEY), report_errors();
    MPI_Info_set(info, "short", "12345");
    for (int length = 5; length <= 6; length++) {
        at("MPI_Info_get", "of 5 characters, with room for %d", length);
        MPI_Info_get(info, "short", length, memset(got, 0, sizeof got), &found);
        expect("the number of characters", strlen(got), 5);
    }
#if MPI_VERSION >= 4
    for (int room = 0; room <= 7; room++) {
        int length = room;
        at("MPI_Info_get_string", "of 5 characters, with room for %d", room);
        MPI_Info_get_string(info, "short", &length, memset(got, 0, sizeof got), &found);
        expect("the room that it asks for", length, 6), expect("the number of characters", strlen(got), room > 6 ? 5 : room ? room - 1 : 0);
    }
#endif
    return info;
}

static int handled_code;
static void note_error(MPI_Comm *comm, int *code, ...) { (void)comm, handled_code = *code; }

static void handle_errors(MPI_Info info)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Errhandler handler;
    MPI_Comm comm, copy;
    MPI_Info used;
    int length = 0;
    AT("MPI_Comm_dup_with_info");
    MPI_Comm_dup_with_info(world, info, &comm), MPI_Comm_set_info(comm, info), MPI_Comm_get_info(comm, &used), MPI_Info_free(&used);
    at("MPI_Comm_call_errhandler", "on a copy, which inherits the handler");
    MPI_Comm_create_errhandler(note_error, &handler), MPI_Comm_set_errhandler(comm, handler), MPI_Errhandler_free(&handler);
    MPI_Comm_dup(comm, &copy), MPI_Comm_free(&comm);
    handled_code = MPI_SUCCESS, MPI_Comm_call_errhandler(copy, MPI_ERR_OTHER), expect_class(handled_code, MPI_ERR_OTHER);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN), expect("the result with MPI_ERRORS_RETURN", MPI_Comm_call_errhandler(copy, MPI_ERR_OTHER), MPI_SUCCESS);
    MPI_Comm_free(&copy);
    /* Every MPI numbers the classes of 2.0 from 1 on, in an order of its own. */
    for (int class = 1; class <= MPI_ERR_WIN || class <= MPI_ERR_UNSUPPORTED_OPERATION || class <= MPI_ERR_RMA_SYNC; class++) {
        at("MPI_Error_string", "of the class %d", class);
        expect_class(class, class), MPI_Error_string(class, text, &length);
        expect_text(text, length, text), expect("whether there is a text", length > 0, 1);
    }
}

static void note_window_error(MPI_Win *window, int *code, ...) { (void)window, handled_code = *code; }

static void handle_window_error(const struct window *w)
{
    MPI_Errhandler handler, got;
    AT("MPI_Win_call_errhandler");
    MPI_Win_create_errhandler(note_window_error, &handler), MPI_Win_set_errhandler(w->handle, handler);
    MPI_Win_get_errhandler(w->handle, &got), expect("whether it has the handler that was set", got == handler, 1);
    handled_code = MPI_SUCCESS, MPI_Win_call_errhandler(w->handle, MPI_ERR_RMA_SYNC), expect_class(handled_code, MPI_ERR_RMA_SYNC);
    MPI_Win_set_errhandler(w->handle, MPI_ERRORS_RETURN), expect("the result with MPI_ERRORS_RETURN", MPI_Win_call_errhandler(w->handle, MPI_ERR_OTHER), MPI_SUCCESS);
    MPI_Errhandler_free(&handler), MPI_Errhandler_free(&got), watch_window(w->handle);
}

/* A stack that loses a context or a table's entry each time soon has none. */
static void reuse_handles(void)
{
    for (int i = 0; i < 2100; i++) {
        MPI_Comm comm;
        MPI_Datatype type;
        MPI_Op op;
        at("MPI_Comm_dup", "number %d, after the others were freed", i + 1);
        MPI_Comm_dup(MPI_COMM_SELF, &comm), MPI_Type_contiguous(2, MPI_INT, &type), MPI_Op_create(do_nothing, 1, &op);
        MPI_Comm_free(&comm), MPI_Type_free(&type), MPI_Op_free(&op);
        expect("whether the handles are null", comm == MPI_COMM_NULL && type == MPI_DATATYPE_NULL && op == MPI_OP_NULL, 1);
    }
}

static void ask_about_the_process(void)
{
    int flag = 0, version, subversion, *value;
    MPI_Comm parent;
    AT("MPI_Initialized");
    MPI_Initialized(&flag), expect("the flag", flag != 0, 1), MPI_Finalized(&flag), expect("MPI_Finalized", flag, 0);
    AT("MPI_Get_version");
    MPI_Get_version(&version, &subversion), expect("the version, as digits", 10 * version + subversion, 10 * MPI_VERSION + MPI_SUBVERSION);

    AT("MPI_Comm_get_parent");
    MPI_Comm_get_parent(&parent), expect("whether there is none", parent == MPI_COMM_NULL, 1);
    AT("MPI_Comm_get_attr");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, &value, &flag), expect("whether MPI_WTIME_IS_GLOBAL is 0 or 1", !flag || *value == !!*value, 1);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &flag), expect("whether MPI_LASTUSEDCODE is past the standard's", flag && *value >= MPI_ERR_LASTCODE, 1);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &value, &flag);
    expect("whether MPI_IO is a rank", flag && (*value == MPI_ANY_SOURCE || *value == MPI_PROC_NULL || (*value >= 0 && *value < job.ranks)), 1);
}

static void use_handles(void)
{
    struct window w = open_window(CREATED, 8, 1);
    MPI_Info info = fill_info();
    convert_handles(&w, info), cache_on_window(&w, info), handle_errors(info), handle_window_error(&w);
    MPI_Info_free(&info), close_window(&w);
    reuse_handles();
    ask_about_the_process();
}

PART(communicators, handles) { on_a_pair(use_handles); }

/* Each is apart from the rest, as some stacks refuse it. */
static void ask_what_is_rare(void)
{
    const MPI_Op ops[] = {MPI_MAXLOC, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    MPI_Info info;
    int answer = -1, found = 0;
    return_errors(), MPI_Info_create(&info), at("MPI_Info_set", "of an empty value");
    if (expect("whether it succeeds", MPI_Info_set(info, "key", "") == MPI_SUCCESS, 1))
        MPI_Info_get_valuelen(info, "key", &answer, &found), expect("the length", found ? answer : -1, 0);
    at("MPI_Error_class", "of MPI_ERR_LASTCODE"), expect("the result", MPI_Error_class(MPI_ERR_LASTCODE, &answer), MPI_SUCCESS);
    at("MPI_Dims_create", "of 1 in no dimensions"), expect("the result", MPI_Dims_create(1, 0, &answer), MPI_SUCCESS);
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    AT("MPI_Get_library_version"), MPI_Get_library_version(version, &answer), expect("the length", answer, strlen(version));
    for (int i = 0; i < COUNT(ops); i++)
        at("MPI_Op_commutative", "of a predefined operation"), expect("the result", MPI_Op_commutative(ops[i], &answer), MPI_SUCCESS);
    MPI_Info_free(&info), report_errors();
}

PART(communicators, rarities) { on_one_rank(ask_what_is_rare); }
