/* The few entry points of QEMU's plug-in interface that we call. They are the same from version 1 (QEMU 7) to 5 (QEMU 10). */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

/* The start of what QEMU tells a plug-in about itself. */
struct qemu_description {
    const char *target;
};

#pragma GCC visibility push(default)
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, void *block));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*)(unsigned, void *), int registers, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *instruction, void (*)(unsigned, uint32_t, uint64_t, void *), int registers, int accesses, void *data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin,
    void (*)(uint64_t, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t plugin, void (*)(uint64_t, unsigned, int64_t, int64_t));
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void *instruction);
void *qemu_plugin_insn_haddr(const void *instruction);
size_t qemu_plugin_insn_size(const void *instruction);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);
/* This one came with version 2. We only ask whether it is there. */
int qemu_plugin_num_vcpus(void) __attribute__((weak));
#pragma GCC visibility pop
