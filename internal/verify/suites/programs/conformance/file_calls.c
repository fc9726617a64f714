/* Every call that reads or writes a file, by its number. */
#include "conformance.h"

#ifdef MPI_MODE_CREATE

/* Each is MPI_File_write or MPI_File_read, with a prefix and a suffix. */
#if MPI_VERSION > 3 || MPI_SUBVERSION >= 1
#define NONBLOCKING_COLLECTIVES(X, verb) X(i, verb, _at_all, offset, DATA, &request) X(i, verb, _all, DATA, &request)
#else
#define NONBLOCKING_COLLECTIVES(X, verb)
#endif
#define DATA a->data, a->count, a->type
#define FILE_CALLS(X, verb)                                                                                            \
    X(, verb, _at, offset, DATA, &status) X(, verb, _at_all, offset, DATA, &status) X(i, verb, _at, offset, DATA, &request) \
    X(, verb, , DATA, &status) X(, verb, _all, DATA, &status) X(i, verb, , DATA, &request)                             \
    X(, verb, _at_all_begin, offset, DATA) X(, verb, _all_begin, DATA) NONBLOCKING_COLLECTIVES(X, verb)                \
    X(, verb, _ordered, DATA, &status) X(, verb, _ordered_begin, DATA) X(, verb, _shared, DATA, &status) X(i, verb, _shared, DATA, &request)

#define NAME_FILE_CALL(prefix, verb, suffix, ...) "MPI_File_" #prefix #verb #suffix,
const char *const file_call_names[2][16] = {{FILE_CALLS(NAME_FILE_CALL, read)}, {FILE_CALLS(NAME_FILE_CALL, write)}};

MPI_Status call_file(const struct file *f, const struct file_access *a, MPI_Offset offset)
{
    const char *name = file_call_names[a->writes][a->number];
    MPI_File h = f->handle;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int next = 0;
    /* So that a count of 0 must be written. */
    memset(&status, 0, sizeof status), MPI_Status_set_elements(&status, MPI_BYTE, 7919);
#define MAKE_FILE_CALL(prefix, verb, suffix, ...) if (next++ == a->number) succeeds("it", COUNTED(File_##prefix##verb##suffix, h, __VA_ARGS__));
    if (a->writes) {
        FILE_CALLS(MAKE_FILE_CALL, write)
    } else {
        FILE_CALLS(MAKE_FILE_CALL, read)
    }
    if (request != MPI_REQUEST_NULL)
        await(&request, &status);
    else if (strstr(name, "_at_all_begin"))
        succeeds("its end", a->writes ? MPI_File_write_at_all_end(h, a->data, &status) : MPI_File_read_at_all_end(h, a->data, &status));
    else if (strstr(name, "_all_begin"))
        succeeds("its end", a->writes ? MPI_File_write_all_end(h, a->data, &status) : MPI_File_read_all_end(h, a->data, &status));
    else if (strstr(name, "_ordered_begin"))
        succeeds("its end", a->writes ? MPI_File_write_ordered_end(h, a->data, &status) : MPI_File_read_ordered_end(h, a->data, &status));
    return status;
}

void access_in_turn(struct file *f, struct file_access a)
{
    const char *name = file_call_names[a.writes][a.number];
    MPI_Offset offset = a.first + f->rank * a.length, position = -1;
    int takes_turns = strstr(name, "_shared") != NULL, shares = takes_turns || strstr(name, "_ordered");
    shares ? TRY(MPI_File_seek_shared, f->handle, a.first, MPI_SEEK_SET) : TRY(MPI_File_seek, f->handle, offset, MPI_SEEK_SET);
    MPI_Barrier(f->comm);
    for (int rank = 0; rank < f->ranks; rank++) {
        if (rank == f->rank) {
            MPI_Status status = call_file(f, &a, offset);
            expect_count(&status, a.type, a.count);
        }
        if (takes_turns || rank == f->ranks - 1)
            MPI_Barrier(f->comm);
    }
    shares ? TRY(MPI_File_get_position_shared, f->handle, &position) : TRY(MPI_File_get_position, f->handle, &position);
    expect("the position", position, shares ? a.first + f->ranks * a.length : offset + (strstr(name, "_at") ? 0 : a.length));
    MPI_Barrier(f->comm);
}

#endif
