/* Gives a stop the kernel's frames. A thread stops only on its way out of the kernel, so a tracer
 * never sees them, but the kernel's own samples do. Such a sample fits a stop when the thread had
 * the same pc, stack pointer and bytes on its stack. Each is used once, so the kernel gets no more
 * weight than it was seen to have. */
#ifndef FLAME_PTRACE_KERNEL_CHAINS_H
#define FLAME_PTRACE_KERNEL_CHAINS_H

#include "base/array.h"
#include "sample/event.h"

enum { MOST_KERNEL_CHAINS = 32 };

struct user_state {
    uint64_t pc, sp, stack_hash;
};

struct kernel_chain {
    struct user_state user;
    enum event_kind kind;
    bool is_unused;
    uint64_t time, length; /* a wait's length is 0 until it ends */
    ARRAY(uint64_t) addresses;
};

/* The latest of one thread. Zeroed, it is empty. */
struct kernel_chains {
    struct kernel_chain items[MOST_KERNEL_CHAINS];
    size_t next;
};

void kernel_chains_deinit(struct kernel_chains *chains);

/* `event` is a sample that the kernel took, or the end of a wait. */
void kernel_chains_remember(struct kernel_chains *chains, const struct event *event);
/* `event` is the sample of a stop. It may be delivered in parts, with other kernel frames each. */
void kernel_chains_deliver(struct kernel_chains *chains, const struct event *event,
                           const struct event_sink *sink);

#endif
