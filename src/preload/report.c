#include "preload/report.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "preload/foreign.h"
#include "preload/queue.h"
#include "preload/rates.h"

enum {
    LARGEST_STACK_COPY = HEAP_LARGEST_PAYLOAD - HEAP_REGISTER_BYTES,
    FOREIGN_STACK_COPY = 15 << 10,
    /* The kernel maps nothing else this close below the first thread's stack. */
    MAIN_STACK_ROOM = 64 << 20,
    SMALLEST_PAGE = 4096,
    FIRST_CODE_TEXT = 32 << 10,
};

/* The kernel reads the set before it refuses the operation, and no sandbox forbids this call. */
static bool is_readable(uintptr_t address)
{
    return system_call(rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) == -EINVAL;
}

/* How much to copy of the thread's own stack. 0 on another, such as a coroutine's. */
static size_t own_stack_size(uintptr_t sp)
{
    size_t depth = (uintptr_t)__libc_stack_end - sp;
    if (depth < MAIN_STACK_ROOM)
        return MIN(depth + 2 * sizeof(uint64_t), LARGEST_STACK_COPY);
    /* glibc keeps a thread's variables at the top of its stack. */
    depth = (uintptr_t)&this_thread - sp;
    if (depth > LARGEST_STACK_COPY)
        return 0;
    for (uintptr_t page = roundup(sp, SMALLEST_PAGE); page < sp + depth; page += SMALLEST_PAGE)
        if (!is_readable(page))
            return 0;
    return depth;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): the stack pointer is a register */
static size_t copy_own_stack(void *out, uintptr_t sp, size_t size)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    for (size_t i = 0; i < size / sizeof(pair); i++)
        ((volatile pair *)out)[i] = ((const pair *)sp)[i];
    return size - size % sizeof(pair);
}

/* Its end is unknown, and what lies beyond may be unmapped at any moment. */
static size_t copy_foreign_stack(void *out, uintptr_t sp)
{
    const struct iovec to = {out, FOREIGN_STACK_COPY};
    const struct iovec from = {(void *)sp, FOREIGN_STACK_COPY};
    long size =
        system_call(process_vm_readv, library.process->own_pid, (long)&to, 1, (long)&from, 1);
    return size > 0 ? (size_t)size : copy_own_stack(out, sp, -sp % SMALLEST_PAGE);
}
/* NOLINTEND(performance-no-int-to-ptr) */

static void push(struct heap_record *record, const void *block, size_t size, uint64_t chance)
{
    const struct heap_process *process = library.process->shared;
    record->tid = this_thread.shared->record.tid;
    record->address = (uintptr_t)block;
    record->size = size;
    record->chance = chance;
    record->peak = MAX(process->peak, process->live + this_thread.shared->highest);
    queue_push(record);
}

/* Returns whether there was more than fitted. */
static bool report_code_within(size_t room)
{
    struct heap_record *record = queue_reserve(HEAP_CODE, room);
    if (!record)
        return false;
    size_t size = 0;
    long fd = system_open("/proc/thread-self/maps", O_RDONLY);
    for (long part = fd >= 0; part > 0; size += (size_t)MAX(part, 0))
        part = system_call(read, fd, (long)(record + 1) + (long)size, (long)(room - size));
    if (fd >= 0)
        system_call(close, fd);
    record->payload_size = (uint32_t)size;
    push(record, NULL, 0, 0);
    return size == room;
}

__attribute__((always_inline)) static inline void
read_registers(uint64_t (*out)[HEAP_REGISTER_COUNT])
{
#if defined(__x86_64__)
    __asm__ volatile(
        "movq %%rbx, 0(%1); movq %%rbp, 8(%1); movq %%rsp, 16(%1)\n"
        "0: leaq 0b(%%rip), %%rax; movq %%rax, 24(%1)\n"
        "movq %%r12, 32(%1); movq %%r13, 40(%1); movq %%r14, 48(%1); movq %%r15, 56(%1)"
        : "=m"(*out)
        : "D"(out)
        : "rax");
#else
    __asm__ volatile("stp x19, x20, [%1, 0]\n stp x21, x22, [%1, 16]\n stp x23, x24, [%1, 32]\n"
                     "stp x25, x26, [%1, 48]\n stp x27, x28, [%1, 64]\n stp x29, x30, [%1, 80]\n"
                     "mov x16, sp\n 0: adr x17, 0b\n stp x16, x17, [%1, 96]"
                     : "=m"(*out)
                     : "r"(out)
                     : "x16", "x17");
#endif
}

bool report_allocation(enum heap_record_kind kind, const void *block, size_t size, uint64_t chance)
{
    if (library.shared->is_closed) {
        rates_update();
        return false;
    }
    if (library.shared->wants_code && !atomic_exchange(&library.process->has_reported_code, true) &&
        report_code_within(FIRST_CODE_TEXT))
        report_code_within(HEAP_LARGEST_PAYLOAD);
    uint64_t registers[HEAP_REGISTER_COUNT];
    read_registers(&registers);
    uintptr_t sp = registers[HEAP_STACK_POINTER];
    size_t own_size = own_stack_size(sp);
    struct heap_record *record =
        queue_reserve(kind, HEAP_REGISTER_BYTES + (own_size ?: FOREIGN_STACK_COPY));
    rates_note_sample(own_size ?: FOREIGN_STACK_COPY);
    if (!record)
        return false;
    copy_own_stack(record + 1, (uintptr_t)registers, HEAP_REGISTER_BYTES);
    char *stack = (char *)(record + 1) + HEAP_REGISTER_BYTES;
    size_t copied = own_size ? copy_own_stack(stack, sp, own_size) : copy_foreign_stack(stack, sp);
    record->payload_size = (uint32_t)(HEAP_REGISTER_BYTES + copied);
    push(record, block, size, chance);
    return true;
}

void report_release(enum heap_record_kind kind, const void *block, size_t size)
{
    struct heap_record *record = library.shared->is_closed ? NULL : queue_reserve(kind, 0);
    if (record)
        push(record, block, size, 0);
}
