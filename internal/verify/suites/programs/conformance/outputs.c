/* What a call gives back must fill its variable, and no more. A wrong width goes unseen in a variable that held 0, or on a little-endian machine. */
#include "conformance.h"

enum { OUTPUTS = 6, OUTPUT_ROOM = 1024, OUTPUT_START = 64, UNWRITTEN = 0xa5 };

static __attribute__((aligned(16))) unsigned char outputs[OUTPUTS][OUTPUT_ROOM];
static int output_sizes[OUTPUTS];

static void *output(int number, int size) { return output_sizes[number] = size, outputs[number] + OUTPUT_START; }

#define OUTS(number, type, count) ((type *)output(number, (count) * sizeof(type)))
#define OUT(number, type) OUTS(number, type, 1)
#define ASK(call, ...) (begin_asking(#call), expect("the result", call(__VA_ARGS__), MPI_SUCCESS), expect_outputs_kept_apart())

static void begin_asking(const char *call) { AT(call), memset(outputs, UNWRITTEN, sizeof outputs), memset(output_sizes, 0, sizeof output_sizes); }

static void expect_outputs_kept_apart(void)
{
    unsigned char unwritten[OUTPUT_START];
    memset(unwritten, UNWRITTEN, sizeof unwritten);
    for (int i = 0; i < OUTPUTS; i++)
        expect_bytes("what lies before an output", outputs[i], unwritten, OUTPUT_START), expect_bytes("what lies after an output", outputs[i] + OUTPUT_START + output_sizes[i], unwritten, OUTPUT_START);
}

static long long given(int number) { return (int64_t)load_integer(outputs[number] + OUTPUT_START, output_sizes[number], 1); }
static void gives(int number, long long want) { expect("an output", given(number), want); }
/* Any number may mean true, but for one that was written only in part. */
static void gives_flag(int number, int want) { expect("a flag", given(number) == 0 ? 0 : memchr(outputs[number] + OUTPUT_START, UNWRITTEN, sizeof(int)) ? -1 : 1, want); }
#define GIVEN(number, type) ((type *)(outputs[number] + OUTPUT_START))

