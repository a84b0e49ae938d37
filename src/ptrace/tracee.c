#include "ptrace/tracee.h"

#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"

/* A thread skips a poll for each such time that its samples take us. */
#define AFFORDABLE_CAPTURE (150 * MICROSECOND)
/* More CPU time than waking up and going back to sleep takes. */
#define BRIEF_RUN (500 * MICROSECOND)
/* A thread that only runs native code, such as a library's worker, is stopped this seldom. */
#define NATIVE_THREAD_PAUSE (100 * MILLISECOND)

/* From the start of a poll back to when we took the CPU from a thread, at most. */
#define OWN_PREEMPTION (30 * MICROSECOND)

enum { WARY_STOPS = 64, MOST_POSTPONED_PERIODS = 8 };
enum { STACKS_OF_A_NATIVE_THREAD = 8, MOST_FAILED_READS = 3 };

static struct event event_of(const struct tracee *tracee, enum event_kind kind, uint64_t time)
{
    return (struct event){kind, (uint32_t)tracee->process->pid, (uint32_t)tracee->task.tid, time};
}

static void queue_plain(struct tracees *tracees, const struct tracee *tracee, enum event_kind kind,
                        uint64_t time)
{
    const struct event event = event_of(tracee, kind, time);
    event_queue_push(tracees->queue, &event);
}

static void end_wait(struct tracees *tracees, struct tracee *tracee,
                     const struct thread_clocks *clocks, uint64_t now)
{
    if (tracee->is_waiting)
        queue_plain(tracees, tracee, EVENT_RESUME,
                    account_end_sleep(&tracee->account, clocks, now));
    tracee->is_waiting = tracee->is_restarting_sleep = false;
}

void tracees_note(struct tracees *tracees, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    event_queue_push(tracees->queue,
                     &(struct event){EVENT_NOTE, .time = clock_now(), .name = text});
}

struct interpreted_process *tracees_open_runtime(struct tracees *tracees, const struct event *map)
{
    const char *problem = NULL;
    struct interpreted_process *process =
        tracees->interpreter->open(tracees->interpreter, (pid_t)map->tid, &map->map, &problem);
    if (problem && !tracees->has_noted_runtime)
        tracees_note(tracees, "%s", problem);
    tracees->has_noted_runtime |= problem != NULL;
    return process;
}

static void begin_sampling(struct tracees *tracees, struct tracee *tracee, uint64_t now)
{
    tracee->account = account_open(&tracees->shared_account, &tracee->seen, now);
    /* As if it had just run, so that the next poll does not pass it by. */
    tracee->seen.timeslices--;
    tracee->left_until = 0;
    if (!tracees->is_selective)
        return;
    queue_plain(tracees, tracee, EVENT_FORK, now);
    tracee->is_synthesized = true;
}

static void end_sampling(struct tracees *tracees, struct tracee *tracee,
                         const struct thread_clocks *clocks)
{
    uint64_t now = clock_now();
    end_wait(tracees, tracee, clocks, now);
    if (!tracee->is_before_exec)
        account_close(&tracee->account, &tracees->shared_account, clocks);
    if (tracee->is_synthesized)
        queue_plain(tracees, tracee, EVENT_EXIT, now);
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid)
{
    struct tracee model = {.task = proc_task_of(tid)};
    if (!proc_task_status(&model.task, &model.status) ||
        !proc_task_clocks(&model.task, &model.seen)) {
        proc_task_close(&model.task);
        return NULL;
    }
    model.process = id_map_get(&tracees->processes, (uint64_t)model.status.pid);
    if (!model.process) {
        model.process = xmalloc(sizeof *model.process);
        *model.process = (struct traced_process){model.status.pid};
        id_map_put(&tracees->processes, (uint64_t)model.status.pid, model.process);
    }
    model.process->thread_count++;
    struct tracee *tracee = xmalloc(sizeof *tracee);
    *tracee = model;
    id_map_put(&tracees->threads, (uint64_t)tid, tracee);
    begin_sampling(tracees, tracee, clock_now());
    return tracee;
}

