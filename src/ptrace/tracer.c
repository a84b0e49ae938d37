#include "ptrace/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "base/units.h"
#include "ptrace/refusal.h"
#include "sample/proc_mount.h"
#include "sample/targets.h"

#define LONGEST_TICK (50 * MILLISECOND)
#define DETACH_TIMEOUT (500 * MILLISECOND)
#define DETACH_PAUSE (200 * MICROSECOND)

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    /* With very many threads, polling them all takes at most this share of a CPU. */
    POLLING_PERCENT = 10,
    OUR_TRACEES = WEXITED | __WALL | __WNOTHREAD,
};

static long trace_options(const struct tracer *tracer, bool follows_processes)
{
    long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
    if (tracer->tracees.options->no_inherit)
        return options;
    return options | PTRACE_O_TRACECLONE |
           (follows_processes && !tracer->tracees.is_selective
                ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK
                : 0);
}

static struct tracee *find(const struct tracer *tracer, pid_t tid)
{
    return id_map_get(&tracer->tracees.threads, (uint64_t)tid);
}

static struct refusal seize(struct tracer *tracer, pid_t tid)
{
    if (!ptrace(PTRACE_SEIZE, tid, 0L, trace_options(tracer, true))) {
        tracees_add(&tracer->tracees, tid);
        return (struct refusal){0};
    }
    int code = errno;
    /* It has ended, or came to us from a thread that we had seized already. */
    if (!ptrace_call_is_blocked() && (code == ESRCH || !procfs_is_alive(tid) ||
                                      procfs_status_number(tid, "TracerPid") == gettid()))
        return (struct refusal){0};
    return ptrace_refusal_diagnose(code, tid);
}

/* A target's descendant that we may not trace is left out, with a note. */
static struct error *seize_target(struct tracer *tracer, pid_t tid)
{
    const struct refusal refusal = seize(tracer, tid);
    if (!refusal.kind)
        return NULL;
    if (targets_name_thread(tracer->tracees.options, tid))
        return refusal_error(refusal);
    AUTO_FREE char *text = targets_describe_refused(tid);
    tracees_note(&tracer->tracees, "%s", text);
    return NULL;
}

static struct error *seize_running(struct tracer *tracer)
{
    const struct sampler_options *options = tracer->tracees.options;
    const struct id_map *threads = &tracer->tracees.threads;
    size_t known = SIZE_MAX;
    for (int round = 0; round < MOST_ATTACH_ROUNDS && threads->count != known; round++) {
        known = threads->count;
        AUTO_FREE pid_list tids = {0};
        targets_list_threads(options, &tids);
        array_for_each (tid, &tids)
            if (!find(tracer, *tid))
                TRY(seize_target(tracer, *tid));
    }
    return threads->count ? NULL : targets_ended_error();
}

/* For causes that come from how flame was started and not from the machine. The same job ran
 * without us, so it should not fail with us. */
static struct error *run_unsampled(struct tracer *tracer, const char *reason)
{
    tracees_note(&tracer->tracees, "The command ran without being sampled: %s.", reason);
    tracer->should_detach = true;
    return NULL;
}

static void note_left_out(struct tracer *tracer, const char *reason)
{
    if (!tracer->has_noted_refusal)
        tracees_note(&tracer->tracees,
                     "%s frames are missing from a process that could not be "
                     "traced: %s.",
                     tracer->tracees.interpreter->language, reason);
    tracer->has_noted_refusal = true;
}

/* Seizes what the options cover of a process, and returns whether it found a new thread. */
static bool seize_threads(struct tracer *tracer, pid_t pid)
{
    const struct sampler_options *options = tracer->tracees.options;
    size_t known = tracer->tracees.threads.count;
    AUTO_FREE pid_list tids = {0};
    procfs_list_threads(pid, &tids);
    bool is_named = false;
    array_for_each (tid, &tids)
        is_named |= targets_name_thread(options, *tid);
    array_for_each (tid, &tids) {
        bool is_covered =
            is_named ? targets_name_thread(options, *tid) : !options->no_inherit || *tid == pid;
        const struct refusal refusal =
            is_covered && !find(tracer, *tid) ? seize(tracer, *tid) : (struct refusal){0};
        if (refusal.kind) {
            note_left_out(tracer, refusal.cause);
            return false;
        }
    }
    return tracer->tracees.threads.count != known;
}

