#include "ptrace/tracee.h"

#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"

/* A thread skips a look for each such time that we took over its last sample. */
#define AFFORDABLE_CAPTURE (150 * MICROSECOND)
/* More CPU time than waking up and going back to sleep takes. */
#define BRIEF_RUN (500 * MICROSECOND)

static struct event event_of(const struct tracee *tracee, enum event_kind kind, uint64_t time)
{
    return (struct event){kind, (uint32_t)tracee->process->pid, (uint32_t)tracee->view.tid, time};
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
        queue_plain(tracees, tracee, EVENT_RESUME, ledger_end_sleep(&tracee->ledger, clocks, now));
    tracee->is_waiting = tracee->is_going_back_to_bed = false;
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid)
{
    struct tracee model = {.view = thread_view_of(tid)};
    if (!thread_view_status(&model.view, &model.status) ||
        !thread_view_clocks(&model.view, &model.seen)) {
        thread_view_close(&model.view);
        return NULL;
    }
    model.ledger = ledger_open(&tracees->tariff, &model.seen, clock_now());
    model.seen.arrivals--; /* as if it had just run, so that the first look does not pass it by */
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
    return tracee;
}

static void destroy(struct tracees *tracees, struct tracee *tracee,
                    const struct thread_clocks *clocks)
{
    uint64_t now = clock_now();
    end_wait(tracees, tracee, clocks, now);
    if (!tracee->is_dormant)
        ledger_close(&tracee->ledger, &tracees->tariff, clocks);
    if (tracee->is_introduced)
        queue_plain(tracees, tracee, EVENT_EXIT, now);
    struct traced_process *process = tracee->process;
    if (!--process->thread_count) {
        if (id_map_get(&tracees->processes, (uint64_t)process->pid) == process)
            id_map_remove(&tracees->processes, (uint64_t)process->pid);
        free(process->memory.maps.items);
        free(process);
    }
    id_map_remove(&tracees->threads, (uint64_t)tracee->view.tid);
    thread_view_close(&tracee->view);
    free(tracee);
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
    struct thread_clocks clocks = tracee->seen;
    thread_view_clocks(&tracee->view, &clocks);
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
    return clocks->cpu != tracee->seen.cpu || clocks->arrivals != tracee->seen.arrivals;
}

static bool has_only_woken(const struct tracee *tracee, const struct thread_clocks *clocks)
{
    return clocks->arrivals - tracee->seen.arrivals <= 1 &&
           clocks->cpu - tracee->seen.cpu < BRIEF_RUN;
}

static void interrupt(struct tracee *tracee, enum wanted_stack wanted)
{
    if (!ptrace(PTRACE_INTERRUPT, tracee->view.tid, 0L, 0L))
        tracee->wanted = wanted;
}

void tracee_look(struct tracees *tracees, struct tracee *tracee, uint64_t now)
{
    if (tracee->looks_to_skip) {
        tracee->looks_to_skip--;
        return;
    }
    struct thread_clocks clocks;
    struct thread_status status;
    if (tracee->is_dormant || tracee->wanted || !thread_view_clocks(&tracee->view, &clocks) ||
        !has_run(tracee, &clocks) || !thread_view_status(&tracee->view, &status))
        return;
    uint64_t former_sp = tracee->site.sp;
    bool is_asleep = !status.is_runnable && thread_view_sleep_site(&tracee->view, &tracee->site);
    bool sleeps_on = is_asleep && tracee->is_going_back_to_bed && tracee->site.sp == former_sp &&
                     has_only_woken(tracee, &clocks);
    tracee->may_be_waking = status.preemptions == tracee->status.preemptions;
    tracee->is_renamed |= strcmp(status.name, tracee->status.name) != 0;
    tracee->status = status;
    tracee->seen = clocks;
    tracee->is_going_back_to_bed = false;
    tracee->asleep_since = is_asleep ? now : 0;
    if (sleeps_on)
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
    bool is_there = tracee->asleep_since && registers->sp == tracee->site.sp &&
                    registers->pc == tracee->site.pc && tracee->site.call.number >= 0 &&
                    thread_view_clocks(&tracee->view, &clocks) && has_only_woken(tracee, &clocks);
    return is_there ? &tracee->site.call : NULL;
}