static void destroy(struct tracees *tracees, struct tracee *tracee,
                    const struct thread_clocks *clocks)
{
    if (!tracee->left_until)
        end_sampling(tracees, tracee, clocks);
    struct traced_process *process = tracee->process;
    if (!--process->thread_count) {
        if (id_map_get(&tracees->processes, (uint64_t)process->pid) == process)
            id_map_remove(&tracees->processes, (uint64_t)process->pid);
        if (process->interpreted)
            tracees->interpreter->close(process->interpreted);
        free(process->memory.maps.items);
        free(process);
    }
    id_map_remove(&tracees->threads, (uint64_t)tracee->task.tid);
    proc_task_close(&tracee->task);
    free(tracee);
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
    struct thread_clocks clocks = tracee->seen;
    proc_task_clocks(&tracee->task, &clocks);
    destroy(tracees, tracee, &clocks);
}

void tracees_clear(struct tracees *tracees)
{
    AUTO_ARRAY(struct tracee *) all = {0};
    for (size_t i = 0; i < tracees->threads.capacity; i++)
        if (tracees->threads.slots[i].value)
            array_push(&all, tracees->threads.slots[i].value);
    array_for_each (tracee, &all)
        tracees_remove(tracees, *tracee);
    id_map_deinit(&tracees->threads);
    id_map_deinit(&tracees->processes);
}

struct tracee *tracees_exec(struct tracees *tracees, pid_t pid, pid_t former_tid)
{
    /* Where another thread made the call, the first has vanished and its files show that other. */
    struct tracee *first = id_map_get(&tracees->threads, (uint64_t)pid);
    struct tracee *caller = id_map_get(&tracees->threads, (uint64_t)former_tid);
    if (first && first != caller)
        destroy(tracees, first, &first->seen);
    if (caller)
        tracees_remove(tracees, caller);
    id_map_remove(&tracees->processes, (uint64_t)pid);
    return tracees_add(tracees, pid);
}

static bool has_run(const struct tracee *tracee, const struct thread_clocks *clocks)
{
    return clocks->cpu != tracee->seen.cpu || clocks->timeslices != tracee->seen.timeslices;
}

static bool has_only_woken(const struct tracee *tracee, const struct thread_clocks *clocks)
{
    return clocks->timeslices - tracee->seen.timeslices <= 1 &&
           clocks->cpu - tracee->seen.cpu < BRIEF_RUN;
}

static void interrupt(struct tracee *tracee, enum wanted_stack wanted)
{
    if (!ptrace(PTRACE_INTERRUPT, tracee->task.tid, 0L, 0L))
        tracee->wanted = wanted;
}

void tracee_poll(struct tracees *tracees, struct tracee *tracee, uint64_t now)
{
    if (restart_is_overdue(&tracee->restart, now))
        ptrace(PTRACE_INTERRUPT, tracee->task.tid, 0L, 0L);
    if (tracee->ticks_to_skip) {
        tracee->ticks_to_skip--;
        return;
    }
    if (now < tracee->left_until)
        return;
    if (tracee->left_until && proc_task_clocks(&tracee->task, &tracee->seen))
        begin_sampling(tracees, tracee, now);
    struct thread_clocks clocks;
    struct thread_status status;
    if (tracee->is_before_exec || tracee->wanted || !proc_task_clocks(&tracee->task, &clocks) ||
        !has_run(tracee, &clocks) || !proc_task_status(&tracee->task, &status))
        return;
    uint64_t former_sp = tracee->blocked_at.sp;
    bool is_asleep =
        !status.is_runnable && proc_task_blocked_at(&tracee->task, &tracee->blocked_at);
    bool is_same_sleep = is_asleep && tracee->is_restarting_sleep &&
                         tracee->blocked_at.sp == former_sp && has_only_woken(tracee, &clocks);
    tracee->may_be_waking = status.preemptions == tracee->status.preemptions;
    tracee->is_renamed |= strcmp(status.name, tracee->status.name) != 0;
    tracee->status = status;
    tracee->seen = clocks;
    tracee->polled_at = now;
    tracee->is_restarting_sleep = false;
    tracee->asleep_since = is_asleep ? now : 0;
    if (is_same_sleep)
        return;
    end_wait(tracees, tracee, &clocks, now);
    if (status.is_runnable)
        interrupt(tracee, WANT_RUNNING);
    else if (is_asleep && tracees->options->off_cpu)
        interrupt(tracee, WANT_SLEEPING);
}

