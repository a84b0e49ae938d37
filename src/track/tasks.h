/* The threads and processes that events speak of, as they are at the latest event. */
#ifndef FLAME_TRACK_TASKS_H
#define FLAME_TRACK_TASKS_H

#include "base/id_map.h"
#include "image/address_space.h"
#include "sample/event.h"

/* One program image of a process: an exec starts a new one. Its threads share it. */
struct process {
    uint32_t pid;
    unsigned thread_count;
    struct address_space *space;
    char *executable, *command; /* null while unknown */
};

struct task {
    uint32_t tid;
    struct process *process;
    char *name;
    uint64_t exit_time;             /* 0 while it lives */
    struct thread_samples *samples; /* the tracker's; null until the first one */
};

struct tasks {
    struct id_map threads, processes;
    /* Called before a task goes, to release the tracker's part. */
    void (*ending)(void *context, struct task *task);
    void *context;
};

void tasks_deinit(struct tasks *tasks);

/* The event's thread, which is created if this is its first event. */
struct task *tasks_get(struct tasks *tasks, const struct event *event);
void tasks_fork(struct tasks *tasks, const struct event *event);
void tasks_exec(struct tasks *tasks, const struct event *event);

/* An exiting thread may be sampled after its exit record, so it is forgotten a little later. */
void tasks_forget_exited(struct tasks *tasks, uint64_t before);

#endif
