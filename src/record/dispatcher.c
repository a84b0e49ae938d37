#include "record/dispatcher.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/hidden_programs.h"
#include "record/spool.h"
#include "replay/raw_events.h"
#include "runtime/node_logs.h"
#include "sample/host.h"
#include "track/tracker.h"

#define USUAL_POLL_TIMEOUT SECOND
#define EAGER_POLL_TIMEOUT (2 * MILLISECOND)
#define LOAD_WINDOW (100 * MILLISECOND)
#define HURRIED_REPLAY (1500 * MILLISECOND)
#define RAW_FLUSH_INTERVAL (400 * MILLISECOND)

enum { LARGEST_BACKLOG = 32 << 20 };

struct dispatcher {
    const struct record_options *options;
    struct batch *batch;
    struct image_set *images;
    struct tracker *tracker;
    struct spool *spool;        /* null while events go straight to the tracker */
    struct raw_writer *raw;     /* null unless the profile takes raw samples */
    struct node_logs node_logs; /* only with --jit */
    uint64_t next_raw_flush;
    bool has_noted_closed_spool;
    uint64_t hurry_deadline, hurry_bytes;

    uint64_t window_start, window_cpu_time;
};

static void track(void *context, const struct event *event)
{
    tracker_deliver(context, event);
}

static bool replay_slice(struct dispatcher *dispatcher)
{
    if (!spool_replay(dispatcher->spool, &(struct event_sink){track, dispatcher->tracker}))
        return false;
    if (dispatcher->spool->unreadable)
        batch_note(dispatcher->batch,
                   "The spool could not be read back, so samples are missing; check "
                   "the disk under TMPDIR.");
    spool_deinit(dispatcher->spool);
    free(TAKE(dispatcher->spool));
    return true;
}

/* Once the spool takes no more, it is worked off between drains, and then recording is live. */
static void catch_up(struct dispatcher *dispatcher)
{
    if (!dispatcher->has_noted_closed_spool)
        batch_note(dispatcher->batch, "Unwinding went on live, because %s.",
                   dispatcher->spool->closed->message);
    dispatcher->has_noted_closed_spool = true;
    while (!replay_slice(dispatcher) && dispatcher->spool->tail.size > LARGEST_BACKLOG)
        ;
}

/* Whether the profile took the event as it is, and the tracker has no use for it. */
static bool keep_raw(struct dispatcher *dispatcher, const struct event *event,
                     const struct image *image)
{
    if (raw_writer_add(dispatcher->raw, event, image))
        return event_has_sample(event);
    raw_writer_destroy(TAKE(dispatcher->raw));
    batch_note(dispatcher->batch,
               "Raw samples filled their half of --max-size, so the later ones were "
               "unwound while recording.");
    return false;
}

static void pass_on(struct dispatcher *dispatcher, const struct event *event)
{
    /* Files are opened while they are there, however late their samples are unwound. */
    const struct image *image = NULL;
    if (event->kind == EVENT_MAP && (dispatcher->spool || dispatcher->raw)) {
        const struct mapped_file file = tracker_mapped_file(event);
        image = image_set_open_mapped(dispatcher->images, &file);
    }
    if (dispatcher->spool)
        spool_add(dispatcher->spool, event);
    else if (!dispatcher->raw || !keep_raw(dispatcher, event, image))
        tracker_deliver(dispatcher->tracker, event);
}

/* An exec is reported before its arguments are in place, and its mappings after. */
static void read_command_line(struct dispatcher *dispatcher, const struct event *map)
{
    AUTO_FREE char *line = procfs_command_line((pid_t)map->pid);
    struct event event = {EVENT_COMMAND_LINE, map->pid, map->tid, map->time, .name = line};
    if (line)
        pass_on(dispatcher, &event);
}

static void deliver(void *context, const struct event *event)
{
    struct dispatcher *dispatcher = context;
    pass_on(dispatcher, event);
    if (event->kind == EVENT_MAP && dispatcher->options->keep_command_lines)
        read_command_line(dispatcher, event);
    if (dispatcher->options->jit &&
        (event->kind == EVENT_EXEC || event->kind == EVENT_FORK || event->kind == EVENT_NAME))
        node_logs_add_process(&dispatcher->node_logs, event->pid);
    if (event->kind == EVENT_EXIT) {
        AUTO_FREE char *note = hidden_program_explain(event);
        if (note)
            batch_note(dispatcher->batch, "%s", note);
    }
}

struct event_sink dispatcher_sink(struct dispatcher *dispatcher)
{
    return (struct event_sink){deliver, dispatcher};
}