struct runtime_search {
    struct tracees *tracees;
    struct interpreted_process *found;
};

static void look_for_runtime(void *context, const struct event *map)
{
    struct runtime_search *search = context;
    search->found = search->found ?: tracees_open_runtime(search->tracees, map);
}

static struct interpreted_process *find_runtime(struct tracees *tracees, pid_t pid)
{
    struct runtime_search search = {tracees};
    target_describe_mappings(pid, pid, 0, &(struct event_sink){look_for_runtime, &search});
    return search.found;
}

static void seize_if_interpreted(struct tracer *tracer, pid_t pid)
{
    struct tracees *tracees = &tracer->tracees;
    struct interpreted_process *runtime = find_runtime(tracees, pid);
    if (!runtime)
        return;
    tracees->interpreter->close(runtime);
    enum conflict conflict = conflict_find(&tracer->programs, pid);
    if (conflict == CONFLICT_LEAK_CHECKER)
        note_left_out(tracer, "it has LeakSanitizer, which fails under a tracer; set "
                              "ASAN_OPTIONS=detect_leaks=0");
    else if (conflict)
        note_left_out(tracer, "it is a debugger, or privileged");
    for (int round = 0; !conflict && round < MOST_ATTACH_ROUNDS && seize_threads(tracer, pid);)
        round++;
}

static void examine_candidates(struct tracer *tracer, uint64_t now)
{
    const struct id_map *processes = &tracer->tracees.processes;
    AUTO_FREE pid_list pids = {0};
    candidates_take_due(&tracer->candidates, now, &pids);
    array_for_each (pid, &pids) {
        if (!id_map_get(processes, (uint64_t)*pid))
            seize_if_interpreted(tracer, *pid);
        struct traced_process *process = id_map_get(processes, (uint64_t)*pid);
        if (!process || process->interpreted)
            continue;
        /* Only now can it no longer exec unseen. */
        process->interpreted = find_runtime(&tracer->tracees, *pid);
        AUTO(proc_task_close) struct proc_task first = proc_task_of(*pid);
        process->memory.summary = proc_task_process_memory(&first);
    }
}

static void examine_targets(struct tracer *tracer)
{
    AUTO_FREE pid_list pids = {0};
    targets_list_processes(tracer->tracees.options, &pids);
    array_for_each (pid, &pids)
        candidates_offer(&tracer->candidates, (struct candidate){*pid});
    examine_candidates(tracer, clock_now());
}

#define NO_OWN_PROC                                                                           \
    "/proc is missing or belongs to another pid namespace, and flame may not mount its own; " \
    "mount it first, as 'unshare --mount-proc' does"

struct error *tracer_attach(struct tracer *tracer)
{
    bool has_proc = proc_mount_ensure();
    if (tracer->tracees.is_selective) {
        if (has_proc)
            examine_targets(tracer);
        else
            note_left_out(tracer, NO_OWN_PROC);
        tracer->should_detach = !has_proc;
        return NULL;
    }
    if (sampler_options_attach(tracer->tracees.options))
        return has_proc ? seize_running(tracer) : error_new(NO_OWN_PROC);
    if (!has_proc)
        return run_unsampled(tracer, NO_OWN_PROC);
    const struct refusal refusal = seize(tracer, tracer->command);
    if (refusal.kind == REFUSAL_ALREADY_TRACED)
        return run_unsampled(
            tracer, "a debugger, strace or another flame traces it already, and a process can have "
                    "only one tracer; run flame outside it, or allow perf events");
    if (refusal.kind)
        return refusal_error(refusal);
    struct tracee *command = find(tracer, tracer->command);
    if (!command)
        return error_new("cannot read the command's files in /proc; raise 'ulimit -n'");
    command->is_before_exec = true;
    return NULL;
}

static void note_conflict(struct tracer *tracer, struct tracee *tracee, enum conflict conflict)
{
    if (tracer->has_noted[conflict])
        return;
    tracer->has_noted[conflict] = true;
    AUTO_FREE char *text = conflict_describe(conflict, tracee->status.name);
    tracees_note(&tracer->tracees, "%s", text);
}

