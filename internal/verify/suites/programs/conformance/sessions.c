/* MPI 4's sessions, beside the world model. */
#include "conformance.h"

#if MPI_VERSION < 4

PART(communicators, sessions) { skip("sessions came with MPI 4.0"); }

#else

static void expect_process_sets(MPI_Session session)
{
    char name[MPI_MAX_PSET_NAME_LEN + 1];
    int count = 0, found = 0;
    AT("MPI_Session_get_nth_pset");
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int i = 0; i < count; i++) {
        int length = sizeof name;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name);
        found += !strcmp(name, "mpi://WORLD") + 10 * !strcmp(name, "mpi://SELF");
    }
    expect("how often mpi://SELF and mpi://WORLD are listed, as digits", found, 11);
}

static void use_process_set(MPI_Session session, const char *name, int want_rank, int want_size)
{
    MPI_Group group;
    MPI_Comm comm;
    int rank = -1, size = -1, sum = 0;
    at("MPI_Comm_create_from_group", "of %s", name);
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Comm_create_from_group(group, "mpiport", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank), MPI_Comm_size(comm, &size), expect("the rank", rank, want_rank), expect("the size", size, want_size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm), expect("the sum of the ranks", sum, size * (size - 1) / 2);
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Isend(&size, 1, MPI_INT, rank, 0, comm, &requests[1]), MPI_Irecv(&sum, 1, MPI_INT, rank, 0, comm, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE), expect("a message", sum, size);
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy), MPI_Comm_compare(comm, copy, &sum), expect("MPI_Comm_compare", sum, MPI_CONGRUENT), MPI_Comm_free(&copy);
    MPI_Comm_free(&comm), MPI_Group_free(&group);
}

static void join_halves_of(MPI_Session session)
{
    int upper = me >= ranks / 2, ranges[2][1][3] = {{{0, ranks / 2 - 1, 1}}, {{ranks / 2, ranks - 1, 1}}}, answer = -1;
    MPI_Group all, own, other, remote;
    MPI_Comm inter;
    AT("MPI_Intercomm_create_from_groups"), MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_range_incl(all, 1, ranges[upper], &own), MPI_Group_range_incl(all, 1, ranges[!upper], &other);
    MPI_Intercomm_create_from_groups(own, 0, other, 0, "mpiport", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter);
    MPI_Comm_remote_group(inter, &remote), MPI_Group_compare(remote, other, &answer), expect("the answer for its remote group", answer, MPI_IDENT);
    MPI_Allreduce(&me, &answer, 1, MPI_INT, MPI_MIN, inter), expect("the other group's first rank", answer, upper ? 0 : ranks / 2);
    MPI_Comm_free(&inter), MPI_Group_free(&remote), MPI_Group_free(&other), MPI_Group_free(&own), MPI_Group_free(&all);
}

static void split_by_hardware(void)
{
    MPI_Info info;
    MPI_Comm guided, shared;
    int answer = -1;
    at("MPI_Comm_split_type", "with MPI_COMM_TYPE_HW_GUIDED"), MPI_Info_create(&info), MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_HW_GUIDED, 0, info, &guided), MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, info, &shared);
    if (expect("whether it gives a communicator", guided != MPI_COMM_NULL, 1))
        MPI_Comm_compare(guided, shared, &answer), expect("the answer beside MPI_COMM_TYPE_SHARED's", answer, MPI_CONGRUENT), MPI_Comm_free(&guided);
    MPI_Info_set(info, "mpi_hw_resource_type", "unheard-of"), MPI_Comm_split_type(world, MPI_COMM_TYPE_HW_GUIDED, 0, info, &guided);
    expect("whether an unknown resource gives MPI_COMM_NULL", guided == MPI_COMM_NULL, 1);
    MPI_Comm_free(&shared), MPI_Info_free(&info);
}

static int session_error;
static void note_session_error(MPI_Session *session, int *code, ...) { (void)session, session_error = *code; }

static void ask_about_the_session(MPI_Session session)
{
    MPI_Errhandler handler;
    MPI_Info info;
    char size[16] = "";
    int found = 0;
    AT("MPI_Session_get_pset_info"), MPI_Session_get_pset_info(session, "mpi://WORLD", &info);
    MPI_Info_get(info, "mpi_size", sizeof size - 1, size, &found), expect("mpi_size", atoi(size), ranks), MPI_Info_free(&info);
    AT("MPI_Session_get_info"), MPI_Session_get_info(session, &info), MPI_Info_free(&info);
    AT("MPI_Session_call_errhandler"), MPI_Session_create_errhandler(note_session_error, &handler), MPI_Session_set_errhandler(session, handler);
    session_error = MPI_SUCCESS, MPI_Session_call_errhandler(session, MPI_ERR_OTHER), expect_class(session_error, MPI_ERR_OTHER), MPI_Errhandler_free(&handler);
}

static void copy_with_hints(void)
{
    MPI_Request request;
    MPI_Info info;
    MPI_Comm comm;
    AT("MPI_Comm_idup_with_info");
    MPI_Info_create(&info), MPI_Info_set(info, "mpi_assert_no_any_tag", "true"), MPI_Info_set(info, "mpi_assert_no_any_source", "true");
    MPI_Comm_idup_with_info(world, info, &comm, &request), await(&request, MPI_STATUS_IGNORE), MPI_Info_free(&info);
    exchange_briefly(comm, 0);

    MPI_Comm copy;
    char value[8] = "";
    int found = 0;
    at("MPI_Comm_dup", "of a communicator with hints"), MPI_Comm_dup(comm, &copy), MPI_Comm_get_info(copy, &info);
    MPI_Info_get(info, "mpi_assert_no_any_tag", sizeof value - 1, value, &found), expect("whether the copy has them", found && !strcmp(value, "true"), 0);
    MPI_Info_free(&info), MPI_Comm_free(&copy), MPI_Comm_free(&comm);
}

PART(communicators, sessions)
{
    MPI_Session session;
    AT("MPI_Session_init");
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    expect_process_sets(session), ask_about_the_session(session);
    use_process_set(session, "mpi://WORLD", me, ranks), use_process_set(session, "mpi://SELF", 0, 1), join_halves_of(session);
    AT("MPI_Session_finalize");
    MPI_Session_finalize(&session), expect("whether the handle is null", session == MPI_SESSION_NULL, 1);
    copy_with_hints(), split_by_hardware();
}

#endif