struct tracker *dispatcher_tracker(const struct dispatcher *dispatcher)
{
    return dispatcher->tracker;
}

static void report_load(struct dispatcher *dispatcher, uint64_t time)
{
    if (time < dispatcher->window_start + LOAD_WINDOW)
        return;
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t now = clock_now();
    uint64_t percent =
        100 * (cpu_time - dispatcher->window_cpu_time) / (now - dispatcher->window_start);
    tracker_report_load(dispatcher->tracker, (unsigned)percent);
    dispatcher->window_start = now;
    dispatcher->window_cpu_time = cpu_time;
}

void dispatcher_advance(struct dispatcher *dispatcher, uint64_t time)
{
    if (dispatcher->spool) {
        if (dispatcher->spool->closed)
            catch_up(dispatcher);
        return;
    }
    if (dispatcher->raw && time >= dispatcher->next_raw_flush) {
        raw_writer_advance(dispatcher->raw, time);
        dispatcher->next_raw_flush = time + RAW_FLUSH_INTERVAL;
    }
    tracker_advance(dispatcher->tracker, time);
    report_load(dispatcher, time);
}

uint64_t dispatcher_poll_timeout(const struct dispatcher *dispatcher)
{
    if (dispatcher->spool)
        return dispatcher->spool->closed ? EAGER_POLL_TIMEOUT : USUAL_POLL_TIMEOUT;
    /* Uneven, or snapshots of the live stack could fall in step with a loop of the program's. */
    if (tracker_wants_fresh_samples(dispatcher->tracker))
        return EAGER_POLL_TIMEOUT / 2 + hash_mix(0, clock_now()) % EAGER_POLL_TIMEOUT;
    return USUAL_POLL_TIMEOUT;
}

void dispatcher_hurry(struct dispatcher *dispatcher)
{
    const struct spool *spool = dispatcher->spool;
    if (!spool || spool->replayed >= spool->written)
        return;
    uint64_t now = clock_now();
    if (!dispatcher->hurry_deadline) {
        dispatcher->hurry_deadline = now + HURRIED_REPLAY;
        dispatcher->hurry_bytes = spool->written - spool->replayed;
    }
    double bytes_left =
        (double)(spool->written - spool->replayed) / (double)dispatcher->hurry_bytes;
    bool is_late = now + (uint64_t)(bytes_left * HURRIED_REPLAY) > dispatcher->hurry_deadline;
    tracker_report_load(dispatcher->tracker, is_late ? 100 : 0);
    if (is_late)
        batch_note(dispatcher->batch, "The recording was stopped by a signal, which left no time "
                                      "to unwind every sample; leave out --post-unwind.");
}

bool dispatcher_finish(struct dispatcher *dispatcher, uint64_t end_time)
{
    if (dispatcher->spool && !replay_slice(dispatcher))
        return false;
    if (dispatcher->raw)
        raw_writer_advance(dispatcher->raw, end_time);
    raw_writer_destroy(TAKE(dispatcher->raw));
    tracker_advance(dispatcher->tracker, end_time);
    tracker_destroy(TAKE(dispatcher->tracker));
    return true;
}

struct dispatcher *dispatcher_create(const struct record_options *options, struct image_set *images,
                                     struct batch *batch, uint64_t start_time)
{
    const struct stack_options stacks = {
        .call_graph = options->call_graph,
        .machine = HOST_MACHINE,
        .live = options->unwind_time != UNWIND_AFTERWARDS,
        .joiner = !options->no_joiner,
        .joiner_min_matching_nodes = (unsigned)options->joiner_min_matching_nodes,
    };
    struct dispatcher *dispatcher = xmalloc(sizeof *dispatcher);
    *dispatcher = (struct dispatcher){
        .options = options,
        .batch = batch,
        .images = images,
        .tracker = tracker_create(&stacks, images, batch),
    };
    if (options->jit)
        node_logs_init(&dispatcher->node_logs, options->directory ?: ".");
    if (options->unwind_time == UNWIND_AFTERWARDS) {
        dispatcher->spool = xmalloc(sizeof *dispatcher->spool);
        spool_init(dispatcher->spool);
    }
    /* The other half is for the stacks of what comes after. */
    if (options->unwind_time == UNWIND_WHEN_READ)
        dispatcher->raw =
            raw_writer_create(&stacks, start_time, options->max_size / 2, &batch->raw_events);
    return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    if (dispatcher->spool)
        spool_deinit(dispatcher->spool);
    free(dispatcher->spool);
    node_logs_remove(&dispatcher->node_logs);
    raw_writer_destroy(dispatcher->raw);
    tracker_destroy(dispatcher->tracker);
    free(dispatcher);
}