const struct system_call *tracee_woken_from(struct tracee *tracee,
                                            const struct ptrace_registers *registers)
{
    struct thread_clocks clocks;
    bool is_there = tracee->asleep_since && registers->sp == tracee->blocked_at.sp &&
                    registers->pc == tracee->blocked_at.pc && tracee->blocked_at.call.number >= 0 &&
                    proc_task_clocks(&tracee->task, &clocks) && has_only_woken(tracee, &clocks);
    return is_there ? &tracee->blocked_at.call : NULL;
}

struct mapping_context {
    struct tracees *tracees;
    struct traced_process *process;
};

static void add_mapping(void *opaque, const struct event *event)
{
    const struct mapping_context *context = opaque;
    event_queue_push(context->tracees->queue, event);
    if (context->tracees->interpreter && !context->process->interpreted)
        context->process->interpreted = tracees_open_runtime(context->tracees, event);
}

static void synthesize_task(struct tracees *tracees, struct tracee *tracee, uint64_t time)
{
    struct traced_process *process = tracee->process;
    struct event event = event_of(tracee, EVENT_EXEC, time);
    if (process->is_synthesized && !tracee->is_synthesized) {
        event.kind = EVENT_FORK;
        event.parent.pid = event.parent.tid = event.pid;
        event_queue_push(tracees->queue, &event);
    }
    if (!tracee->is_synthesized || tracee->is_renamed) {
        event.kind = process->is_synthesized ? EVENT_NAME : EVENT_EXEC;
        event.name = tracee->status.name;
        event_queue_push(tracees->queue, &event);
    }
    process->is_synthesized = tracee->is_synthesized = true;
    tracee->is_renamed = false;
    capture_mappings(
        &process->memory, &tracee->task, &event,
        &(struct event_sink){add_mapping, &(struct mapping_context){tracees, process}});
}

static void add_interpreted_frames(struct tracees *tracees, struct tracee *tracee,
                                   const struct ptrace_registers *registers, struct sample *sample)
{
    if (!tracee->process->interpreted)
        return;
    pid_t tid = tracee->task.tid;
    const struct stopped_thread thread = {tid, ptrace_registers_thread_pointer(tid, registers),
                                          registers->sp};
    struct interpreted_stack stack;
    enum frames_outcome outcome =
        tracees->interpreter->read(tracee->process->interpreted, &thread, &stack);
    /* A thread that was killed meanwhile has no memory to read. */
    bool has_failed = outcome == FRAMES_INCONSISTENT && procfs_is_alive(tid);
    tracee->failed_reads = has_failed ? tracee->failed_reads + 1 : 0;
    tracee->has_been_interpreted |= outcome != FRAMES_NONE;
    sample->interpreted_frames = stack.frames;
    sample->interpreted_frame_count = stack.count;
}

static struct event stack_event(struct tracees *tracees, struct tracee *tracee,
                                const struct ptrace_registers *registers, uint64_t now)
{
    if (!tracees->is_selective)
        synthesize_task(tracees, tracee, now);
    uint64_t stack_top = tracee->task.tid == tracee->process->pid
                             ? tracee->process->memory.summary.stack_top
                             : tracee->stack_top;
    struct event event = event_of(tracee, EVENT_WAIT, now);
    event.sample =
        capture_sample(&tracees->capture, tracees->options, &tracee->task, registers, stack_top);
    event.sample.metric = tracees->off_cpu_metric;
    event.sample.count = 1;
    add_interpreted_frames(tracees, tracee, registers, &event.sample);
    return event;
}

/* A process's first thread is kept: it is the one that is likely to start the interpreter later. */
static void leave_if_native(struct tracees *tracees, struct tracee *tracee, uint64_t now)
{
    if (!tracees->is_selective || tracee->has_been_interpreted ||
        tracee->task.tid == tracee->process->pid ||
        ++tracee->native_stacks < STACKS_OF_A_NATIVE_THREAD)
        return;
    end_sampling(tracees, tracee, &tracee->seen);
    tracee->left_until = now + NATIVE_THREAD_PAUSE;
}

/* On a busy machine a thread is mostly found where it lost its CPU. For a timer that is anywhere,
 * but a call that wakes another thread loses it far more often than it takes time. Where that
 * happens, the weight is kept for a poll that finds the thread on a CPU. */
