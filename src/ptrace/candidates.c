#include "ptrace/candidates.h"

#include "base/clock.h"
#include "ptrace/task.h"

#define SETTLED_CPU_TIME (2 * MILLISECOND)
#define SETTLED_AGE (100 * MILLISECOND)

void candidates_offer(struct candidates *candidates, struct candidate candidate)
{
    pthread_mutex_lock(&candidates->lock);
    size_t i = candidates->offered.count;
    while (i && candidates->offered.items[i - 1].pid != candidate.pid)
        i--;
    if (i)
        candidates->offered.items[i - 1] = candidate;
    else
        array_push(&candidates->offered, candidate);
    pthread_mutex_unlock(&candidates->lock);
}

static bool is_due(const struct candidate *candidate, uint64_t now)
{
    if (now >= candidate->forked_at + SETTLED_AGE)
        return true;
    AUTO(proc_task_close) struct proc_task task = proc_task_of(candidate->pid);
    struct thread_clocks clocks;
    return !proc_task_clocks(&task, &clocks) || clocks.cpu >= SETTLED_CPU_TIME;
}

void candidates_take_due(struct candidates *candidates, uint64_t now, pid_list *pids)
{
    pthread_mutex_lock(&candidates->lock);
    size_t kept = 0;
    array_for_each (candidate, &candidates->offered) {
        if (is_due(candidate, now))
            array_push(pids, candidate->pid);
        else
            candidates->offered.items[kept++] = *candidate;
    }
    candidates->offered.count = kept;
    pthread_mutex_unlock(&candidates->lock);
}
