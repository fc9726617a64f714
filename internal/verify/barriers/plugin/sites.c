/* Names an instruction and its caller by file and offset, which are the same in every process. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

static struct code_range {
    uint64_t start, end, offset;
    uint32_t module;
} code_ranges[64];
static unsigned code_range_count;

void forget_modules(void) { code_range_count = 0; }

static uint32_t module_named(const char *path)
{
    for (uint32_t id = 1; id <= job->module_count; id++)
        if (strcmp(job->modules[id], path) == 0)
            return id;
    if (job->module_count == MAX_MODULES - 1 || strlen(path) >= sizeof job->modules[0])
        return 0;
    strcpy(job->modules[++job->module_count], path);
    emit_module(job->module_count, path);
    return job->module_count;
}

static struct code_range read_code_range(uint64_t address)
{
    struct code_range range, found = {address, address + 1};
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "re");

    while (maps && fgets(line, sizeof line, maps)) {
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64, &range.start, &range.end, &range.offset) == 3 &&
            range.start <= address && address < range.end) {
            line[strcspn(line, "\n")] = 0;
            range.module = strchr(line, '/') ? module_named(strchr(line, '/')) : 0;
            found = range;
            break;
        }
    }
    if (maps)
        fclose(maps);
    return found;
}

static struct location locate(uint64_t pc)
{
    uint64_t address = pc + guest_base;
    unsigned i = 0;

    while (i < code_range_count && (address < code_ranges[i].start || address >= code_ranges[i].end))
        i++;
    if (i == code_range_count) {
        i %= sizeof code_ranges / sizeof code_ranges[0];
        code_ranges[i] = read_code_range(address);
        code_range_count = i + 1;
    }
    return (struct location){code_ranges[i].module, address - code_ranges[i].start + code_ranges[i].offset};
}

static site_id find_site(struct location at, struct location caller, const struct instruction *instruction)
{
    for (uint32_t hash = (at.offset * 2654435761u >> 8) + caller.offset * 40503u;; hash++) {
        site_id *id = &job->site_index[hash % (2 * MAX_SITES)];
        const struct site *site = &job->sites[*id];
        if (*id && !memcmp(&site->at, &at, sizeof at) && !memcmp(&site->caller, &caller, sizeof caller))
            return *id;
        if (*id)
            continue;
        if (job->site_count == MAX_SITES - 1) {
            stop_tracing("more than 65535 places in the code access shared memory");
            return 0;
        }
        job->sites[*id = ++job->site_count] = (struct site){at, caller};
        emit("{\"site\":{\"id\":%u,\"at\":{\"module\":%u,\"offset\":%u},\"caller\":{\"module\":%u,\"offset\":%u},\"atomic\":%s,\"barrier\":%s}}\n",
             *id, at.module, at.offset, caller.module, caller.offset, json_bool(instruction->kind > STORE), json_bool(instruction->order));
        return *id;
    }
}

site_id site_of(struct thread *t, struct instruction *instruction, bool shared)
{
    /* Stacks are private memory too, and every function with every caller would use up the sites. */
    uint64_t caller = shared || instruction->order || instruction->kind > STORE ? t->callers[t->depth] : 0;

    if (!instruction->site || instruction->caller != caller) {
        /* The byte before the return address is part of the call. */
        instruction->site = find_site(locate(instruction->pc), caller ? locate(caller - 1) : (struct location){0}, instruction);
        instruction->caller = caller;
    }
    return instruction->site;
}

/*
 * Calls within the C library are left out, so that an access in a helper of memcpy's has the caller of memcpy.
 * A return that matches no recent call, as from those or from a signal handler, leaves the stack alone.
 */
void follow_calls(struct thread *t, struct instruction *last, uint64_t next_pc)
{
    if (last->kind == CALL) {
        if (last->origin == NOT_LOOKED_UP)
            last->origin = strstr(job->modules[locate(last->pc).module], "/libc.so") ? C_LIBRARY : ELSEWHERE;
        if (last->origin != C_LIBRARY)
            t->callers[++t->depth] = last->pc + last->size;
    } else if (last->kind == RETURN) {
        for (int up = 0; up < 8; up++) {
            if (t->callers[(uint8_t)(t->depth - up)] == next_pc) {
                t->depth -= up + 1;
                break;
            }
        }
    }
}
