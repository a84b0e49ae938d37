/* With --perf-basic-prof, each thread of Node.js also writes an `isolate-ADDRESS-PID-v8.log` into
 * its working directory, and NODE_OPTIONS accepts no flag against that. `--jit` is the cause, so
 * the recording removes them (promise 5). */
#ifndef FLAME_RUNTIME_NODE_LOGS_H
#define FLAME_RUNTIME_NODE_LOGS_H

#include "base/id_map.h"
#include "base/string_table.h"

struct node_logs {
    time_t start_time;
    struct string_table folders; /* in which to look */
    struct id_map pids;          /* a set */
};

/* `folder` is the one that the command starts in. */
void node_logs_init(struct node_logs *logs, const char *folder);

/* Call when a process starts a program or a thread, while its working directory can be read. */
void node_logs_add_process(struct node_logs *logs, uint32_t pid);

/* Removes the logs that those processes wrote, and frees `logs`. A log that holds more, such as the
 * ticks of `node --prof`, is the user's and stays. */
void node_logs_remove(struct node_logs *logs);

#endif
