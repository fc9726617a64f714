/* Messages of every predefined type. */
#include "conformance.h"

/* The send buffer begins where the receive buffer ends, which a check for overlap must allow. */
static void exchange_type(const struct terms *terms)
{
    MPI_Datatype type = terms->type->handle;
    size_t block = PERIOD * terms->type->extent;
    unsigned char *in = new_buffer(4 * block, 0), *out = in + 2 * block;
    memcpy(out, terms->of[0], block), memcpy(out + block, terms->of[0], block);
#define EXCHANGE_TYPE(name, blocks, ...)                                                                               \
    at("MPI_" #name, "%d elements", PERIOD), memset(in, BLANK, 2 * block), MPI_##name(__VA_ARGS__, world), expect_result(terms, 0, in, 0, (blocks) * PERIOD)
    EXCHANGE_TYPE(Bcast, me, me ? in : out, PERIOD, type, 0);
    EXCHANGE_TYPE(Gather, 2 * me, out, PERIOD, type, in, PERIOD, type, 1);
    EXCHANGE_TYPE(Scatter, 1, out, PERIOD, type, in, PERIOD, type, 0);
    EXCHANGE_TYPE(Allgather, 2, out, PERIOD, type, in, PERIOD, type);
    EXCHANGE_TYPE(Alltoall, 2, out, PERIOD, type, in, PERIOD, type);
    free_buffer(in);
}

/* A stack may convert or copy by type, so each must arrive with its sign, width and last digit. */
static void send_each_type(void)
{
    static struct terms terms;
    int room = 4 * (PERIOD * MAX_EXTENT + MPI_BSEND_OVERHEAD);
    void *attached = allocate(room);
    MPI_Buffer_attach(attached, room);
    for (const struct type *type = reducible_types(); type->name; type++) {
        void *in = new_buffer(PERIOD * type->extent, 0);
        MPI_Request request;
        MPI_Status status;
        make_any_terms(&terms, type, ranks);
        with(type->name, NULL);
        for (int turn = 0; turn < PERSISTENT + READY; turn++) {
            enum mode mode = turn > PERSISTENT ? turn - PERSISTENT : STANDARD;
            enum form form = turn > PERSISTENT ? BLOCKING : turn;
            at(send_names[mode][form], "%d elements", PERIOD);
            MPI_Irecv(memset(in, BLANK, PERIOD * type->extent), PERIOD, type->handle, before, 1, world, &request);
            MPI_Request send = MPI_REQUEST_NULL;
            send_in_mode(mode, form, terms.of[0], PERIOD, type->handle, 1, &send);
            if (form == PERSISTENT)
                MPI_Start(&send);
            await(&request, &status), await(&send, MPI_STATUS_IGNORE);
            if (form == PERSISTENT)
                MPI_Request_free(&send);
            expect_status(&status, before, 1, type->handle, PERIOD), expect_result(&terms, 0, in, 0, PERIOD);
        }
        at("MPI_Recv", "%d elements", PERIOD);
        MPI_Isend(terms.of[0], PERIOD, type->handle, after, 1, world, &request);
        MPI_Recv(memset(in, BLANK, PERIOD * type->extent), PERIOD, type->handle, before, 1, world, &status), await(&request, MPI_STATUS_IGNORE);
        expect_status(&status, before, 1, type->handle, PERIOD), expect_result(&terms, 0, in, 0, PERIOD);
        free_buffer(in);
        exchange_type(&terms);
    }
    MPI_Buffer_detach(&attached, &room), free(attached);
}

PART(messages, types) { on_a_pair(send_each_type); }
