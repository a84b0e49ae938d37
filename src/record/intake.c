#include "record/intake.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "record/tracker.h"
#include "sample/host.h"
#include "sample/procfs.h"

#define LOAD_WINDOW (100 * MILLISECOND)

enum { OVERLOADED_PERCENT = 80, RELAXED_PERCENT = 30, LONGEST_STRIDE = 64 };

struct intake {
    const struct record_options *options;
    struct batch *batch;
    struct tracker *tracker;

    uint64_t window_start, window_cpu_time;
    unsigned stride;
    bool told_of_setuid;
};

/* An exec is reported before its arguments are in place, and its mappings after. */
static void read_command_line(struct intake *intake, const struct event *map)
{
    AUTO_FREE char *line = procfs_command_line((pid_t)map->pid);
    struct event event = {EVENT_COMMAND_LINE, map->pid, map->tid, map->time, .name = line};
    if (line)
        tracker_deliver(intake->tracker, &event);
}

/* The kernel drops the events of a process that gains privilege, and reports that as its exit. */
static void notice_setuid(struct intake *intake, const struct event *exit)
{
    if (intake->told_of_setuid || exit->pid != exit->tid || !geteuid())
        return;
    AUTO_FREE char *path = xasprintf("/proc/%u/status", exit->pid);
    struct stat status;
    if (stat(path, &status) || status.st_uid == geteuid() || !procfs_is_alive((pid_t)exit->pid))
        return;
    intake->told_of_setuid = true;
    batch_note(intake->batch,
               "The command ran a setuid program, such as sudo, and the kernel hides "
               "that and its children. To see them, use --root.");
}

static void deliver(void *context, const struct event *event)
{
    struct intake *intake = context;
    tracker_deliver(intake->tracker, event);
    if (event->kind == EVENT_MAP && intake->options->keep_command_lines)
        read_command_line(intake, event);
    if (event->kind == EVENT_EXIT)
        notice_setuid(intake, event);
}

struct event_sink intake_sink(struct intake *intake)
{
    return (struct event_sink){deliver, intake};
}

/* A full ring drops whatever comes next, which favours some code; thinning is even. */
static void adapt_to_load(struct intake *intake, uint64_t time)
{
    if (time < intake->window_start + LOAD_WINDOW)
        return;
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t now = clock_now();
    uint64_t percent = 100 * (cpu_time - intake->window_cpu_time) / (now - intake->window_start);
    if (percent > OVERLOADED_PERCENT)
        intake->stride = MIN(2 * intake->stride, LONGEST_STRIDE);
    else if (percent < RELAXED_PERCENT)
        intake->stride = MAX(intake->stride / 2, 1);
    tracker_thin(intake->tracker, intake->stride);
    intake->window_start = now;
    intake->window_cpu_time = cpu_time;
}

void intake_advance(struct intake *intake, uint64_t time)
{
    tracker_advance(intake->tracker, time);
    adapt_to_load(intake, time);
}

bool intake_is_eager(const struct intake *intake)
{
    return tracker_wants_fresh_samples(intake->tracker);
}

bool intake_finish(struct intake *intake, uint64_t end_time)
{
    tracker_advance(intake->tracker, end_time);
    tracker_destroy(TAKE(intake->tracker));
    return true;
}

struct intake *intake_create(const struct record_options *options, struct image_set *images,
                             struct batch *batch)
{
    const struct stack_options stacks = {
        .call_graph = options->call_graph,
        .machine = HOST_MACHINE,
        .live = options->unwind_time != UNWIND_AFTERWARDS,
        .joiner = !options->no_joiner,
        .joiner_min_matching_nodes = (unsigned)options->joiner_min_matching_nodes,
    };
    struct intake *intake = xmalloc(sizeof *intake);
    *intake = (struct intake){
        .options = options,
        .batch = batch,
        .tracker = tracker_create(&stacks, images, batch),
        .stride = 1,
    };
    return intake;
}

void intake_destroy(struct intake *intake)
{
    if (intake)
        tracker_destroy(intake->tracker);
    free(intake);
}