static void handle_exec(struct tracer *tracer, pid_t pid)
{
    /* Where the exec changed the thread's id, the kernel takes no request until we collect this. */
    waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WSTOPPED | __WALL | __WNOTHREAD | WNOHANG);
    unsigned long former_tid = (unsigned long)pid;
    ptrace(PTRACE_GETEVENTMSG, pid, 0L, &former_tid);
    struct tracee *tracee = tracees_exec(&tracer->tracees, pid, (pid_t)former_tid);
    enum conflict conflict = tracee ? conflict_find(&tracer->programs, pid) : CONFLICT_NONE;
    if (conflict == CONFLICT_PRIVILEGE && !conflict_repeat_exec(&tracee->task))
        conflict = CONFLICT_PRIVILEGE_LOST;
    bool is_selective = tracer->tracees.is_selective;
    if (is_selective ? conflict == CONFLICT_PRIVILEGE_LOST : conflict != CONFLICT_NONE)
        note_conflict(tracer, tracee, conflict);
    if (is_selective || (conflict && conflict != CONFLICT_DEBUGGER)) {
        if (tracee)
            tracees_remove(&tracer->tracees, tracee);
        ptrace(PTRACE_DETACH, pid, 0L, 0L);
        /* The offer for its new program may have come while it was still traced. */
        if (is_selective)
            candidates_offer(&tracer->candidates, (struct candidate){pid});
        return;
    }
    ptrace(PTRACE_SETOPTIONS, pid, 0L, trace_options(tracer, conflict != CONFLICT_DEBUGGER));
    ptrace(PTRACE_CONT, pid, 0L, 0L);
}

/* The kernel would have dropped such a signal when it was sent, had the thread not been traced.
 * SIGPIPE does not count: it comes from a write that ended by itself, and would again. */
static bool ignores(struct tracee *tracee, int signal)
{
    struct thread_status status;
    uint64_t bit = UINT64_C(1) << (signal - 1);
    bool by_default =
        signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
    return signal != SIGPIPE && proc_task_status(&tracee->task, &status) &&
           !(status.caught_signals & bit) && (by_default || (status.ignored_signals & bit));
}

/* Why a thread has stopped. */
struct stop {
    int event;            /* PTRACE_EVENT_*, or 0 */
    int signal;           /* that it is about to get, or 0 */
    bool is_syscall_stop; /* it enters or leaves a system call */
    bool is_group_stop;   /* by job control */
};

static struct stop decode_stop(int status)
{
    int signal = status & 0xff;
    struct stop stop = {.event = status >> 8, .is_syscall_stop = signal == SYSTEM_CALL_STOP};
    stop.signal = stop.event || stop.is_syscall_stop ? 0 : signal;
    stop.is_group_stop = stop.event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    return stop;
}

static void hide_stop(struct tracee *tracee, struct stop stop,
                      const struct ptrace_registers *registers)
{
    if (stop.is_syscall_stop)
        restart_step(&tracee->restart, &tracee->task, registers, tracee->wanted);
    else if (stop.is_group_stop || (stop.signal && !ignores(tracee, stop.signal)))
        restart_cancel(&tracee->restart, &tracee->task);
    else if (stop.signal || stop.event == PTRACE_EVENT_STOP)
        restart_begin(&tracee->restart, &tracee->task, registers,
                      tracee_woken_from(tracee, registers), tracee->asleep_since);
}

static void handle_stop(struct tracer *tracer, pid_t tid, struct stop stop)
{
    /* A new thread's first stop makes it known, whether or not its parent's has been seen. */
    struct tracee *tracee = find(tracer, tid);
    bool is_new = !tracee;
    tracee = tracee ?: tracees_add(&tracer->tracees, tid);
    struct ptrace_registers registers;
    if (tracee && ptrace_registers_read(tid, &registers)) {
        if (is_new)
            tracee->stack_top = registers.sp;
        else
            hide_stop(tracee, stop, &registers);
        if (tracer->should_detach)
            restart_finish(&tracee->restart, &tracee->task);
        tracee_take_stack(&tracer->tracees, tracee, &registers);
    }
    if (stop.is_group_stop)
        ptrace(PTRACE_LISTEN, tid, 0L, 0L);
    else
        ptrace(tracee && tracee->restart.state ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0L,
               (long)stop.signal);
}

