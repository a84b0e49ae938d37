#include "profile/coarsen_outline.h"

#include "profile/copy.h"

/* Returns each frame's copy without its line. */
static frame_id *outline_frames(struct copier *copier)
{
    frame_id *copies = xcalloc(copier->from->frames.count, sizeof *copies);
    for (frame_id id = 1; id < copier->from->frames.count; id++) {
        const struct frame *frame = &copier->from->frames.items[id];
        const struct frame copy = {.function = copier_function(copier, frame->function),
                                   .inlined_into = copies[frame->inlined_into]};
        copies[id] = profile_frame(copier->to, &copy);
    }
    return copies;
}

/* The locations of one original location's calls, innermost first. */
struct call_range {
    uint32_t start, end;
};

static void outline_stacks(struct outline *outline, struct copier *copier)
{
    const struct profile *from = copier->from;
    struct profile *to = copier->to;
    AUTO_FREE frame_id *frames = outline_frames(copier);
    AUTO_FREE struct call_range *ranges = xcalloc(from->locations.count, sizeof *ranges);
    AUTO_ARRAY(location_id) calls = {0};
    array_reserve(&calls, from->locations.count);
    for (location_id id = 0; id < from->locations.count; id++) {
        const struct location *location = &from->locations.items[id];
        module_id module = copier_module(copier, location->module);
        frame_id frame = frames[location->frame];
        /* Only its address tells what a location is that still waits for its name. */
        uint64_t address = location->looked_up ? 0 : location->address;
        if (location->offset_plus_one) /* functions without a name stay apart */
            address = location_function_start(location);
        ranges[id].start = (uint32_t)calls.count;
        do {
            location_id call = profile_location(to, module, address, frame);
            to->locations.items[call].looked_up |= location->looked_up;
            to->locations.items[call].offset_plus_one |= location->offset_plus_one != 0;
            array_push(&calls, copier_attach_symbol(copier, call, location->symbol));
            frame = to->frames.items[frame].inlined_into;
        } while (frame);
        ranges[id].end = (uint32_t)calls.count;
    }

    outline->stacks = xcalloc(from->stacks.count, sizeof *outline->stacks);
    for (stack_id id = 1; id < from->stacks.count; id++) {
        struct call_range range = ranges[from->stacks.items[id].location];
        stack_id stack = outline->stacks[from->stacks.items[id].caller];
        while (range.end > range.start)
            stack = profile_stack(to, stack, calls.items[--range.end]);
        outline->stacks[id] = stack;
    }
}

static void outline_threads(struct outline *outline, struct copier *copier)
{
    outline->threads = xcalloc(copier->from->threads.count, sizeof *outline->threads);
    for (thread_id id = 1; id < copier->from->threads.count; id++) {
        const struct thread *thread = &copier->from->threads.items[id];
        const struct thread copy = {.name = copier_string(copier, thread->name),
                                    .executable = copier_string(copier, thread->executable),
                                    .command = copier_string(copier, thread->command)};
        outline->threads[id] = profile_thread(copier->to, &copy);
    }
}

void outline_init(struct outline *outline, const struct profile *original)
{
    profile_init(&outline->profile);
    AUTO_COPIER copier;
    copier_init(&copier, &outline->profile, original);
    outline_stacks(outline, &copier);
    outline_threads(outline, &copier);
    /* No stack is looked up again, and their index is most of the outline's memory. */
    free(TAKE(outline->profile.stacks.index.slots));
}

void outline_deinit(struct outline *outline)
{
    profile_deinit(&outline->profile);
    free(outline->stacks);
    free(outline->threads);
}
