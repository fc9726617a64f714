/*
 * The plug-in finds pairs of accesses to shared memory that x86 would order, and the emulated architecture does not.
 *
 * A thread knows of another's access once it has loaded a later store of that thread's, directly or through others.
 * A view is the set of accesses that the architecture orders before some point. An access that conflicts with one
 * that its thread knows of, but that is not in its view, is reported. docs/reference/barriers.md has the limits.
 *
 * One thread of the whole job runs at a time (turn.c), so nothing else here takes a lock.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "architecture.h"

enum {
    MAX_THREADS = 64,
    MAX_SITES = 1 << 16,
    MAX_REPORTS = 1 << 16,
    MAX_MODULES = 256,
    /* These are rings. What has dropped out of one is taken to be ordered. */
    SNAPSHOTS = 1 << 17,
    USES = 1 << 22,
    SIGNALS = 1 << 10,
};

/* A thread's time counts its traced accesses, from 1. */
typedef uint32_t moment;
/* A site is an instruction with the caller of its function. 0 is none. */
typedef uint16_t site_id;

struct view {
    struct {
        /* All the thread's loads, and all its stores, up to these times are in the view. So is the one store at `latest`. */
        moment loads, stores, latest;
    } of[MAX_THREADS];
};

struct fence {
    moment time;
    site_id site;
};

/* What a store passes on to the thread that loads it. Stores share one until that changes. */
struct snapshot {
    uint32_t id;
    struct fence last_fence;
    moment known[MAX_THREADS];
    struct view view;
};

struct store {
    moment time;
    site_id site;
    uint8_t thread;
    /* It is the second half of an atomic operation. */
    bool atomic;
    uint32_t snapshot;
};

struct load {
    moment time;
    site_id site;
    uint8_t thread;
    /* The bytes of its word that have not been stored to since. */
    uint8_t bytes;
};

/* The shadow of 8 aligned bytes. */
enum { WORD_BYTES = 8, LOADS_PER_WORD = 8 };
struct word {
    struct store stores[WORD_BYTES];
    struct load loads[LOADS_PER_WORD];
    /* It shows whether a compare-and-swap has succeeded. */
    uint64_t value;
};

/* Either kind of access, as it is looked for in a view. */
struct event {
    moment time;
    site_id site;
    uint8_t thread;
    bool is_store;
};

/* What has ordered a single access, without ordering the ones before it. */
enum use { BEFORE_LATER_STORES = 1, FED_A_STORE = 2, COUNTS_AS_LOAD = 4 };

/* A load of a flag: it told its thread of something new. */
struct signal {
    struct store store;
    moment time;
    site_id site;
};

/* The part of a thread that others look at. */
struct history {
    moment now;
    uint32_t signal_count;
    struct signal signals[SIGNALS];
    uint8_t uses[USES];
    /* When a load first fed a store. Only a fence after that orders it. */
    moment fed[USES];
};

struct location {
    uint32_t module, offset;
};

/* The state of the whole job, in a file that every process maps. It starts as zeros. */
struct job {
    struct {
        uint32_t next, serving, taken;
        int32_t thread_of_ticket[256];
    } turn;
    bool stopped;
    uint32_t thread_count, snapshot_count, site_count, module_count, report_count, anonymous_count;
    /* Accesses to shared memory, and loads there of another thread's store. */
    uint64_t accesses, exchanges;
    struct view kernel;
    char modules[MAX_MODULES][1024];
    struct site {
        struct location at, caller;
        bool polled;
    } sites[MAX_SITES];
    site_id site_index[2 * MAX_SITES];
    struct report {
        site_id first, second;
        uint64_t count;
    } reports[MAX_REPORTS];
    struct history histories[MAX_THREADS];
    struct snapshot snapshots[SNAPSHOTS];
};

struct instruction {
    registers writes, data, address, condition;
    uint64_t pc;
    uint8_t kind, order, size;
    enum __attribute__((packed)) { NOT_LOOKED_UP, C_LIBRARY, ELSEWHERE } origin;
    /* The site that it was last, by its caller. */
    site_id site;
    uint64_t caller;
};

struct block {
    registers touched;
    bool has_fence;
    unsigned count;
    struct instruction instructions[];
};

/*
 * The loads that a value depends on, as bits that index a thread's `sources`. The low half is for the loads themselves.
 * The high half is for the stores that they read, where those are not ordered yet, so that a long copy does not push them out.
 */
typedef uint64_t taint;
enum { SOURCES = 64, HALF = SOURCES / 2 };
#define READ_STORES (~(taint)0 << HALF)
#define FOR_EACH_SOURCE(i, set) for (taint rest = (set), i; rest && (i = __builtin_ctzll(rest), true); rest &= rest - 1)

