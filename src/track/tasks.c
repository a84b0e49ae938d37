#include "track/tasks.h"

#include "base/array.h"

static char *copy_text(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

/* `model` is the process that it is a fork of, or null. */
static struct process *start_process(struct tasks *tasks, uint32_t pid, const struct process *model)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    process->space = model ? address_space_copy(model->space) : address_space_create();
    if (model) {
        process->executable = copy_text(model->executable);
        process->command = copy_text(model->command);
    }
    id_map_put(&tasks->processes, pid, process);
    return process;
}

static void release_process(struct tasks *tasks, struct process *process)
{
    if (--process->thread_count)
        return;
    if (id_map_get(&tasks->processes, process->pid) == process)
        id_map_remove(&tasks->processes, process->pid);
    address_space_destroy(process->space);
    free(process->executable);
    free(process->command);
    free(process);
}

static void destroy_task(struct tasks *tasks, struct task *task)
{
    if (!task)
        return;
    tasks->ending(tasks->context, task);
    release_process(tasks, task->process);
    free(task->name);
    free(task);
}

static struct task *start_task(struct tasks *tasks, uint32_t tid, struct process *process,
                               const char *name)
{
    struct task *task = xmalloc(sizeof *task);
    *task = (struct task){.tid = tid, .process = process, .name = copy_text(name)};
    process->thread_count++;
    destroy_task(tasks, id_map_put(&tasks->threads, tid, task));
    return task;
}

void tasks_deinit(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->threads.capacity; i++)
        destroy_task(tasks, tasks->threads.slots[i].value);
    id_map_deinit(&tasks->threads);
    id_map_deinit(&tasks->processes);
}

static struct process *find_process(struct tasks *tasks, uint32_t pid)
{
    return id_map_get(&tasks->processes, pid) ?: start_process(tasks, pid, NULL);
}

struct task *tasks_get(struct tasks *tasks, const struct event *event)
{
    struct task *task = id_map_get(&tasks->threads, event->tid);
    if (task && task->process->pid == event->pid)
        return task;
    const struct task *leader = id_map_get(&tasks->threads, event->pid);
    return start_task(tasks, event->tid, find_process(tasks, event->pid),
                      leader ? leader->name : NULL);
}

void tasks_fork(struct tasks *tasks, const struct event *event)
{
    if (event->parent.synthetic) {
        tasks_get(tasks, event);
        return;
    }
    const struct task *parent = id_map_get(&tasks->threads, event->parent.tid);
    struct process *process =
        event->pid == event->parent.pid
            ? find_process(tasks, event->pid)
            : start_process(tasks, event->pid, id_map_get(&tasks->processes, event->parent.pid));
    start_task(tasks, event->tid, process, parent ? parent->name : NULL);
}

void tasks_exec(struct tasks *tasks, const struct event *event)
{
    start_task(tasks, event->tid, start_process(tasks, event->pid, NULL), event->name);
}

void tasks_forget_exited(struct tasks *tasks, uint64_t before)
{
    AUTO_ARRAY(uint32_t) exited = {0};
    for (size_t i = 0; i < tasks->threads.capacity; i++) {
        const struct task *task = tasks->threads.slots[i].value;
        if (task && task->exit_time && task->exit_time < before)
            array_push(&exited, task->tid);
    }
    array_for_each (tid, &exited)
        destroy_task(tasks, id_map_remove(&tasks->threads, *tid));
}
