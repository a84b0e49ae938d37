#include "record/intake.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "collect/raw_events.h"
#include "collect/tracker.h"
#include "record/spool.h"
#include "sample/host.h"

#define USUAL_PATIENCE SECOND
#define EAGER_PATIENCE (2 * MILLISECOND)
/* The rest of a sleeper's deep stack can be read only while it still sleeps. */
#define WAIT_PATIENCE (20 * MILLISECOND)
#define LOAD_WINDOW (100 * MILLISECOND)
#define RAW_FLUSH_INTERVAL (400 * MILLISECOND)

enum {
    OVERLOADED_PERCENT = 80,
    RELAXED_PERCENT = 30,
    LONGEST_STRIDE = 64,
    LARGEST_BACKLOG = 32 << 20
};

struct intake {
    const struct record_options *options;
    struct batch *batch;
    struct image_set *images;
    struct tracker *tracker;
    struct spool *spool;    /* null while events go straight to the tracker */
    struct raw_writer *raw; /* null unless the profile takes raw samples */
    uint64_t next_raw_flush;
    bool told_of_spool;

    uint64_t window_start, window_cpu_time;
    unsigned stride;
    bool told_of_setuid;
};

static void track(void *context, const struct event *event)
{
    tracker_deliver(context, event);
}

static bool replay_slice(struct intake *intake)
{
    if (!spool_replay(intake->spool, &(struct event_sink){track, intake->tracker}))
        return false;
    if (intake->spool->unreadable)
        batch_note(intake->batch, "The spool could not be read back, so samples are missing; check "
                                  "the disk under TMPDIR.");
    spool_deinit(intake->spool);
    free(TAKE(intake->spool));
    return true;
}

/* Once the spool takes no more, it is worked off between drains, and then recording is live. */
static void catch_up(struct intake *intake)
{
    if (!intake->told_of_spool)
        batch_note(intake->batch, "Unwinding went on live, because %s.",
                   intake->spool->closed->message);
    intake->told_of_spool = true;
    while (!replay_slice(intake) && intake->spool->tail.size > LARGEST_BACKLOG)
        ;
}

/* Whether the profile took the event as it is, and the tracker has no use for it. */
static bool keep_raw(struct intake *intake, const struct event *event, const struct image *image)
{
    if (raw_writer_add(intake->raw, event, image))
        return event->kind == EVENT_SAMPLE || event->kind == EVENT_WAIT;
    raw_writer_destroy(TAKE(intake->raw));
    batch_note(intake->batch, "Raw samples filled their half of --max-size, so the later ones were "
                              "unwound while recording.");
    return false;
}

static void pass_on(struct intake *intake, const struct event *event)
{
    /* Files are opened while they are there, however late their samples are unwound. */
    const struct image *image = NULL;
    if (event->kind == EVENT_MAP && (intake->spool || intake->raw)) {
        const struct mapped_file file = tracker_mapped_file(event);
        image = image_set_open_mapped(intake->images, &file);
    }
    if (intake->spool)
        spool_add(intake->spool, event);
    else if (!intake->raw || !keep_raw(intake, event, image))
        tracker_deliver(intake->tracker, event);
}

/* An exec is reported before its arguments are in place, and its mappings after. */
static void read_command_line(struct intake *intake, const struct event *map)
{
    AUTO_FREE char *line = procfs_command_line((pid_t)map->pid);
    struct event event = {EVENT_COMMAND_LINE, map->pid, map->tid, map->time, .name = line};
    if (line)
        pass_on(intake, &event);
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
    pass_on(intake, event);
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
    if (intake->spool) {
        if (intake->spool->closed)
            catch_up(intake);
        return;
    }
    if (intake->raw && time >= intake->next_raw_flush) {
        raw_writer_flush(intake->raw);
        intake->next_raw_flush = time + RAW_FLUSH_INTERVAL;
    }
    tracker_advance(intake->tracker, time);
    adapt_to_load(intake, time);
}

uint64_t intake_patience(const struct intake *intake)
{
    if (intake->spool)
        return intake->spool->closed ? EAGER_PATIENCE : USUAL_PATIENCE;
    /* Uneven, or readings of the live stack could fall in step with a loop of the program's. */
    if (tracker_wants_fresh_samples(intake->tracker))
        return EAGER_PATIENCE / 2 + hash_mix(0, clock_now()) % EAGER_PATIENCE;
    return intake->options->sampler.off_cpu ? WAIT_PATIENCE : USUAL_PATIENCE;
}

bool intake_finish(struct intake *intake, uint64_t end_time)
{
    if (intake->spool && !replay_slice(intake))
        return false;
    raw_writer_destroy(TAKE(intake->raw));
    tracker_advance(intake->tracker, end_time);
    tracker_destroy(TAKE(intake->tracker));
    return true;
}

struct intake *intake_create(const struct record_options *options, struct image_set *images,
                             struct batch *batch, uint64_t start_time)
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
        .images = images,
        .tracker = tracker_create(&stacks, images, batch),
        .stride = 1,
    };
    if (options->unwind_time == UNWIND_AFTERWARDS) {
        intake->spool = xmalloc(sizeof *intake->spool);
        spool_init(intake->spool);
    }
    /* The other half is for the stacks of what comes after. */
    if (options->unwind_time == UNWIND_WHEN_READ)
        intake->raw =
            raw_writer_create(&stacks, start_time, options->max_size / 2, &batch->raw_events);
    return intake;
}

void intake_destroy(struct intake *intake)
{
    if (!intake)
        return;
    if (intake->spool)
        spool_deinit(intake->spool);
    free(intake->spool);
    raw_writer_destroy(intake->raw);
    tracker_destroy(intake->tracker);
    free(intake);
}
