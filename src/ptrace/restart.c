#include "ptrace/restart.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "ptrace/remainder.h"

/* ERESTARTSYS to ERESTART_RESTARTBLOCK, which only a tracer sees. */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

static bool is_restart_code(int64_t result)
{
    return result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE;
}

static void rewind_to(const struct syscall_restart *restart, const struct proc_task *task,
                      const struct system_call *call)
{
    struct ptrace_registers registers = restart->interrupted;
    ptrace_registers_rewind(&registers, call);
    ptrace_registers_write(task->tid, &registers);
}

static void give_result(struct syscall_restart *restart, const struct proc_task *task)
{
    ptrace_registers_set_result(&restart->interrupted, restart->result);
    ptrace_registers_write(task->tid, &restart->interrupted);
    restart->state = RESTART_IDLE;
}

/* False if nothing is left to do. */
static bool find_next_call(const struct syscall_restart *restart, const struct proc_task *task,
                           struct system_call *next)
{
    *next = restart->call;
    /* close() frees the descriptor all the same, and its number may be another's by now. */
    if (restart->result == -EINTR)
        return next->number != SYS_close;
    return restart->result >= 0 &&
           syscall_remainder(task, restart->interrupted.sp, next, (uint64_t)restart->result);
}

bool restart_is_overdue(const struct syscall_restart *restart, uint64_t now)
{
    return restart->state && restart->timeout.socket_result &&
           now >= restart->since + restart->timeout.length;
}

static void make_call(struct syscall_restart *restart, const struct proc_task *task,
                      struct system_call *call)
{
    restart->state = RESTART_REWOUND;
    if (restart_is_overdue(restart, clock_now())) {
        if (restart->result == -EINTR)
            restart->result = restart->timeout.socket_result;
        give_result(restart, task);
        return;
    }
    if (restart->timeout.length != NEVER && !restart->timeout.socket_result)
        syscall_set_deadline(task, restart->interrupted.sp, call,
                             restart->since + restart->timeout.length);
    rewind_to(restart, task, call);
}

void restart_begin(struct syscall_restart *restart, const struct proc_task *task,
                   const struct ptrace_registers *registers, const struct system_call *asleep_in,
                   uint64_t since)
{
    if (restart->state != RESTART_IDLE || registers->is_32_bit ||
        !ptrace_registers_ending_call(registers, asleep_in, &restart->call))
        return;
    restart->interrupted = *registers;
    restart->result = ptrace_registers_result(registers);
    /* The kernel would restart io_pgetevents(), but for its whole time. */
    if (is_restart_code(restart->result) && syscall_has_timeout_argument(&restart->call))
        restart->result = -EINTR;
    struct system_call next;
    if (!find_next_call(restart, task, &next))
        return;
    restart->timeout = syscall_timeout(task, &restart->call);
    restart->since = asleep_in ? since : clock_now();
    make_call(restart, task, &next);
}

static bool has_pending_signal(struct proc_task *task)
{
    struct thread_status status;
    return proc_task_status(task, &status) && status.has_pending_signal;
}

void restart_step(struct syscall_restart *restart, struct proc_task *task,
                  const struct ptrace_registers *registers, bool was_interrupted)
{
    if (restart->state != RESTART_IN_CALL) {
        /* A call that is made just as it was needs no watching. */
        bool is_changed = restart->result != -EINTR || restart->timeout.length != NEVER;
        restart->state =
            restart->state == RESTART_REWOUND && is_changed ? RESTART_IN_CALL : RESTART_IDLE;
        return;
    }
    int64_t result = ptrace_registers_result(registers);
    bool goes_on = result == -EINTR || is_restart_code(result);
    bool is_first_result = !goes_on && restart->result == -EINTR;
    if (is_first_result)
        restart->result = result;
    else if (result > 0)
        restart->result += result;
    if (result > 0 && restart->timeout.socket_result)
        restart->since = clock_now(); /* a socket's limit is on waiting without progress */
    /* io_uring_enter() gives 0 both when it is done and when it was woken with some completions. */
    goes_on |= result > 0 || (!result && (was_interrupted || has_pending_signal(task)));
    struct system_call next;
    if (goes_on && find_next_call(restart, task, &next))
        make_call(restart, task, &next);
    else
        give_result(restart, task);
}

void restart_cancel(struct syscall_restart *restart, const struct proc_task *task)
{
    if (restart->state == RESTART_REWOUND)
        give_result(restart, task);
}

void restart_finish(struct syscall_restart *restart, const struct proc_task *task)
{
    if (restart->state == RESTART_REWOUND && restart->result == -EINTR) {
        rewind_to(restart, task, &restart->call);
        restart->state = RESTART_IDLE;
    }
    restart_cancel(restart, task);
}
