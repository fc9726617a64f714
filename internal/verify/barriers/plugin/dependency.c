/*
 * Follows loaded values through registers and memory, as a dependency orders accesses without a barrier.
 * A block's instructions are caught up with only at an access and at its end, and not at all while no value matters.
 */
#include "model.h"

#define FOR_EACH_REGISTER(i, set) for (registers rest = (set), i; rest && (i = lowest_register(rest), true); rest &= rest - 1)

static int lowest_register(registers set) { return (uint64_t)set ? __builtin_ctzll(set) : 64 + __builtin_ctzll(set >> 64); }

taint taint_of(const struct thread *t, registers set)
{
    const struct dependencies *d = &t->dependencies;
    taint sum = 0;

    FOR_EACH_REGISTER(i, set & d->tainted)
        sum |= d->of_register[i];
    return sum & d->live;
}

static taint reuse_source(struct dependencies *d, unsigned index, struct source source)
{
    taint bit = (taint)1 << index;

    FOR_EACH_REGISTER(i, d->tainted)
        if (!(d->of_register[i] &= d->live & ~bit))
            d->tainted &= ~REGISTER(i);
    d->sources[index] = source;
    d->live |= bit;
    d->controlling &= ~bit;
    return bit;
}

taint depend_on_access(struct thread *t, moment time)
{
    struct dependencies *d = &t->dependencies;
    return reuse_source(d, d->next_load++ % HALF, (struct source){time});
}

/* Loads of one store share a source, or polling would use them all up. */
taint depend_on_store(struct thread *t, struct store store)
{
    struct dependencies *d = &t->dependencies;

    FOR_EACH_SOURCE(i, d->live & READ_STORES)
        if (d->sources[i].store.thread == store.thread && d->sources[i].store.time == store.time)
            return (taint)1 << i;
    return reuse_source(d, HALF + d->next_store++ % HALF, (struct source){t->history->now, store});
}

static unsigned spill_index(uint64_t address) { return (address / WORD_BYTES) % 256; }

void spill(struct thread *t, uint64_t address, taint value)
{
    struct spill *entry = &t->dependencies.spills[spill_index(address)];
    /* What a copy has read must not push out a pointer that is on the stack. */
    bool precious = entry->taint & t->dependencies.live & READ_STORES & ~value;

    if (entry->address == address || (value && (!precious || value & READ_STORES)))
        *entry = (struct spill){address, value, t->history->now};
}

taint reload(const struct thread *t, uint64_t address)
{
    const struct dependencies *d = &t->dependencies;
    const struct spill *entry = &d->spills[spill_index(address)];
    taint value = 0;

    FOR_EACH_SOURCE(i, entry->address == address ? entry->taint & d->live : 0)
        if (d->sources[i].time <= entry->time)
            value |= (taint)1 << i;
    return value;
}

static void retire(struct thread *t, struct instruction *instruction)
{
    struct dependencies *d = &t->dependencies;
    taint result = d->loaded;

    if (instruction->kind == FENCE)
        order_fence(t, instruction);
    if (instruction->condition & d->tainted) {
        taint condition = taint_of(t, instruction->condition);
        if (condition & t->reservation.own_bit)
            check_comparison(t);
        order_control(t, condition);
    }
    if (instruction->kind <= LOAD)
        result |= taint_of(t, instruction->data);
    d->loaded = 0;
    d->tainted = result ? d->tainted | instruction->writes : d->tainted & ~instruction->writes;
    FOR_EACH_REGISTER(i, result ? instruction->writes : 0)
        d->of_register[i] = result;
}

void run_to(struct thread *t, struct instruction *end)
{
    struct dependencies *d = &t->dependencies;

    if (!d->live)
        d->tainted = d->loaded = 0;
    if (t->block->has_fence || d->loaded || t->block->touched & d->tainted)
        for (; t->cursor < end; t->cursor++)
            retire(t, t->cursor);
    t->cursor = end;
}
