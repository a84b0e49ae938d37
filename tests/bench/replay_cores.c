/* replay_cores FILE [CORES]: FILE is a recording made with --no-unwind. Each of CORES copies of its
 * processes replays its samples, starting at a different one, for ten seconds at 997 Hz. Prints one
 * JSON object: the share of a core that each of the recorder's two threads would need. */
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "collect/collector.h"
#include "replay/raw_events.h"
#include "sample/event_codec.h"
#include "sample/host.h"
#include "stream/reader.h"
#include "track/tracker.h"

enum { FREQUENCY = 997, SECONDS = 10, TICKS_PER_BATCH = 16, PID_STRIDE = 1 << 22 };

struct machine {
    unsigned cores;
    struct tracker *tracker;
    ARRAY(struct event) samples;
    ARRAY(char *) frames; /* which the samples point into */
};

static void deliver_on(const struct machine *machine, unsigned core, struct event event)
{
    event.pid += core * PID_STRIDE;
    event.tid += core * PID_STRIDE;
    if (event.kind == EVENT_FORK) {
        event.parent.pid += core * PID_STRIDE;
        event.parent.tid += core * PID_STRIDE;
    }
    tracker_deliver(machine->tracker, &event);
}

static void load_event(void *context, const struct event *event)
{
    struct machine *machine = context;
    if (event->kind == EVENT_SAMPLE)
        array_push(&machine->samples, *event);
    else if (event->kind != EVENT_EXIT)
        for (unsigned core = 0; core < machine->cores; core++)
            deliver_on(machine, core, *event);
}

static void load_events(struct machine *machine, const struct buffer *raw)
{
    struct cursor frames = cursor_over(raw->data, raw->size);
    struct cursor events;
    AUTO_BUFFER bytes = {0};
    while (cursor_remaining(&frames) && raw_frame_unpack(&frames, &bytes, &events)) {
        events_decode(&events, &(struct event_sink){load_event, machine});
        array_push(&machine->frames, buffer_take_text(&bytes));
    }
}

static void replay(struct machine *machine, const struct collector *collector, struct batch *batch)
{
    uint64_t spent[2] = {0};
    uint64_t start = machine->samples.items[machine->samples.count - 1].time;
    uint64_t mark = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (size_t tick = 1; tick <= (size_t)SECONDS * FREQUENCY; tick++) {
        for (unsigned core = 0; core < machine->cores; core++) {
            size_t index = tick + core * machine->samples.count / machine->cores;
            struct event event = machine->samples.items[index % machine->samples.count];
            event.time = start + tick * (SECOND / FREQUENCY);
            deliver_on(machine, core, event);
        }
        if (tick % TICKS_PER_BATCH)
            continue;
        uint64_t unwound = clock_read(CLOCK_THREAD_CPUTIME_ID);
        spent[0] += unwound - mark;
        collector_add(collector, batch);
        namer_name_pending(collector->namer, NEVER);
        mark = clock_read(CLOCK_THREAD_CPUTIME_ID);
        spent[1] += mark - unwound;
    }
    printf("{\"unwinding\": %.3f, \"collecting\": %.3f}\n", (double)spent[0] / (SECONDS * 1e9),
           (double)spent[1] / (SECONDS * 1e9));
}

int main(int argc, char **argv)
{
    AUTO_BUFFER file = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    if (argc < 2 || log_error(file_read(argv[1], SIZE_MAX, &file)) ||
        log_error(stream_decode(file.data, file.size, argv[1], &profile)))
        return 1;
    struct batch batch = {0};
    struct image_set *images = image_set_create(&(struct image_options){0});
    const struct stack_options options = {CALL_GRAPH_DWARF, HOST_MACHINE, false, true, 1};
    struct machine machine = {argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 64,
                              tracker_create(&options, images, &batch)};
    struct collector collector = {
        &profile, namer_create(&(struct naming_options){.kallsyms_fd = -1}, &profile)};
    load_events(&machine, &profile.raw_events);
    if (machine.samples.count)
        replay(&machine, &collector, &batch);

    tracker_destroy(machine.tracker);
    batch_deinit(&batch);
    namer_destroy(collector.namer);
    image_set_destroy(images);
    array_for_each (frame, &machine.frames)
        free(*frame);
    free(machine.frames.items);
    free(machine.samples.items);
    return !machine.samples.count;
}