static void ask_about_communicators(void)
{
    MPI_Group group;
    MPI_Comm comm;
    ASK(MPI_Comm_rank, world, OUT(0, int)), gives(0, me), ASK(MPI_Comm_size, MPI_COMM_SELF, OUT(0, int)), gives(0, 1);
    ASK(MPI_Comm_test_inter, world, OUT(0, int)), gives_flag(0, 0), ASK(MPI_Topo_test, world, OUT(0, int)), gives(0, MPI_UNDEFINED);
    ASK(MPI_Comm_compare, world, world, OUT(0, int)), gives(0, MPI_IDENT);
    ASK(MPI_Comm_group, world, OUT(0, MPI_Group)), group = *GIVEN(0, MPI_Group);
    ASK(MPI_Group_size, group, OUT(0, int)), gives(0, ranks), ASK(MPI_Group_rank, group, OUT(0, int)), gives(0, me);
    ASK(MPI_Group_translate_ranks, group, 1, &after, group, OUT(0, int)), gives(0, after);
    MPI_Group_free(&group), expect("whether the handle is null", group == MPI_GROUP_NULL, 1);
    ASK(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, OUT(0, int *), OUT(1, int)), gives_flag(1, 1);
    ASK(MPI_Comm_dup, world, OUT(0, MPI_Comm)), comm = *GIVEN(0, MPI_Comm);
    ASK(MPI_Comm_get_name, MPI_COMM_SELF, OUTS(0, char, MPI_MAX_OBJECT_NAME), OUT(1, int)), expect_text(GIVEN(0, char), given(1), "MPI_COMM_SELF");
    MPI_Comm_set_name(comm, "a longer name"), MPI_Comm_set_name(comm, " name");
    ASK(MPI_Comm_get_name, comm, OUTS(0, char, MPI_MAX_OBJECT_NAME), OUT(1, int)), expect_text(GIVEN(0, char), given(1), " name");
    MPI_Comm_free(&comm);
    ASK(MPI_Get_processor_name, OUTS(0, char, MPI_MAX_PROCESSOR_NAME), OUT(1, int)), gives(1, strnlen(GIVEN(0, char), MPI_MAX_PROCESSOR_NAME));
    ASK(MPI_Get_version, OUT(0, int), OUT(1, int)), gives(0, MPI_VERSION), gives(1, MPI_SUBVERSION);
    ASK(MPI_Initialized, OUT(0, int)), gives_flag(0, 1), ASK(MPI_Finalized, OUT(0, int)), gives_flag(0, 0), ASK(MPI_Is_thread_main, OUT(0, int)), gives_flag(0, 1);
    ASK(MPI_Error_class, MPI_ERR_TAG, OUT(0, int)), gives(0, MPI_ERR_TAG), ASK(MPI_Op_commutative, MPI_SUM, OUT(0, int)), gives_flag(0, 1);
    MPI_Cart_create(world, 2, (int[]){ranks, 1}, (int[]){1, 0}, 0, &comm);
    ASK(MPI_Cart_get, comm, 2, OUTS(0, int, 2), OUTS(1, int, 2), OUTS(2, int, 2));
    expect_bytes("the sizes", GIVEN(0, int), (int[]){ranks, 1}, 2 * sizeof(int)), expect_bytes("the coordinates", GIVEN(2, int), (int[]){me, 0}, 2 * sizeof(int));
    expect("the second period", GIVEN(1, int)[1], 0);
    ASK(MPI_Cart_coords, comm, after, 2, OUTS(0, int, 2)), expect_bytes("the coordinates", GIVEN(0, int), (int[]){after, 0}, 2 * sizeof(int));
    ASK(MPI_Cart_shift, comm, 1, 1, OUT(0, int), OUT(1, int)), gives(0, MPI_PROC_NULL), gives(1, MPI_PROC_NULL);
    MPI_Comm_free(&comm);
    ASK(MPI_Graph_map, world, 2, (int[]){1, 2}, (int[]){1, 0}, OUT(0, int)), expect("whether it is a rank", given(0) == 0 || given(0) == 1, 1);
}

static void ask_about_infos(void)
{
    MPI_Info info;
    ASK(MPI_Info_create, OUT(0, MPI_Info)), info = *GIVEN(0, MPI_Info), MPI_Info_set(info, "key", "12345");
    ASK(MPI_Info_get_nkeys, info, OUT(0, int)), gives(0, 1);
    ASK(MPI_Info_get_valuelen, info, "key", OUT(0, int), OUT(1, int)), gives(0, 5), gives_flag(1, 1);
    ASK(MPI_Info_get_valuelen, info, "KEY", OUT(0, int), OUT(1, int)), gives_flag(1, 0);
    ASK(MPI_Info_get, info, "key", 5, OUTS(0, char, 6), OUT(1, int)), gives_flag(1, 1), expect_bytes("the value", GIVEN(0, char), "12345", 6);
    ASK(MPI_Info_get_nthkey, info, 0, OUTS(0, char, MPI_MAX_INFO_KEY + 1)), expect_bytes("the key", GIVEN(0, char), "key", 4);
    MPI_Info_free(&info), expect("whether the handle is null", info == MPI_INFO_NULL, 1);
    ASK(MPI_Info_get_nkeys, MPI_INFO_ENV, OUT(0, int)), expect("whether it is a number of keys", given(0) >= 0 && given(0) < 1000, 1);
}

