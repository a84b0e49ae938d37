#include "pairing/choice.h"

#include <sched.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "pairing/available_memory.h"

/* A command counts as parallel only above these limits. A shell that starts a program, or a light
 * pipeline, also runs two processes at once for a moment. */
#define SEVERAL_CORES 1.15
#define LEAST_OVERLAP (10 * MILLISECOND)
#define BUSY_THREAD_SHARE 0.2
#define MOSTLY_WAITING 0.8
/* The peak is only that of the largest process, and files want to be cached too. */
#define MEMORY_MARGIN 1.5
#define LEAST_LOCK_WAIT (50 * MILLISECOND)

static bool has_one_cpu(void)
{
    cpu_set_t allowed;
    return !sched_getaffinity(0, sizeof allowed, &allowed) && CPU_COUNT(&allowed) == 1;
}

/* Time spent waiting for a CPU is left out. Otherwise, on a busy machine, a command with two
 * threads could seem to use only one core. */
static double cores_used(const struct usage *usage)
{
    uint64_t running = usage->elapsed - MIN(usage->elapsed, usage->cpu_wait + usage->blocked);
    /* The wait of a process that ended between two snapshots is only estimated. */
    uint64_t margin = LEAST_OVERLAP + MIN(usage->cpu_wait / 10, usage->cpu / 5);
    return running && usage->cpu > running + margin ? (double)usage->cpu / (double)running : 1;
}

/* These count the CPUs when they start, and pick their collector and threads to match. */
static const char *adaptive_runtime(const struct profile *profile)
{
    array_for_each (module, &profile->modules) {
        if (!strcmp(path_base_name(profile_text(profile, module->path)), "libjvm.so"))
            return "the JVM";
        if (module->compiler == COMPILER_GO)
            return "Go's runtime";
    }
    array_for_each (function, &profile->functions) {
        const char *name = profile_text(profile, function->name);
        if (!strcmp(name, "runtime.main") || !strcmp(name, "runtime.goexit"))
            return "Go's runtime";
    }
    return NULL;
}

struct thread_work {
    uint32_t pid, tid;
    uint64_t total;
};

static int compare_threads(const void *first, const void *second)
{
    const struct thread_work *a = first;
    const struct thread_work *b = second;
    return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

/* Threads that take turns behind a lock use one core, and are still not one thread. So this asks
 * how much is done outside the busiest thread of each process. */
static bool shares_work_among_threads(const struct profile *profile)
{
    AUTO_ARRAY(struct thread_work) threads = {0};
    array_for_each (thread, &profile->threads)
        array_push(&threads, {thread->pid, thread->tid});
    array_for_each (row, &profile->rows)
        if (row->thread < threads.count && profile->metrics.items[row->metric].role == METRIC_PLAIN)
            threads.items[row->thread].total += row->total;
    array_sort(&threads, compare_threads);

    uint64_t whole = 0;
    uint64_t in_busiest_threads = 0;
    uint64_t busiest = 0;         /* of this process so far */
    struct thread_work sum = {0}; /* a thread has a record for each of its names */
    array_for_each (thread, &threads) {
        if (thread->pid != sum.pid)
            busiest = 0;
        if (compare_threads(thread, &sum))
            sum = (struct thread_work){thread->pid, thread->tid};
        sum.total += thread->total;
        whole += thread->total;
        in_busiest_threads += sum.total - MIN(sum.total, busiest);
        busiest = MAX(busiest, sum.total);
    }
    return (double)(whole - in_busiest_threads) > BUSY_THREAD_SHARE * (double)whole;
}

/* Each of these returns a clause, which the caller owns, or null. */

static char *what_one_cpu_hides(const struct runs_alone *alone)
{
    if (has_one_cpu())
        return NULL;
    for (enum side side = BASE; side < SIDES; side++) {
        const char *runtime = adaptive_runtime(alone->profiles[side]);
        if (runtime)
            return xasprintf("%s runs on %s, which works differently on one CPU", side_name(side),
                             runtime);
        if (shares_work_among_threads(alone->profiles[side]))
            return xasprintf("%s works in several threads, and one CPU hides what they do to each "
                             "other",
                             side_name(side));
    }
    /* This comes last, since it is only an estimate: on a busy machine, threads that wake up to try
     * a lock can look as if they wanted a core each. */
    for (enum side side = BASE; side < SIDES; side++)
        if (cores_used(&alone->usage[side]) >= SEVERAL_CORES)
            return xasprintf("%s uses %.1f cores, and one CPU hides what threads and processes do "
                             "to each other",
                             side_name(side), cores_used(&alone->usage[side]));
    return NULL;
}

static char *why_together_misleads(const struct runs_alone *alone)
{
    char *hidden = what_one_cpu_hides(alone);
    if (hidden)
        return hidden;
    uint64_t needed = alone->usage[BASE].peak_memory + alone->usage[HEAD].peak_memory;
    uint64_t available = available_memory();
    if (MEMORY_MARGIN * (double)needed > (double)available)
        return xasprintf("both at once need %s of memory or more, and %s is available",
                         format_bytes(needed).text, format_bytes(available).text);
    return NULL;
}

static bool mostly_waits(const struct usage *usage)
{
    return (double)usage->blocked > MOSTLY_WAITING * (double)(usage->elapsed - usage->cpu_wait);
}

enum pairing pairing_choose(enum pairing wanted, const struct runs_alone *alone,
                            struct buffer *sentence)
{
    if (wanted == PAIRING_TURNS) {
        buffer_append_text(sentence, "Base and head ran in turns, as asked.");
        return PAIRING_TURNS;
    }
    if (alone->has_results) {
        buffer_append_text(sentence, "Base and head ran in turns, because a harness measures by "
                                     "the clock.");
        return PAIRING_TURNS;
    }
    if (alone->is_timed) {
        buffer_append_text(sentence, "Base and head ran in turns, because they run for a set time, "
                                     "and together each would get half of it.");
        return PAIRING_TURNS;
    }
    AUTO_FREE char *objection = why_together_misleads(alone);
    if (wanted == PAIRING_TOGETHER) {
        buffer_printf(sentence, "Base and head ran together on one CPU, as asked%s%s.",
                      objection ? ", although " : "", objection ?: "");
        return PAIRING_TOGETHER;
    }
    if (!objection && mostly_waits(&alone->usage[BASE]) && mostly_waits(&alone->usage[HEAD]))
        objection = xstrdup("both mostly wait, and sharing a CPU would gain nothing");
    if (objection) {
        buffer_printf(sentence, "Base and head ran in turns, because %s.", objection);
        return PAIRING_TURNS;
    }
    buffer_append_text(sentence, "Base and head ran together on one CPU, where both meet the same "
                                 "noise, since each uses one core.");
    return PAIRING_TOGETHER;
}

bool waited_for_each_other(const struct usage alone[SIDES], const struct timed_pair *together)
{
    for (enum side side = BASE; side < SIDES; side++) {
        double other_work = together->sides[side == BASE ? HEAD : BASE].cpu;
        double usual = 2 * (double)alone[side].blocked + LEAST_LOCK_WAIT;
        if (alone[side].knows_waiting && together->sides[side].blocked > usual + other_work / 2)
            return true;
    }
    return false;
}
