/* Which of the command's processes have just ended, as the sampler reports them. The sender of a
 * signal may be gone from /proc before we can look up its parent, as in `(kill 0)`. The recorder
 * writes this table, in shared memory, and the supervisor reads it. */
#ifndef FLAME_RECORD_RECENT_EXITS_H
#define FLAME_RECORD_RECENT_EXITS_H

#include <sys/types.h>

#include "sample/event.h"

enum { RECENT_EXIT_SLOTS = 4096 };

struct recent_exits {
    struct {
        _Atomic uint32_t pid, second;
    } slots[RECENT_EXIT_SLOTS]; /* by pid; a newer process takes over its slot */
};

struct exit_watcher {
    struct recent_exits *exits;
    struct event_sink next;
};

/* A sink that notes the exits, and passes every event on. */
struct event_sink exit_watcher_sink(struct exit_watcher *watcher);

/* Whether `pid` ended in the last few seconds. */
bool recent_exits_include(const struct recent_exits *exits, pid_t pid);

#endif