static void ask_about_types(void)
{
    MPI_Datatype inner, type;
    MPI_Type_create_hvector(2, 1, -24, MPI_INT64_T, &inner), MPI_Type_create_resized(inner, -40, 56, &type), MPI_Type_commit(&type);
    ASK(MPI_Type_size, type, OUT(0, int)), gives(0, 16), ASK(MPI_Type_size_x, type, OUT(0, MPI_Count)), gives(0, 16);
#define ASK_BOUNDS(call, width, lower, extent) ASK(call, type, OUT(0, width), OUT(1, width)), gives(0, lower), gives(1, extent)
    ASK_BOUNDS(MPI_Type_get_extent, MPI_Aint, -40, 56), ASK_BOUNDS(MPI_Type_get_extent_x, MPI_Count, -40, 56);
    ASK_BOUNDS(MPI_Type_get_true_extent, MPI_Aint, -24, 32), ASK_BOUNDS(MPI_Type_get_true_extent_x, MPI_Count, -24, 32);
#if MPI_VERSION >= 4
    ASK_BOUNDS(MPI_Type_get_extent_c, MPI_Count, -40, 56), ASK_BOUNDS(MPI_Type_get_true_extent_c, MPI_Count, -24, 32);
    ASK(MPI_Pack_external_size_c, "external32", 3, MPI_INT, OUT(0, MPI_Count)), gives(0, 12);
#endif
    ASK(MPI_Type_get_envelope, inner, OUT(0, int), OUT(1, int), OUT(2, int), OUT(3, int)), gives(0, 2), gives(1, 1), gives(2, 1), gives(3, MPI_COMBINER_HVECTOR);
    ASK(MPI_Type_get_contents, inner, 2, 1, 1, OUTS(0, int, 2), OUT(1, MPI_Aint), OUT(2, MPI_Datatype)), gives(1, -24);
    ASK(MPI_Type_get_envelope, MPI_INT, OUT(0, int), OUT(1, int), OUT(2, int), OUT(3, int)), gives(0, 0), gives(1, 0), gives(2, 0), gives(3, MPI_COMBINER_NAMED);
    ASK(MPI_Pack_size, 3, type, world, OUT(0, int)), expect("whether the size is near the data's", given(0) >= 48 && given(0) < 1024, 1);
    ASK(MPI_Pack_external_size, "external32", 3, type, OUT(0, MPI_Aint)), gives(0, 48);
    ASK(MPI_Get_address, MPI_BOTTOM, OUT(0, MPI_Aint));
    MPI_Aint bottom = given(0);
    ASK(MPI_Get_address, &type, OUT(0, MPI_Aint)), gives(0, (MPI_Aint)(bottom + (uintptr_t)&type - (uintptr_t)MPI_BOTTOM));
    MPI_Type_free(&type), MPI_Type_free(&inner);
}

static void gives_status(int number) { expect_status(GIVEN(number, MPI_Status), before, 7, MPI_INT16_T, 3); }