struct dependencies {
    struct source {
        moment time;
        struct store store;
    } sources[SOURCES];
    unsigned next_load, next_store;
    /* The sources that can still order something, and those that later stores depend on already. */
    taint live, controlling;
    registers tainted;
    taint of_register[MAX_REGISTERS];
    /* What the current instruction has loaded. */
    taint loaded;
    /* A value keeps its dependencies on its way through memory. */
    struct spill {
        uint64_t address;
        taint taint;
        moment time;
    } spills[256];
};

struct thread {
    int id;
    struct history *history;
    moment known[MAX_THREADS];
    /* What is ordered before some earlier load, store, branch or release; and before every later load or store. */
    struct view past_loads, past_stores, past_branches, past_releases, next_loads, next_stores;
    /* The snapshot of `known` and `next_stores`, or 0 if they have changed. */
    uint32_t snapshot;
    struct fence last_fence;
    /* There has been no store since a fence for stores. */
    bool after_store_fence;
    struct dependencies dependencies;

    /* The load-reserved that awaits its store. If a branch on its value comes first, it is a compare-and-swap. */
    struct reservation {
        taint loaded, own_bit, address;
        site_id site;
        bool unordered;
        struct store store;
    } reservation;
    /* The compare-and-swap that the thread has tried last, unless it has stored since. */
    site_id last_attempt;

    struct block *block;
    /* The first instruction of the block whose effect on the registers is still to be followed. */
    struct instruction *cursor;
    uint64_t callers[256];
    uint8_t depth;
    unsigned exits_seen;
};

/* One access of an instruction, within one word. */
struct access {
    struct instruction *instruction;
    uint64_t address;
    uint8_t bytes;
    /* NULL for most of private memory. */
    struct word *word;
    bool shared;
    site_id site;
    taint address_taint, data_taint;
};

extern struct job *job;
extern const struct architecture *architecture;
/* What to add to a guest's address to get ours. */
extern uintptr_t guest_base;

/* files.c */
void open_files(const char *state_directory, const char *trace_path);
void *map_state(const char *name, size_t length);
void emit(const char *format, ...) __attribute__((format(printf, 1, 2)));
void emit_module(unsigned id, const char *path);
void stop_tracing(const char *reason);
static inline const char *json_bool(bool value) { return value ? "true" : "false"; }

/* turn.c */
void take_turn(void);
void give_turn(void);
void share_turn(bool may_switch);
void note_progress(bool progress);

/* sites.c */
void follow_calls(struct thread *t, struct instruction *last, uint64_t next_pc);
site_id site_of(struct thread *t, struct instruction *instruction, bool shared);
void forget_modules(void);

/* shadow.c */
void shadow_map(const char *name, uint64_t address, uint64_t length, uint64_t offset);
void shadow_unmap(uint64_t address, uint64_t length);
void shadow_move(uint64_t from, uint64_t old_length, uint64_t to, uint64_t length);
void shadow_detach(uint64_t address);
struct word *shared_word(uint64_t address);
struct word *private_word(uint64_t address, bool create);

/* view.c */
bool join(struct view *into, const struct view *from);
bool join_store(struct view *into, struct store store);
const struct snapshot *snapshot_of(struct store store);
uint32_t take_snapshot(const struct thread *t, const struct view *view);
bool view_has(const struct view *view, struct event event);
bool store_follows(struct store store, struct event event);
uint8_t *use_of(int thread, moment time);
struct event stored(struct store store);
struct event loaded(struct load load);

/* dependency.c */
taint taint_of(const struct thread *t, registers set);
taint depend_on_access(struct thread *t, moment time);
taint depend_on_store(struct thread *t, struct store store);
void spill(struct thread *t, uint64_t address, taint value);
taint reload(const struct thread *t, uint64_t address);
void run_to(struct thread *t, struct instruction *end);

/* order.c */
struct thread *new_thread(void);
void order_fence(struct thread *t, struct instruction *fence);
void order_control(struct thread *t, taint sources);
void order_access(struct thread *t, struct access *access);
void release_to_kernel(struct thread *t);
void acquire_from_kernel(struct thread *t);

/* check.c */
bool check_load(struct thread *t, const struct access *access, struct store store);
void check_store(struct thread *t, const struct access *access, const struct view *view);
void check_comparison(struct thread *t);

/* report.c */
void report(struct thread *t, struct event first, site_id second, bool second_is_store, taint address);
void report_polled(site_id site);
void report_totals(void);

/* syscalls.c */
extern bool tracing, threaded;
extern unsigned thread_exits;
struct thread *this_thread(void);
void before_system_call(int number, const uint64_t arguments[6]);
void after_system_call(int number, int64_t result);
