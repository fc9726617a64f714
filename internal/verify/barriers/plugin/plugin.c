/* The entry points. Load it with -plugin FILE,state=DIR,trace=FILE, where all the processes of a job get the same empty DIR. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"
#include "qemu.h"

const struct architecture *architecture;
uintptr_t guest_base;

/* QEMU reads this after loading us, and none takes both versions. */
EXPORTED int qemu_plugin_version = 1;
__attribute__((constructor)) static void choose_version(void) { qemu_plugin_version = qemu_plugin_num_vcpus ? 2 : 1; }

/* The thread, while it runs a block that is traced. */
static __thread struct thread *running;

static void on_block(unsigned cpu, void *data)
{
    struct block *block = data;

    running = NULL;
    if (!tracing)
        return;
    if (job->stopped) {
        give_turn();
        return;
    }
    take_turn();
    struct thread *t = this_thread();
    if (t->block) {
        struct instruction *end = t->block->instructions + t->block->count;
        run_to(t, end);
        follow_calls(t, end - 1, block->instructions[0].pc);
    }
    t->block = block;
    t->cursor = block->instructions;
    share_turn(!t->reservation.site);
    running = t;
}

static void trace_word(struct thread *t, struct instruction *instruction, uint64_t address, unsigned size)
{
    struct access access = {instruction, address, ((1u << size) - 1) << address % WORD_BYTES, shared_word(address)};

    access.shared = access.word;
    job->accesses += access.shared;
    /* A fence and a plain store publish as a release does. */
    if (!access.shared && threaded)
        access.word = private_word(address, instruction->order || instruction->kind > STORE || (instruction->kind == STORE && t->after_store_fence));
    if (access.word)
        access.site = site_of(t, instruction, access.shared);
    else if (!instruction->order && !t->dependencies.live && !t->after_store_fence)
        return;
    /* To join a thread that has ended takes no system call, only an acquire of a word that the kernel has cleared. */
    if (instruction->order & ACQUIRE && t->exits_seen != thread_exits) {
        t->exits_seen = thread_exits;
        acquire_from_kernel(t);
    }
    order_access(t, &access);
}

static void on_access(unsigned cpu, uint32_t description, uint64_t address, void *data)
{
    struct instruction *instruction = data;
    struct thread *t = running;

    if (!t || instruction < t->cursor || instruction >= t->block->instructions + t->block->count)
        return;
    /* QEMU tells of an atomic operation as a store, or as a load and then a store. */
    if (instruction->kind > LOAD_RESERVED && !qemu_plugin_mem_is_store(description))
        return;
    run_to(t, instruction);
    for (uint64_t end = address + (1u << qemu_plugin_mem_size_shift(description)), next; address < end; address = next) {
        next = (address / WORD_BYTES + 1) * WORD_BYTES;
        trace_word(t, instruction, address, (next < end ? next : end) - address);
    }
}

static struct instruction decode(uint64_t pc, size_t size)
{
    const struct encoding *e = architecture->encodings;
    uint32_t word = 0;

    memcpy(&word, (const void *)(guest_base + pc), size < sizeof word ? size : sizeof word);
    while ((word & e->mask) != e->bits)
        e++;
    return (struct instruction){
        .pc = pc, .size = size, .kind = e->kind,
        .order = e->order | (word & e->acquire_bit ? ACQUIRE : 0) | (word & e->release_bit ? RELEASE : 0),
        .writes = architecture->operands(word, e->writes), .data = architecture->operands(word, e->data),
        .address = architecture->operands(word, e->address), .condition = architecture->operands(word, e->condition),
    };
}

static void on_translation(uint64_t plugin, void *theirs)
{
    size_t count = qemu_plugin_tb_n_insns(theirs);
    const void *first = count ? qemu_plugin_tb_get_insn(theirs, 0) : NULL;

    if (!first || !qemu_plugin_insn_haddr(first))
        return;
    guest_base = (uintptr_t)qemu_plugin_insn_haddr(first) - qemu_plugin_insn_vaddr(first);
    struct block *block = calloc(1, sizeof *block + count * sizeof block->instructions[0]);
    for (; block->count < count; block->count++) {
        void *their = qemu_plugin_tb_get_insn(theirs, block->count);
        struct instruction *our = &block->instructions[block->count];
        *our = decode(qemu_plugin_insn_vaddr(their), qemu_plugin_insn_size(their));
        block->touched |= our->writes | our->data | our->address | our->condition;
        block->has_fence |= our->kind == FENCE;
        if (our->kind >= LOAD)
            qemu_plugin_register_vcpu_mem_cb(their, on_access, QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES, our);
    }
    qemu_plugin_register_vcpu_tb_exec_cb(theirs, on_block, QEMU_NO_REGISTERS, block);
}

static void on_call(uint64_t plugin, unsigned cpu, int64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                    uint64_t unused, uint64_t also_unused)
{
    running = NULL;
    before_system_call(number, (uint64_t[]){a, b, c, d, e, f});
}

static void on_call_return(uint64_t plugin, unsigned cpu, int64_t number, int64_t result) { after_system_call(number, result); }

static void on_process_exit(uint64_t plugin, void *data)
{
    if (!tracing)
        return;
    take_turn();
    report_totals();
    give_turn();
}

static const char *option(const char *prefix, int count, char **options)
{
    for (int i = 0; i < count; i++)
        if (strncmp(options[i], prefix, strlen(prefix)) == 0)
            return options[i] + strlen(prefix);
    return NULL;
}

EXPORTED int qemu_plugin_install(uint64_t plugin, const struct qemu_description *qemu, int count, char **options)
{
    const struct architecture *all[] = {&aarch64, &riscv64, &ppc64le};
    const char *state = option("state=", count, options), *trace = option("trace=", count, options);

    /* QEMU 7 names ppc64le as ppc64. */
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (strncmp(all[i]->qemu_name, qemu->target, strlen(qemu->target)) == 0)
            architecture = all[i];
    if (architecture && option("probe=", count, options))
        _exit(0);
    if (!architecture || !state || !trace) {
        fprintf(stderr, "mpiport's QEMU plug-in needs state=DIR,trace=FILE, and a table for %s\n", qemu->target);
        return 1;
    }
    open_files(state, trace);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(plugin, on_call_return);
    qemu_plugin_register_atexit_cb(plugin, on_process_exit, NULL);
    return 0;
}