static bool should_postpone(const struct tracees *tracees, struct tracee *tracee,
                            const struct ptrace_registers *registers,
                            const struct thread_clocks *clocks, uint64_t now)
{
    bool was_queued =
        clocks->run_delay - tracee->seen.run_delay > now - tracee->polled_at + OWN_PREEMPTION &&
        clocks->cpu - tracee->seen.cpu < BRIEF_RUN;
    /* A brief thread would end before that poll came. */
    bool has_lasted = clocks->cpu - tracee->account.cpu_at_start >
                      MOST_POSTPONED_PERIODS * (uint64_t)tracees->shared_account.period;
    if (was_queued && has_lasted && ptrace_registers_follow_call(tracee->task.tid, registers))
        tracee->wary_stops = WARY_STOPS;
    if (!tracee->wary_stops)
        return false;
    tracee->wary_stops--;
    return was_queued && account_pending_periods(&tracee->account, &tracees->shared_account,
                                                 clocks) < MOST_POSTPONED_PERIODS;
}

static void take_running_stack(struct tracees *tracees, struct tracee *tracee,
                               const struct ptrace_registers *registers, bool postpones,
                               uint64_t now)
{
    const struct thread_account account_before = tracee->account;
    uint32_t count =
        postpones ? 0
                  : account_take_periods(&tracee->account, &tracees->shared_account, &tracee->seen);
    struct time_range delay = {0};
    if (tracees->options->off_cpu)
        delay = account_take_delay(&tracee->account, &tracees->shared_account, &tracee->seen, now);
    if (!count && delay.start == delay.end)
        return;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct event event = stack_event(tracees, tracee, registers, now);
    /* It was stopped in the middle of a call or a return. The next stop gets this one's weight. */
    if (tracee->failed_reads && tracee->failed_reads < MOST_FAILED_READS) {
        tracee->account = account_before;
        return;
    }
    tracees->unread_stacks += tracee->failed_reads ? count : 0;
    if (delay.start != delay.end) {
        event.time = delay.start;
        event_queue_push(tracees->queue, &event);
        queue_plain(tracees, tracee, EVENT_RESUME, delay.end);
    }
    event.kind = EVENT_SAMPLE;
    event.time = now;
    event.sample.metric = tracees->cpu_metric;
    event.sample.count = count;
    event.sample.period = count * (uint64_t)tracees->shared_account.period;
    if (count)
        event_queue_push(tracees->queue, &event);
    /* One slow sample, as when a source file is first read, says nothing of the next. */
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    tracee->ticks_to_skip = (unsigned)(MIN(cost, tracee->last_capture_cost) / AFFORDABLE_CAPTURE);
    tracee->last_capture_cost = cost;
    leave_if_native(tracees, tracee, now);
}

static void take_sleeping_stack(struct tracees *tracees, struct tracee *tracee,
                                const struct ptrace_registers *registers, uint64_t now)
{
    struct event event = stack_event(tracees, tracee, registers, now);
    tracees->unread_stacks += tracee->failed_reads != 0;
    event.time = account_begin_sleep(&tracee->account, &tracee->seen, now);
    event_queue_push(tracees->queue, &event);
    tracee->is_waiting = tracee->is_restarting_sleep = true;
}

void tracee_take_stack(struct tracees *tracees, struct tracee *tracee,
                       const struct ptrace_registers *registers)
{
    enum wanted_stack wanted = tracee->wanted;
    tracee->wanted = WANT_NOTHING;
    tracee->asleep_since = 0;
    struct thread_clocks clocks;
    if ((!wanted && !tracee->is_waiting) || !proc_task_clocks(&tracee->task, &clocks))
        return;
    /* Then it is still where it slept, which is not where it used the CPU. */
    bool was_waking = tracee->may_be_waking && clocks.timeslices != tracee->seen.timeslices;
    bool is_where_it_blocked = registers->sp == tracee->blocked_at.sp;
    bool is_same_sleep =
        tracee->is_waiting && is_where_it_blocked && has_only_woken(tracee, &clocks);
    uint64_t now = clock_now();
    bool postpones =
        wanted == WANT_RUNNING && should_postpone(tracees, tracee, registers, &clocks, now);
    tracee->seen = clocks;
    if (is_same_sleep)
        tracee->is_restarting_sleep = true;
    else
        end_wait(tracees, tracee, &clocks, now);
    if (wanted == WANT_RUNNING && !was_waking)
        take_running_stack(tracees, tracee, registers, postpones, now);
    else if (wanted == WANT_SLEEPING && is_where_it_blocked)
        take_sleeping_stack(tracees, tracee, registers, now);
}
