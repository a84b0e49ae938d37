/* With --perf-basic-prof, each thread of Node.js also writes an `isolate-ADDRESS-PID-v8.log` into
 * its working directory, and NODE_OPTIONS accepts no flag against that. `--jit` is the cause, so
 * the recording removes them (promise 5). */
#ifndef FLAME_RUNTIME_NODE_LOGS_H
#define FLAME_RUNTIME_NODE_LOGS_H

#include "profile/profile.h"

/* The folders in which to look. A zeroed one is empty. */
struct node_logs {
    struct string_table folders;
};

void node_logs_deinit(struct node_logs *logs);

void node_logs_add_folder(struct node_logs *logs, const char *folder);
/* Adds the working directory of a process, if it still lives. */
void node_logs_add_process(struct node_logs *logs, uint32_t pid);

/* Removes the logs that the profile's processes wrote after `start_time` (CLOCK_REALTIME). One that
 * holds more, such as the ticks of `node --prof`, is the user's and stays. */
void node_logs_remove(const struct node_logs *logs, const struct profile *profile,
                      uint64_t start_time);

#endif
