/* The tools' interface, whose variables have widths of their own. */
#include "conformance.h"

/* Reading a variable must write just as many elements as it has. */
static void read_control_variable(int index, MPI_Datatype type)
{
    MPI_T_cvar_handle handle;
    int count = 0, size = 0;
    if (MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return;
    MPI_Type_size(type, &size);
    if (expect("whether it has a number of elements", count >= 0 && count < 1 << 20, 1) && type != MPI_CHAR) {
        unsigned char *first = new_buffer(count * size, 0), *second = memset(new_buffer(count * size, 0), 0xff, count * size);
        if (MPI_T_cvar_read(handle, first) == MPI_SUCCESS && MPI_T_cvar_read(handle, second) == MPI_SUCCESS)
            expect_bytes("the value, read over other bytes,", second, first, count * size);
        free_buffer(first), free_buffer(second);
    }
    MPI_T_cvar_handle_free(&handle);
}

static void list_variables(void)
{
    int level = -1, count = -1, verbosity, binding, scope, members[3];
    char name[1024];
    AT("MPI_T_init_thread");
    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) != MPI_SUCCESS) {
        skip("this MPI has no tools' interface");
        return;
    }
    /* It is started twice and ended once, as its end frees settings that MVAPICH still reads. */
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level), MPI_T_cvar_get_num(&count), expect("whether there is a number of variables", count >= 0, 1);
    for (int i = 0; i < count; i++) {
        int length = sizeof name, no_room = 0, index = i;
        MPI_Datatype type;
        MPI_T_enum values;
        if (MPI_T_cvar_get_info(i, name, &length, &verbosity, &type, &values, NULL, &no_room, &binding, &scope) != MPI_SUCCESS)
            continue;
        at("MPI_T_cvar_get_info", "of %.200s", name), expect("the name's length with its zero", length, strlen(name) + 1);
#if MPI_VERSION > 3 || MPI_SUBVERSION >= 1
        at("MPI_T_cvar_get_index", "of %.200s", name), expect("the result", MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
#endif
        at("MPI_T_cvar_read", "of %.200s", name);
        if (binding == MPI_T_BIND_NO_OBJECT)
            read_control_variable(index, type);
    }
    AT("MPI_T_pvar_get_num"), count = -1, MPI_T_pvar_get_num(&count), expect("whether there is a number of variables", count >= 0, 1);
    AT("MPI_T_category_get_info"), count = -1, MPI_T_category_get_num(&count), expect("whether there is a number of categories", count >= 0, 1);
    for (int i = 0, length, no_room; i < count; i++)
        if (length = sizeof name, no_room = 0, MPI_T_category_get_info(i, name, &length, NULL, &no_room, &members[0], &members[1], &members[2]) == MPI_SUCCESS)
            expect("the name's length with its zero", length, strlen(name) + 1);
    AT("MPI_T_finalize"), expect("the result", MPI_T_finalize(), MPI_SUCCESS);
}

PART(communicators, tools) { on_one_rank(list_variables); }

static void start_tools_in_a_thread(int thread)
{
    int level = -1, is_main = -1;
    if (thread == 1)
        MPI_T_init_thread(MPI_THREAD_SERIALIZED, &level);
    meet_threads(), MPI_Is_thread_main(&is_main), MPI_Query_thread(&level);
    expect("whether it is the main thread", is_main != 0, thread == 0), expect("MPI_Query_thread", level, MPI_THREAD_MULTIPLE);
}

/* The tools' interface has a level and a first thread of its own. This is the last case with threads, as a stack may take that level for its own. */
PART(threads, tools)
{
    if (has_threads())
        at("MPI_T_init_thread", "in another thread than the main one"), in_threads(start_tools_in_a_thread);
}
