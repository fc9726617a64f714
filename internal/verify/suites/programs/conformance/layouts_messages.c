/* Every way to send and to receive, on every layout. */
#include "conformance.h"

static void expect_message(const struct layout *l, MPI_Status *status, int source, int tag)
{
    expect_status(status, source, tag, l->in.type, l->in.count);
    expect_block(l, l->block, source, l->block);
}

static int source_for(const struct layout *l) { return random_of(l->number) >> 20 & 1 ? MPI_ANY_SOURCE : before; }

static void send_layout(struct layout *l, enum mode mode, enum form form)
{
    MPI_Request send, receive;
    MPI_Status status;
    void *attached = NULL;
    int room;
    if (mode == BUFFERED) { /* No more than the standard asks for. */
        MPI_Pack_size(l->out.count, l->out.type, world, &room);
        room += MPI_BSEND_OVERHEAD;
        COUNTED(Buffer_attach, attached = new_buffer(room, 0), room);
    }
    COUNTED(Irecv, IN_BLOCK(l), source_for(l), l->tag - mode, world, &receive);
    if (mode == READY)
        wait_for_receiver();
    send_in_mode(mode, form, OUT_BLOCK(l), l->tag - mode, &send);
    if (form == PERSISTENT)
        MPI_Start(&send);
    MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_Wait(&receive, &status);
    if (form == PERSISTENT)
        MPI_Request_free(&send);
    expect_message(l, &status, before, l->tag - mode);
    if (attached)
        MPI_Buffer_detach(&attached, &room), free_buffer(attached);
}

enum receipt { RECV, IRECV_FREED, RECV_INIT, MRECV, IMRECV, RECV_PACKED, RECEIPTS };
static const char *const receipt_names[] = {"MPI_Recv", "MPI_Irecv", "MPI_Recv_init", "MPI_Mrecv", "MPI_Imrecv", "MPI_Unpack"};

/* The message is there before its receive. */
static void receive_layout(struct layout *l, enum receipt how)
{
    MPI_Request send, receive = MPI_REQUEST_NULL;
    MPI_Message message;
    MPI_Status status;
    MPI_Datatype copy;
    int tag = l->tag - how, bytes = 0, position = 0, elements = -1;
    (l->number % 3 ? MPI_Isend : MPI_Issend)(OUT_BLOCK(l), after, tag, world, &send);
    how == MRECV || how == IMRECV ? MPI_Mprobe(source_for(l), tag, world, &message, &status) : MPI_Probe(before, tag, world, &status);
    expect_status(&status, before, tag, l->in.type, l->in.count);
    if (how == RECV) {
        COUNTED(Recv, IN_BLOCK(l), source_for(l), tag, world, &status);
    } else if (how == IRECV_FREED) { /* The request keeps its datatype alive. */
        MPI_Type_dup(l->in.type, &copy);
        COUNTED(Irecv, address_of(&l->in, l->block), l->in.count, copy, MPI_ANY_SOURCE, tag, world, &receive);
        MPI_Type_free(&copy), MPI_Wait(&receive, &status);
    } else if (how == RECV_INIT) {
        COUNTED(Recv_init, IN_BLOCK(l), source_for(l), MPI_ANY_TAG, world, &receive);
        MPI_Start(&receive), MPI_Wait(&receive, &status), MPI_Request_free(&receive);
    } else if (how == MRECV) {
        COUNTED(Mrecv, IN_BLOCK(l), &message, &status);
    } else if (how == IMRECV) {
        COUNTED(Imrecv, IN_BLOCK(l), &message, &receive), MPI_Wait(&receive, &status);
    } else {
        MPI_Get_count(&status, MPI_PACKED, &bytes);
        void *packed = new_buffer(bytes, l->number % 16);
        COUNTED(Recv, packed, bytes, MPI_PACKED, before, tag, world, &status);
        MPI_Unpack(packed, bytes, &position, IN_BLOCK(l), world);
        free_buffer(packed);
    }
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    expect_message(l, &status, before, tag);
    /* Counting in a struct has a part of its own. */
    if (how == RECV && l->in.model->basic && !strstr(l->in.model->name, "struct")) {
        at("MPI_Get_elements", "%s", l->name);
        MPI_Get_elements(&status, l->in.type, &elements), expect("the count", elements, l->in.count * l->in.model->elements);
    }
}

static void send_packed(struct layout *l)
{
    int room, position = 0;
    MPI_Pack_size(l->out.count, l->out.type, world, &room);
    void *packed = new_buffer(room, l->number % 16);
    MPI_Pack(OUT_BLOCK(l), packed, room, &position, world);
    struct layout as_packed = *l;
    struct model *bytes = model_of(basic_type(BASIC_BYTE));
    as_packed.out = (struct side){.model = bytes, .type = MPI_PACKED, .count = position, .start = packed};
    send_layout(&as_packed, l->number % MODES, l->number / MODES % PERSISTENT);
    free_buffer(packed), free_model(bytes);
}

static void pass_layout(struct layout *l)
{
    MPI_Status status;
    int call = 0;
    for (enum mode mode = 0; mode < MODES; mode++)
        for (int form = BLOCKING; form <= PERSISTENT; form++)
            if (begin_call(l, call++, send_names[mode][form]))
                send_layout(l, mode, form);
    for (enum receipt how = 0; how < RECEIPTS; how++)
        if (begin_call(l, call++, receipt_names[how]) && (how != RECV_PACKED || !l->in.origin))
            receive_layout(l, how);
    /* Packing at MPI_BOTTOM has a part of its own. */
    if (begin_call(l, call++, "MPI_Pack") && !l->out.origin)
        send_packed(l);
    for (int peer = 0; peer < 2; peer++)
        if (begin_call(l, call++, "MPI_Sendrecv")) {
            COUNTED(Sendrecv, OUT_BLOCK(l), me ^ peer, l->tag - 1, IN_BLOCK(l), me ^ peer, l->tag - 1, world, &status);
            expect_message(l, &status, me ^ peer, l->tag - 1);
        }
    if (begin_call(l, call++, "MPI_Sendrecv_replace")) {
        load_block(l, l->block, l->block);
        COUNTED(Sendrecv_replace, IN_BLOCK(l), after, l->tag - 2, source_for(l), l->tag - 2, world, &status);
        expect_message(l, &status, before, l->tag - 2);
    }
#if MPI_VERSION >= 4
    MPI_Request request;
    if (begin_call(l, call++, "MPI_Isendrecv")) {
        COUNTED(Isendrecv, OUT_BLOCK(l), after, l->tag - 3, IN_BLOCK(l), before, l->tag - 3, world, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect_block(l, l->block, before, l->block);
    }
    if (begin_call(l, call++, "MPI_Isendrecv_replace")) {
        load_block(l, l->block, l->block);
        COUNTED(Isendrecv_replace, IN_BLOCK(l), after, l->tag - 4, before, l->tag - 4, world, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect_block(l, l->block, before, l->block);
    }
#endif
}

static void pass_layouts(void) { for_each_layout(NO_VIEW, pass_layout); }

PART(messages, layouts) { on_a_pair(pass_layouts); }
