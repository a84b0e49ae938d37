#include "record/task_snapshot.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/id_map.h"

enum {
    LARGEST_TASK_FILE = 8 << 10,
    MOST_THREADS_READ_WHOLE = 64,
    THREADS_READ_IN_PART = 16, /* of those that were busy, and again of the others */
    STAT_PARENT = 4,           /* fields of /proc/<pid>/stat, as proc(5) counts them */
    STAT_FLAGS = 9,
    STAT_CHILD_FAULTS = 11,
    STAT_CHILD_USER_TIME = 16,
    STAT_CHILD_SYSTEM_TIME = 17,
    TASK_HAS_NOT_EXECED = 0x40, /* PF_FORKNOEXEC */
};

struct walk {
    const struct task_snapshot_scope *scope;
    const struct task_snapshot *before;
    bool is_second; /* it asks whether any thread has run since `before`, a moment ago */
    struct task_snapshot snapshot;
    pid_list queue;
    struct id_map met;
    bool has_changed;
    char text[LARGEST_TASK_FILE];
};

/* Both kinds of entry begin with their id. */
static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static void *find(pid_t id, void *items, size_t count, size_t size)
{
    return count ? bsearch(&id, items, count, size, compare_ids) : NULL;
}

struct thread_snapshot *task_snapshot_find_thread(const struct task_snapshot *snapshot, pid_t tid)
{
    return find(tid, snapshot->threads.items, snapshot->threads.count,
                sizeof(struct thread_snapshot));
}

const struct process_snapshot *task_snapshot_find_process(const struct task_snapshot *snapshot,
                                                          pid_t pid)
{
    return find(pid, snapshot->processes.items, snapshot->processes.count,
                sizeof(struct process_snapshot));
}

void task_snapshot_deinit(struct task_snapshot *snapshot)
{
    free(snapshot->processes.items);
    free(snapshot->threads.items);
}

/* Three system calls, where procfs_read() takes five and allocates. */
static bool read_task_file(char text[LARGEST_TASK_FILE], pid_t pid, pid_t tid, const char *name)
{
    snprintf(text, LARGEST_TASK_FILE, "/proc/%d/task/%d/%s", pid, tid, name);
    AUTO_CLOSE int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, LARGEST_TASK_FILE - 1);
    text[MAX(size, 0)] = '\0';
    return size > 0;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static bool read_clocks(char text[LARGEST_TASK_FILE], pid_t pid, struct thread_snapshot *thread)
{
    if (!read_task_file(text, pid, thread->tid, "schedstat"))
        return false;
    char *rest;
    thread->cpu = strtoull(text, &rest, 10);
    thread->delay = strtoull(rest, NULL, 10);
    return true;
}

struct thread_snapshot task_snapshot_own_thread(pid_t tid)
{
    char text[LARGEST_TASK_FILE];
    struct thread_snapshot thread = {tid};
    read_clocks(text, getpid(), &thread);
    return thread;
}

static void enqueue(struct walk *walk, pid_t pid)
{
    if (!id_map_put(&walk->met, (uint64_t)pid, walk))
        array_push(&walk->queue, pid);
}

static void enqueue_children(struct walk *walk, pid_t pid, pid_t tid)
{
    read_task_file(walk->text, pid, tid, "children");
    char *next = walk->text;
    for (pid_t child; (child = (pid_t)strtol(next, &next, 10)) && *next == ' ';)
        enqueue(walk, child);
}

/* Returns how many threads the process has, or 0 if this one has gone. */
static uint64_t read_thread(struct walk *walk, struct process_snapshot *process, pid_t tid)
{
    static const char state_label[] = "\nState:\t";
    const char *text = walk->text;
    read_task_file(walk->text, process->pid, tid, "status");
    const char *state_line = strstr(text, state_label);
    if (!state_line)
        return 0;
    char state = state_line[strlen(state_label)];
    uint64_t threads = number_after(text, "\nThreads:");
    process->peak_memory = MAX(process->peak_memory, number_after(text, "\nVmHWM:") << 10);
    struct thread_snapshot thread = {
        .tid = tid,
        .is_runnable = state == 'R' || (state == 't' && walk->scope->is_traced),
        .has_exited = state == 'Z',
        .sleeps = number_after(text, "\nvoluntary_ctxt_switches:"),
        .preemptions = number_after(text, "\nnonvoluntary_ctxt_switches:"),
    };
    const struct thread_snapshot *old = task_snapshot_find_thread(walk->before, tid);
    if (old && !old->is_runnable && !thread.is_runnable && old->sleeps == thread.sleeps) {
        thread = *old;
    } else {
        if (!read_clocks(walk->text, process->pid, &thread))
            return 0;
        walk->has_changed = true;
        enqueue_children(walk, process->pid, tid);
    }
    cpu_set_t cpus;
    if (thread.is_runnable && !sched_getaffinity(tid, sizeof cpus, &cpus))
        CPU_OR(&walk->snapshot.cpus, &walk->snapshot.cpus, &cpus);
    process->is_runnable |= thread.is_runnable;
    array_push(&walk->snapshot.threads, thread);
    return threads;
}