static void ask_about_messages(void)
{
    static const int16_t out[3] = {1, 2, 3};
    enum { WAYS = 13 };
    int16_t in[3];
    MPI_Request sends[WAYS], request;
    MPI_Message message;
    for (int i = 0; i < WAYS; i++)
        MPI_Isend(out, 3, MPI_INT16_T, after, 7, world, &sends[i]);
    ASK(MPI_Probe, before, 7, world, OUT(0, MPI_Status)), gives_status(0);
    MPI_Status status = *GIVEN(0, MPI_Status);
    ASK(MPI_Get_count, &status, MPI_INT, OUT(0, int)), gives(0, MPI_UNDEFINED), ASK(MPI_Get_elements, &status, MPI_INT16_T, OUT(0, int)), gives(0, 3);
    ASK(MPI_Get_elements_x, &status, MPI_INT16_T, OUT(0, MPI_Count)), gives(0, 3);
    ASK(MPI_Iprobe, before, 7, world, OUT(1, int), OUT(0, MPI_Status)), gives_flag(1, 1), gives_status(0);
    ASK(MPI_Iprobe, before, 8, world, OUT(1, int), OUT(0, MPI_Status)), gives_flag(1, 0);
    ASK(MPI_Improbe, before, 8, world, OUT(1, int), OUT(2, MPI_Message), OUT(0, MPI_Status)), gives_flag(1, 0);
    ASK(MPI_Recv, in, 3, MPI_INT16_T, before, 7, world, OUT(0, MPI_Status)), gives_status(0);
    ASK(MPI_Mprobe, before, 7, world, OUT(1, MPI_Message), OUT(0, MPI_Status)), gives_status(0), message = *GIVEN(1, MPI_Message);
    ASK(MPI_Mrecv, in, 3, MPI_INT16_T, &message, OUT(0, MPI_Status)), gives_status(0);
    ASK(MPI_Sendrecv, out, 0, MPI_INT16_T, MPI_PROC_NULL, 7, in, 3, MPI_INT16_T, before, 7, world, OUT(0, MPI_Status)), gives_status(0);
    ASK(MPI_Sendrecv_replace, in, 3, MPI_INT16_T, MPI_PROC_NULL, 7, before, 7, world, OUT(0, MPI_Status)), gives_status(0);
    for (int way = 0; way < WAYS - 4; way++) {
        ASK(MPI_Irecv, in, 3, MPI_INT16_T, before, 7, world, OUT(0, MPI_Request)), request = *GIVEN(0, MPI_Request);
        for (int done = 0; !done; give_way())
            MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        switch (way) {
        case 0: ASK(MPI_Wait, &request, OUT(0, MPI_Status)); break;
        case 1: ASK(MPI_Test, &request, OUT(1, int), OUT(0, MPI_Status)), gives_flag(1, 1); break;
        case 2: ASK(MPI_Waitall, 1, &request, OUT(0, MPI_Status)); break;
        case 3: ASK(MPI_Testall, 1, &request, OUT(1, int), OUT(0, MPI_Status)), gives_flag(1, 1); break;
        case 4: ASK(MPI_Waitany, 1, &request, OUT(1, int), OUT(0, MPI_Status)), gives(1, 0); break;
        case 5: ASK(MPI_Testany, 1, &request, OUT(1, int), OUT(2, int), OUT(0, MPI_Status)), gives(1, 0), gives_flag(2, 1); break;
        case 6: ASK(MPI_Waitsome, 1, &request, OUT(1, int), OUT(2, int), OUT(0, MPI_Status)), gives(1, 1), gives(2, 0); break;
        case 7: ASK(MPI_Testsome, 1, &request, OUT(1, int), OUT(2, int), OUT(0, MPI_Status)), gives(1, 1), gives(2, 0); break;
        default: ASK(MPI_Request_get_status, request, OUT(1, int), OUT(0, MPI_Status)), gives_flag(1, 1), MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        gives_status(0), expect("whether the request is gone", request == MPI_REQUEST_NULL, 1);
        status = *GIVEN(0, MPI_Status), ASK(MPI_Test_cancelled, &status, OUT(0, int)), gives_flag(0, 0);
    }
    MPI_Waitall(WAYS, sends, MPI_STATUSES_IGNORE);
    static char attached[MPI_BSEND_OVERHEAD + 99];
    MPI_Buffer_attach(attached, sizeof attached), ASK(MPI_Buffer_detach, OUT(0, void *), OUT(1, int)), gives(0, (intptr_t)attached), gives(1, sizeof attached);
#if MPI_VERSION >= 4
    MPI_Buffer_attach(attached, sizeof attached), ASK(MPI_Buffer_detach_c, OUT(0, void *), OUT(1, MPI_Count)), gives(0, (intptr_t)attached), gives(1, sizeof attached);
    ASK(MPI_Get_count_c, &status, MPI_INT, OUT(0, MPI_Count)), gives(0, MPI_UNDEFINED);
#endif
}

static void ask_about_windows(void)
{
    struct window w = open_window(SHARED, 192, 24);
    ASK(MPI_Win_shared_query, w.handle, w.rank, OUT(0, MPI_Aint), OUT(1, int), OUT(2, void *)), gives(0, 192), gives(1, 24), gives(2, (intptr_t)w.base);
#if MPI_VERSION >= 4
    ASK(MPI_Win_shared_query_c, w.handle, w.rank, OUT(0, MPI_Aint), OUT(1, MPI_Aint), OUT(2, void *)), gives(0, 192), gives(1, 24), gives(2, (intptr_t)w.base);
#endif
    ASK(MPI_Win_get_attr, w.handle, MPI_WIN_BASE, OUT(0, void *), OUT(1, int)), gives(0, (intptr_t)w.base), gives_flag(1, 1);
    ASK(MPI_Win_get_attr, w.handle, MPI_WIN_MODEL, OUT(0, int *), OUT(1, int));
    expect("whether it is a model", **GIVEN(0, int *) == MPI_WIN_UNIFIED || **GIVEN(0, int *) == MPI_WIN_SEPARATE, 1);
    close_window(&w), expect("whether the handle is null", w.handle == MPI_WIN_NULL, 1);
}

static void ask_about_all(void) { ask_about_communicators(), ask_about_infos(), ask_about_types(), ask_about_messages(), ask_about_windows(); }

PART(communicators, outputs) { on_a_pair(ask_about_all); }

#ifndef MPI_MODE_CREATE

PART(files, outputs) { skip(NO_MPI_IO); }

#else

static void ask_about_files(void)
{
    struct file f = {MPI_FILE_NULL, MPI_COMM_SELF, "smoke-outputs \xc5\x93%s", 0, 1, 1};
    MPI_Datatype spaced;
    if (!open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN))
        return;
    ASK(MPI_File_get_size, f.handle, OUT(0, MPI_Offset)), gives(0, 0), ASK(MPI_File_get_atomicity, f.handle, OUT(0, int)), gives_flag(0, 0);
    ASK(MPI_File_write, f.handle, pattern(0), 5, MPI_BYTE, OUT(0, MPI_Status)), expect_count(GIVEN(0, MPI_Status), MPI_BYTE, 5), expect_written(&f, 0, pattern(0), 5);
    ASK(MPI_File_get_position, f.handle, OUT(0, MPI_Offset)), gives(0, 5), ASK(MPI_File_get_position_shared, f.handle, OUT(0, MPI_Offset)), gives(0, 0);
    ASK(MPI_File_get_type_extent, f.handle, MPI_INT16_T, OUT(0, MPI_Aint)), gives(0, 2);
#if MPI_VERSION >= 4
    ASK(MPI_File_get_type_extent_c, f.handle, MPI_INT16_T, OUT(0, MPI_Count)), gives(0, 2);
#endif
    MPI_Type_vector(2, 2, 3, MPI_INT16_T, &spaced), MPI_Type_commit(&spaced);
    TRY(MPI_File_set_view, f.handle, 6, MPI_INT16_T, spaced, "native", MPI_INFO_NULL), MPI_Type_free(&spaced);
    for (int element = 0; element < 10; element++)
        ASK(MPI_File_get_byte_offset, f.handle, element, OUT(0, MPI_Offset)), gives(0, 6 + element / 4 * 10 + element % 4 * 2 + element % 4 / 2 * 2);
    ASK(MPI_File_get_view, f.handle, OUT(0, MPI_Offset), OUT(1, MPI_Datatype), OUT(2, MPI_Datatype), OUTS(3, char, MPI_MAX_DATAREP_STRING)), gives(0, 6);
    spaced = *GIVEN(2, MPI_Datatype), ASK(MPI_Type_size, spaced, OUT(0, int)), gives(0, 8);
    MPI_Datatype rebuilt = rebuild_type(spaced);
    ASK(MPI_Type_size, rebuilt, OUT(0, int)), gives(0, 8), MPI_Type_free(&rebuilt), MPI_Type_free(&spaced);
    AT("MPI_File_close"), TRY(MPI_File_close, &f.handle), expect("whether the handle is null", f.handle == MPI_FILE_NULL, 1);
}

PART(files, outputs) { on_one_rank(ask_about_files); }

#endif
