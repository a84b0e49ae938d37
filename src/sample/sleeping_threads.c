#include "sample/sleeping_threads.h"

#include <linux/perf_event.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/remote_memory.h"
#include "sample/host.h"

/* A sleeping stack stays still, so more of it can be copied than of a running one. */
enum { STACK_COPY = 256 << 10 };

/* Uninterruptible, interruptible, stopped or traced. */
static bool is_blocked(const char *status)
{
    AUTO_FREE char *state = procfs_field(status, "State");
    return state && *state && strchr("DSTt", *state);
}

/* /proc/<tid>/syscall ends in the stack pointer and the pc, or says "running". */
static bool parse_registers(const char *text, uint64_t registers[2])
{
    const char *pc = strrchr(text, ' ');
    const char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp)
        return false;
    registers[0] = strtoull(sp, NULL, 16);
    registers[1] = strtoull(pc, NULL, 16);
    return true;
}

static size_t copy_stack(pid_t tid, uint64_t sp, const struct iovec *copy)
{
    ssize_t size = remote_memory_read(tid, sp, copy->iov_base, copy->iov_len);
    return size > 0 ? (size_t)size & ~(size_t)7 : 0;
}

/* False if the thread is blocked and we may not see where. */
static bool sample_thread(const struct sampler_options *options, pid_t tid, uint32_t metric,
                          const struct iovec *copy, const struct event_sink *sink)
{
    struct event event = {EVENT_WAIT, .tid = (uint32_t)tid, .time = clock_now(),
                          .sample = {.metric = metric, .count = 1}};
    AUTO_FREE char *status = procfs_read("/proc/%d/status", tid);
    AUTO_FREE char *pid = procfs_field(status, "Tgid");
    if (!pid || !is_blocked(status))
        return true;
    event.pid = (uint32_t)strtoul(pid, NULL, 10);
    AUTO_FREE char *place = procfs_read("/proc/%d/syscall", tid);
    if (!place) {
        if (!procfs_is_alive(tid))
            return true;
        sink->deliver(sink->context, &event);
        return false;
    }
    uint64_t registers[2];
    if (!parse_registers(place, registers))
        return true;
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_USER, registers[1]};
    event.sample.address = registers[1];
    event.sample.chain = chain;
    event.sample.chain_length = options->no_call_chain ? 0 : LENGTH_OF(chain);
    event.sample.register_abi = REGISTERS_64;
    event.sample.register_mask = HOST_SP_AND_PC_MASK;
    event.sample.registers = registers;
    event.sample.stack = copy->iov_base;
    event.sample.stack_size = options->no_stack_copy ? 0 : copy_stack(tid, registers[0], copy);
    /* If it has run meanwhile the copy may be torn, and the kernel reports its next wait. */
    AUTO_FREE char *place_after = procfs_read("/proc/%d/syscall", tid);
    if (place_after && !strcmp(place, place_after))
        sink->deliver(sink->context, &event);
    return true;
}

void sleeping_threads_sample(const struct sampler_options *options, const pid_list *tids,
                             uint32_t metric, const struct event_sink *sink)
{
    size_t size = options->stack_bytes ?: STACK_COPY;
    AUTO_FREE void *stack = xmalloc(size);
    bool saw_all = true;
    array_for_each (tid, tids)
        saw_all &= sample_thread(options, *tid, metric, &(struct iovec){stack, size}, sink);
    const struct event note = {
        EVENT_NOTE,
        .name = "Threads that were already asleep stand under [unknown] until they wake, because "
                "reading their stacks takes the right to ptrace them; use --root.",
    };
    if (!saw_all)
        sink->deliver(sink->context, &note);
}