static void read_other_threads(struct walk *walk, struct process_snapshot *process)
{
    AUTO_FREE pid_list tids = {0};
    procfs_list_threads(process->pid, &tids);
    process->is_partial = tids.count > MOST_THREADS_READ_WHOLE;
    size_t busy_left = THREADS_READ_IN_PART;
    size_t first = process->is_partial ? process->next_to_read % tids.count : 0;
    for (size_t i = 0; i < tids.count; i++) {
        pid_t tid = tids.items[(first + i) % tids.count];
        if (tid == process->pid)
            continue;
        const struct thread_snapshot *old = task_snapshot_find_thread(walk->before, tid);
        if (process->is_partial && walk->is_second) {
            if (!old)
                continue;
        } else if (process->is_partial && i >= THREADS_READ_IN_PART) {
            if (!old || !old->is_runnable || !busy_left)
                continue;
            busy_left--;
        }
        read_thread(walk, process, tid);
    }
    if (!walk->is_second)
        process->next_to_read = first + THREADS_READ_IN_PART;
}

static void read_process_stat(struct walk *walk, struct process_snapshot *process)
{
    const char *text = walk->text;
    if (!read_task_file(walk->text, process->pid, process->pid, "stat"))
        return;
    int64_t ticks = procfs_stat_field(text, STAT_CHILD_USER_TIME) +
                    procfs_stat_field(text, STAT_CHILD_SYSTEM_TIME);
    process->parent = (pid_t)procfs_stat_field(text, STAT_PARENT);
    process->has_execed = !(procfs_stat_field(text, STAT_FLAGS) & TASK_HAS_NOT_EXECED);
    process->reaped_faults = (uint64_t)procfs_stat_field(text, STAT_CHILD_FAULTS);
    process->reaped_cpu = (uint64_t)ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static void read_process(struct walk *walk, pid_t pid)
{
    const struct process_snapshot *old = task_snapshot_find_process(walk->before, pid);
    struct process_snapshot process = old ? *old : (struct process_snapshot){pid};
    process.is_runnable = process.is_partial = false;
    process.peak_memory = 0;
    clockid_t clock;
    struct timespec cpu;
    if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &cpu))
        return;
    process.cpu = clock_nanoseconds(cpu);
    if (!old || old->cpu != process.cpu)
        read_process_stat(walk, &process);
    uint64_t threads = read_thread(walk, &process, pid);
    if (threads > 1)
        read_other_threads(walk, &process);
    walk->has_changed |= process.is_partial && old && old->cpu != process.cpu;
    walk->snapshot.is_runnable |= process.is_runnable;
    if (threads)
        array_push(&walk->snapshot.processes, process);
}

static struct task_snapshot walk_tree(const struct task_snapshot_scope *scope,
                                      const struct task_snapshot *before, bool is_second,
                                      bool *has_changed)
{
    struct walk walk = {scope, before, is_second, .snapshot.time = clock_now()};
    array_for_each (pid, &scope->excluded)
        id_map_put(&walk.met, (uint64_t)*pid, &walk);
    if (!before->time)
        array_for_each (pid, &scope->roots)
            enqueue(&walk, *pid);
    array_for_each (process, &before->processes)
        enqueue(&walk, process->pid);
    size_t next = 0;
    while (next < walk.queue.count)
        read_process(&walk, walk.queue.items[next++]);
    walk.has_changed |= walk.snapshot.threads.count != before->threads.count;
    if (scope->reaper && walk.has_changed)
        enqueue_children(&walk, scope->reaper, scope->reaper);
    while (next < walk.queue.count)
        read_process(&walk, walk.queue.items[next++]);
    array_sort(&walk.snapshot.processes, compare_ids);
    array_sort(&walk.snapshot.threads, compare_ids);
    free(walk.queue.items);
    id_map_deinit(&walk.met);
    *has_changed = walk.has_changed;
    return walk.snapshot;
}

struct task_snapshot task_snapshot_take(const struct task_snapshot_scope *scope,
                                        const struct task_snapshot *before)
{
    bool has_changed;
    struct task_snapshot first = walk_tree(scope, before, false, &has_changed);
    if (first.is_runnable || !has_changed)
        return first;
    /* A walk takes time, so it can find each thread asleep while they hand work to one another.
     * They slept all at once only if none has run when they are read again. */
    struct task_snapshot second = walk_tree(scope, &first, true, &has_changed);
    second.is_runnable |= has_changed;
    task_snapshot_deinit(&first);
    return second;
}