static void handle_change(struct tracer *tracer, siginfo_t *change)
{
    pid_t tid = change->si_pid;
    if (change->si_code == CLD_TRAPPED) {
        struct stop stop = decode_stop(change->si_status);
        if (stop.event == PTRACE_EVENT_EXEC)
            handle_exec(tracer, tid);
        else
            handle_stop(tracer, tid, stop);
        event_queue_wake_reader(tracer->tracees.queue, false);
        return;
    }
    struct tracee *tracee = find(tracer, tid);
    if (tracee)
        tracees_remove(&tracer->tracees, tracee);
    /* Collecting an exit passes it on to the parent, and the command's parent is this process. */
    if (tid == tracer->command)
        tracer->should_detach = true;
    else
        waitid(P_PID, (id_t)tid, change, OUR_TRACEES | WNOHANG);
}

/* Returns the CPU time that it took. */
static uint64_t poll_all(struct tracees *tracees, uint64_t now)
{
    if (event_queue_is_full(tracees->queue))
        return 0;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < tracees->threads.capacity; i++)
        if (tracees->threads.slots[i].value)
            tracee_poll(tracees, tracees->threads.slots[i].value, now);
    return clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
}

static void set_alarm(uint64_t interval)
{
    const struct timeval time = {.tv_usec = (suseconds_t)(interval / MICROSECOND)};
    setitimer(ITIMER_REAL, &(struct itimerval){time, time}, NULL);
}

/* An alarm that comes just before the wait is missed, which costs a poll and no weight. */
void tracer_run(struct tracer *tracer)
{
    uint64_t period = (uint64_t)tracer->tracees.shared_account.period;
    uint64_t tick = MIN(period - period % MICROSECOND, LONGEST_TICK);
    uint64_t next_tick = clock_now() + tick;
    set_alarm(tick);
    while (!tracer->should_detach) {
        siginfo_t change;
        if (!waitid(P_ALL, 0, &change, OUR_TRACEES | WNOWAIT))
            handle_change(tracer, &change);
        else if (errno == ECHILD && tracer->tracees.is_selective)
            pause();
        else if (errno != EINTR)
            return;
        uint64_t now = clock_now();
        if (now < next_tick)
            continue;
        examine_candidates(tracer, now);
        uint64_t rest = poll_all(&tracer->tracees, now) * 100 / POLLING_PERCENT;
        next_tick += ((now + rest - next_tick) / tick + 1) * tick;
    }
}

/* Sees to the threads that we have interrupted or whose call we have changed, and returns whether
 * there were any. Each is asked by its id: the command's exit would be reported for ever. */
static bool finish_threads(struct tracer *tracer)
{
    AUTO_FREE pid_list unfinished = {0};
    const struct id_map *threads = &tracer->tracees.threads;
    for (size_t i = 0; i < threads->capacity; i++) {
        const struct tracee *tracee = threads->slots[i].value;
        if (tracee && tracee->restart.state)
            ptrace(PTRACE_INTERRUPT, tracee->task.tid, 0L, 0L);
        if (tracee && (tracee->restart.state || tracee->wanted))
            array_push(&unfinished, tracee->task.tid);
    }
    array_for_each (tid, &unfinished) {
        siginfo_t change = {0};
        if (!waitid(P_PID, (id_t)*tid, &change, OUR_TRACEES | WNOWAIT | WNOHANG) && change.si_pid)
            handle_change(tracer, &change);
    }
    return unfinished.count;
}

void tracer_detach(struct tracer *tracer)
{
    set_alarm(0);
    tracer->should_detach = true;
    uint64_t deadline = clock_now() + DETACH_TIMEOUT;
    while (finish_threads(tracer) && clock_now() < deadline)
        usleep(DETACH_PAUSE / MICROSECOND);
    tracees_clear(&tracer->tracees);
    if (tracer->tracees.unread_stacks)
        tracees_note(&tracer->tracees,
                     "%s frames are missing from %s samples, where the interpreter's memory was "
                     "damaged or not laid out as in a standard build.",
                     tracer->tracees.interpreter->language,
                     format_count(tracer->tracees.unread_stacks).text);
    table_deinit(&tracer->programs);
}
