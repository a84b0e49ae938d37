#include "replay/replay.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "collect/collector.h"
#include "symbol/kallsyms.h"
#include "track/tracker.h"

enum { BATCH_BYTES = 256 << 10, HALF_OF_KASLR_STEP = 1 << 20 };

struct replay {
    struct image_set *images;
    struct tracker *tracker;
    struct batch batch;
    struct collector collector;
};

bool replay_kernel_is_running(const char *release, uint64_t text_address)
{
    struct utsname host;
    if (!release || uname(&host) || strcmp(host.release, release) != 0)
        return false;
    /* perf's symbol for the start is ours or lies a little before it, and a boot moves it further.
     */
    struct kallsyms *kallsyms = kallsyms_create(-1);
    uint64_t offset;
    bool same = kallsyms_offset_of(kallsyms, text_address + HALF_OF_KASLR_STEP, &offset) &&
                offset <= HALF_OF_KASLR_STEP;
    kallsyms_destroy(kallsyms);
    return same;
}

struct replay *replay_create(const struct replay_options *options, struct profile *profile)
{
    const struct naming_options naming = {
        .symbol_directory = options->symbol_directory,
        .kallsyms_fd = -1,
        .foreign_kernel = options->foreign_kernel,
    };
    struct replay *replay = xcalloc(1, sizeof *replay);
    replay->images = image_set_create(&(struct image_options){false, options->symbol_directory});
    replay->tracker = tracker_create(&options->stacks, replay->images, &replay->batch);
    replay->collector =
        (struct collector){profile, namer_create(&naming, profile), options->start_time};
    return replay;
}

void replay_deliver(struct replay *replay, const struct event *event)
{
    if (!replay->collector.start_time && event->kind == EVENT_SAMPLE)
        replay->collector.start_time = event->time;
    tracker_deliver(replay->tracker, event);
    if (batch_size(&replay->batch) >= BATCH_BYTES)
        collector_add(&replay->collector, &replay->batch);
}

void replay_finish(struct replay *replay)
{
    if (!replay)
        return;
    tracker_destroy(replay->tracker);
    collector_add(&replay->collector, &replay->batch);
    namer_finish(replay->collector.namer, NEVER);
    namer_destroy(replay->collector.namer);
    batch_deinit(&replay->batch);
    image_set_destroy(replay->images);
    free(replay);
}
