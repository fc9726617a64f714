/* Finds the shadow of an address. A shared object's shadow is a file, so it does not matter where each process maps the object. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "model.h"

enum { MAX_MAPPINGS = 4096, PRIVATE_WORDS = 1 << 16, PROBES = 8, PAGE = 4096 };

/* In the order of their addresses. */
static struct mapping {
    uint64_t start, end, offset;
    /* The object's shadow from its first byte on. */
    struct word *words;
    char name[64];
} mappings[MAX_MAPPINGS];
static unsigned mapping_count;

static size_t shadow_bytes(const struct mapping *m) { return (m->offset + m->end - m->start) / WORD_BYTES * sizeof(struct word); }
static uint64_t whole_pages(uint64_t length) { return (length + PAGE - 1) / PAGE * PAGE; }

/* The first that ends after the address. */
static struct mapping *mapping_from(uint64_t address)
{
    unsigned low = 0, high = mapping_count;

    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &mappings[low];
}

static struct mapping *mapping_at(uint64_t address)
{
    if (!mapping_count || address < mappings[0].start || address >= mappings[mapping_count - 1].end)
        return NULL;
    struct mapping *m = mapping_from(address);
    return m->start <= address ? m : NULL;
}

void shadow_map(const char *name, uint64_t address, uint64_t length, uint64_t offset)
{
    if (length == 0)
        return;
    if (mapping_count == MAX_MAPPINGS) {
        stop_tracing("a process has more than 4096 shared mappings");
        return;
    }
    struct mapping *m = mapping_from(address);
    for (struct mapping *last = &mappings[mapping_count++]; last > m; last--)
        *last = last[-1];
    *m = (struct mapping){address, address + whole_pages(length), offset};
    snprintf(m->name, sizeof m->name, "%s", name);
    m->words = map_state(name, shadow_bytes(m));
}

void shadow_unmap(uint64_t address, uint64_t length)
{
    uint64_t end = address + whole_pages(length);

    for (struct mapping *m; (m = mapping_from(address)) < mappings + mapping_count && m->start < end;) {
        struct mapping old = *m;
        for (mapping_count--; m < mappings + mapping_count; m++)
            *m = m[1];
        munmap(old.words, shadow_bytes(&old));
        if (old.start < address)
            shadow_map(old.name, old.start, address - old.start, old.offset);
        if (old.end > end)
            shadow_map(old.name, end, old.end - end, old.offset + end - old.start);
    }
}

void shadow_move(uint64_t from, uint64_t old_length, uint64_t to, uint64_t length)
{
    if (!mapping_at(from))
        return;
    struct mapping old = *mapping_at(from);
    shadow_unmap(from, old_length);
    shadow_unmap(to, length);
    shadow_map(old.name, to, length, old.offset + from - old.start);
}

void shadow_detach(uint64_t address)
{
    if (mapping_at(address))
        shadow_unmap(address, mapping_at(address)->end - address);
}

struct word *shared_word(uint64_t address)
{
    const struct mapping *m = mapping_at(address);
    return m ? &m->words[(m->offset + address - m->start) / WORD_BYTES] : NULL;
}

/* Of private memory, only the words through which threads synchronise have a shadow. Where the table is full, one makes room. */
struct word *private_word(uint64_t address, bool create)
{
    static uint64_t keys[PRIVATE_WORDS + PROBES];
    static struct word words[PRIVATE_WORDS + PROBES];
    uint64_t key = address / WORD_BYTES;
    unsigned first = key * 0x9e3779b97f4a7c15 >> 48, i = first;

    while (keys[i] != key && keys[i] != 0 && i < first + PROBES - 1)
        i++;
    if (keys[i] != key && create) {
        keys[i] = key;
        words[i] = (struct word){0};
    }
    return keys[i] == key ? &words[i] : NULL;
}
