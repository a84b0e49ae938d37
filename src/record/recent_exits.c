#include "record/recent_exits.h"

#include "base/clock.h"

enum { RECENT_SECONDS = 5 }; /* after that, the number may have been another process's */

static void note_exit(void *context, const struct event *event)
{
    const struct exit_watcher *watcher = context;
    if (event->kind == EVENT_EXIT) {
        size_t slot = event->pid % RECENT_EXIT_SLOTS;
        watcher->exits->slots[slot].pid = event->pid;
        watcher->exits->slots[slot].second = (uint32_t)(clock_now() / SECOND);
    }
    watcher->next.deliver(watcher->next.context, event);
}

struct event_sink exit_watcher_sink(struct exit_watcher *watcher)
{
    return (struct event_sink){note_exit, watcher};
}

bool recent_exits_include(const struct recent_exits *exits, pid_t pid)
{
    size_t slot = (size_t)pid % RECENT_EXIT_SLOTS;
    return pid > 0 && exits->slots[slot].pid == (uint32_t)pid &&
           clock_now() / SECOND <= exits->slots[slot].second + RECENT_SECONDS;
}