static void introduce(struct tracees *tracees, struct tracee *tracee, uint64_t time)
{
    struct traced_process *process = tracee->process;
    struct event event = event_of(tracee, EVENT_EXEC, time);
    if (process->is_introduced && !tracee->is_introduced) {
        event.kind = EVENT_FORK;
        event.parent.pid = event.parent.tid = event.pid;
        event_queue_push(tracees->queue, &event);
    }
    if (!tracee->is_introduced || tracee->is_renamed) {
        event.kind = process->is_introduced ? EVENT_NAME : EVENT_EXEC;
        event.name = tracee->status.name;
        event_queue_push(tracees->queue, &event);
    }
    process->is_introduced = tracee->is_introduced = true;
    tracee->is_renamed = false;
    capture_mappings(&process->memory, &tracee->view, &event, tracees->queue);
}

static struct event capture(struct tracees *tracees, struct tracee *tracee,
                            const struct ptrace_registers *registers, uint64_t now)
{
    introduce(tracees, tracee, now);
    uint64_t stack_top = tracee->view.tid == tracee->process->pid
                             ? tracee->process->memory.summary.stack_top
                             : tracee->stack_top;
    struct event event = event_of(tracee, EVENT_WAIT, now);
    event.sample =
        capture_sample(&tracees->capture, tracees->options, &tracee->view, registers, stack_top);
    event.sample.count = 1;
    return event;
}

static void take_running_stack(struct tracees *tracees, struct tracee *tracee,
                               const struct ptrace_registers *registers, uint64_t now)
{
    uint32_t count = ledger_take_periods(&tracee->ledger, &tracees->tariff, &tracee->seen);
    struct span delay = {0};
    if (tracees->options->off_cpu)
        delay = ledger_take_delay(&tracee->ledger, &tracees->tariff, &tracee->seen, now);
    if (!count && delay.start == delay.end)
        return;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct event event = capture(tracees, tracee, registers, now);
    if (delay.start != delay.end) {
        event.time = delay.start;
        event_queue_push(tracees->queue, &event);
        queue_plain(tracees, tracee, EVENT_RESUME, delay.end);
    }
    event.kind = EVENT_SAMPLE;
    event.time = now;
    event.sample.count = count;
    event.sample.period = count * (uint64_t)tracees->tariff.period;
    if (count)
        event_queue_push(tracees->queue, &event);
    tracee->looks_to_skip =
        (unsigned)((clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) / AFFORDABLE_CAPTURE);
}

static void take_sleeping_stack(struct tracees *tracees, struct tracee *tracee,
                                const struct ptrace_registers *registers, uint64_t now)
{
    struct event event = capture(tracees, tracee, registers, now);
    event.time = ledger_begin_sleep(&tracee->ledger, &tracee->seen, now);
    event_queue_push(tracees->queue, &event);
    tracee->is_waiting = tracee->is_going_back_to_bed = true;
}

void tracee_take_stack(struct tracees *tracees, struct tracee *tracee,
                       const struct ptrace_registers *registers)
{
    enum wanted_stack wanted = tracee->wanted;
    tracee->wanted = WANT_NOTHING;
    tracee->asleep_since = 0;
    struct thread_clocks clocks;
    if ((!wanted && !tracee->is_waiting) || !thread_view_clocks(&tracee->view, &clocks))
        return;
    /* Then it is still where it slept, which is not where it used the CPU. */
    bool was_waking = tracee->may_be_waking && clocks.arrivals != tracee->seen.arrivals;
    bool is_at_site = registers->sp == tracee->site.sp;
    bool sleeps_on = tracee->is_waiting && is_at_site && has_only_woken(tracee, &clocks);
    tracee->seen = clocks;
    uint64_t now = clock_now();
    if (sleeps_on)
        tracee->is_going_back_to_bed = true;
    else
        end_wait(tracees, tracee, &clocks, now);
    if (wanted == WANT_RUNNING && !was_waking)
        take_running_stack(tracees, tracee, registers, now);
    else if (wanted == WANT_SLEEPING && is_at_site)
        take_sleeping_stack(tracees, tracee, registers, now);
}
