/* Each one-sided call after each other within one lock, as a stack may hold the first back, or send it with the lock's request. */
#include "conformance.h"

/* Those that write come first. */
enum one_sided { ONE_PUT, ONE_RPUT, ONE_REPLACE, ONE_ADD, ONE_RADD, ONE_GET_ADD, ONE_RGET_ADD, ONE_GET_REPLACE, ONE_FETCH_ADD, ONE_SWAP, ONE_GET, ONE_RGET, ONE_SIDED };

static const char *const one_sided_names[] = {"MPI_Put",          "MPI_Rput", "MPI_Accumulate", "MPI_Accumulate",   "MPI_Raccumulate",      "MPI_Get_accumulate",
                                              "MPI_Rget_accumulate", "MPI_Get_accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap", "MPI_Get", "MPI_Rget"};

/* The target's datatype: one MPI_INT, as itself or as a subarray. */
static MPI_Datatype slot_type;
static const int held = 40, added = 2, summed = 42;

/* Each that writes makes the sum of what the slot held. */
static void call_on_slot(const struct window *w, enum one_sided how, int slot, int *got, MPI_Request *request)
{
#define SLOT_THERE w->next, displacement(w, w->next, slot * sizeof held)
#define ONE_INT(buffer) buffer, 1, MPI_INT
    switch (how) {
    case ONE_PUT: MPI_Put(ONE_INT(&summed), SLOT_THERE, 1, slot_type, w->handle); break;
    case ONE_RPUT: MPI_Rput(ONE_INT(&summed), SLOT_THERE, 1, slot_type, w->handle, request); break;
    case ONE_REPLACE: MPI_Accumulate(ONE_INT(&summed), SLOT_THERE, 1, slot_type, MPI_REPLACE, w->handle); break;
    case ONE_ADD: MPI_Accumulate(ONE_INT(&added), SLOT_THERE, 1, slot_type, MPI_SUM, w->handle); break;
    case ONE_RADD: MPI_Raccumulate(ONE_INT(&added), SLOT_THERE, 1, slot_type, MPI_SUM, w->handle, request); break;
    case ONE_GET_ADD: MPI_Get_accumulate(ONE_INT(&added), ONE_INT(got), SLOT_THERE, 1, slot_type, MPI_SUM, w->handle); break;
    case ONE_RGET_ADD: MPI_Rget_accumulate(ONE_INT(&added), ONE_INT(got), SLOT_THERE, 1, slot_type, MPI_SUM, w->handle, request); break;
    case ONE_GET_REPLACE: MPI_Get_accumulate(ONE_INT(&summed), ONE_INT(got), SLOT_THERE, 1, slot_type, MPI_REPLACE, w->handle); break;
    case ONE_FETCH_ADD: MPI_Fetch_and_op(&added, got, MPI_INT, SLOT_THERE, MPI_SUM, w->handle); break;
    case ONE_SWAP: MPI_Compare_and_swap(&summed, &held, got, MPI_INT, SLOT_THERE, w->handle); break;
    case ONE_GET: MPI_Get(ONE_INT(got), SLOT_THERE, 1, slot_type, w->handle); break;
    default: MPI_Rget(ONE_INT(got), SLOT_THERE, 1, slot_type, w->handle, request);
    }
}

static void call_in_sequences(void)
{
    /* Windows of odd sizes have a part of their own. */
    enum { SLOTS_IN_ALL = 2 * ONE_SIDED * ONE_SIDED, ROOM = (SLOTS_IN_ALL * sizeof held + 63) / 64 * 64 };
#define CALL_OF(slot) ((enum one_sided)((slot) % 2 ? (slot) / 2 % ONE_SIDED : (slot) / 2 / ONE_SIDED))
#define AT_SLOT(slot) at(one_sided_names[CALL_OF(slot)], "%s %s, after %s", (slot) % 2 ? "after" : "before", one_sided_names[CALL_OF((slot) ^ 1)], flavour_names[flavour])
    for (enum flavour flavour = CREATED; flavour <= DYNAMIC; flavour++) {
        struct window w = open_window(flavour, ROOM, 1);
        int *own = (int *)w.base, got[SLOTS_IN_ALL] = {0};
        slot_type = MPI_INT, with(flavour == DYNAMIC ? "subarray" : "MPI_INT", NULL);
        if (flavour == DYNAMIC)
            MPI_Type_create_subarray(1, (int[]){1}, (int[]){1}, (int[]){0}, MPI_ORDER_C, MPI_INT, &slot_type), MPI_Type_commit(&slot_type);
        begin_own(&w);
        for (int slot = 0; slot < SLOTS_IN_ALL; slot++)
            own[slot] = held;
        end_own(&w);
        for (int slot = 0; slot < SLOTS_IN_ALL; slot += 2) {
            MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
            begin_epoch(&w, LOCK);
            for (int i = 0; i < 2; i++)
                AT_SLOT(slot + i), call_on_slot(&w, CALL_OF(slot + i), slot + i, &got[slot + i], &requests[i]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), end_epoch(&w, LOCK);
        }
        MPI_Barrier(w.comm), begin_own(&w);
        for (int slot = 0; slot < SLOTS_IN_ALL; slot++) {
            AT_SLOT(slot);
            expect("the target", own[slot], CALL_OF(slot) < ONE_GET ? summed : held), expect("what it fetched", got[slot], CALL_OF(slot) >= ONE_GET_ADD ? held : 0);
        }
        end_own(&w), close_window(&w);
        if (flavour == DYNAMIC)
            MPI_Type_free(&slot_type);
    }
}

PART(atomics, sequences) { on_a_pair(call_in_sequences); }
