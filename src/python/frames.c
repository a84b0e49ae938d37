#include "python/frames.h"

#include "python/names.h"

/* These also end a walk along a list that has been bent into a circle. */
enum { MOST_FRAMES = 1 << 14, MOST_THREAD_STATES = 1 << 13 };
/* A pthread_t is the thread pointer on x86-64, and lies a little below it on AArch64. */
enum { LARGEST_THREAD_DESCRIPTOR = 4096 };
enum { LARGEST_THREAD_STATE = 512 }; /* up to 3.11 */
enum { REFERENCE_TAG_BITS = 3 };     /* from 3.14 */

static void forget_thread_states(struct frame_walker *walker)
{
    for (size_t i = 0; i < walker->thread_states.capacity; i++)
        free(walker->thread_states.slots[i].value);
    id_map_deinit(&walker->thread_states);
    walker->thread_states = (struct id_map){0};
}

void frame_walker_deinit(struct frame_walker *walker)
{
    code_cache_deinit(&walker->codes);
    forget_thread_states(walker);
    free(walker->frames.items);
}

static uint64_t current_frame(const struct python_layout *layout, struct heap *heap, uint64_t state)
{
    if (layout->thread.current_frame)
        return heap_word(heap, state + layout->thread.current_frame);
    return heap_word(heap,
                     heap_word(heap, state + layout->thread.cframe) + layout->cframe.current_frame);
}

/* A thread may have more states than one, such as that of a thread that it is starting. */
static bool is_running_state(const struct python_layout *layout, struct heap *heap, uint64_t state,
                             uint64_t thread_pointer)
{
    uint64_t id = heap_word(heap, state + layout->thread.thread_id);
    return thread_pointer - id < LARGEST_THREAD_DESCRIPTOR && current_frame(layout, heap, state);
}

/* Other threads change these lists meanwhile, which can only make the search fail. */
static uint64_t search_thread_state(const struct frame_walker *walker, struct heap *heap,
                                    uint64_t thread_pointer)
{
    const struct python_layout *layout = walker->codes.layout;
    size_t steps = 0;
    uint64_t interpreter =
        heap_word(heap, walker->runtime_address + layout->runtime.interpreters_head);
    for (; interpreter && steps++ < MOST_THREAD_STATES;
         interpreter = heap_word(heap, interpreter + layout->interpreter.next)) {
        uint64_t state = heap_word(heap, interpreter + layout->interpreter.threads_head);
        for (; state && steps++ < MOST_THREAD_STATES;
             state = heap_word(heap, state + layout->thread.next))
            if (is_running_state(layout, heap, state, thread_pointer))
                return state;
    }
    heap->failed |= steps >= MOST_THREAD_STATES;
    return 0;
}

static uint64_t find_thread_state(struct frame_walker *walker, struct heap *heap,
                                  uint64_t thread_pointer)
{
    const uint64_t *known = id_map_get(&walker->thread_states, thread_pointer);
    if (known && is_running_state(walker->codes.layout, heap, *known, thread_pointer))
        return *known;
    heap->failed = false; /* that state has been freed */
    uint64_t state = search_thread_state(walker, heap, thread_pointer);
    if (!state)
        return 0;
    if (walker->thread_states.count >= MOST_THREAD_STATES)
        forget_thread_states(walker);
    uint64_t *kept = xmalloc(sizeof *kept);
    *kept = state;
    free(id_map_put(&walker->thread_states, thread_pointer, kept));
    return state;
}

static bool add_frame(struct frame_walker *walker, struct heap *heap, uint64_t frame,
                      uint64_t stack_address)
{
    const struct python_layout *layout = walker->codes.layout;
    uint64_t code = heap_word(heap, frame + layout->frame.code) & ~(uint64_t)REFERENCE_TAG_BITS;
    uint64_t position = heap_number(heap, frame + layout->frame.instruction,
                                    layout->minor_version == 10 ? sizeof(int) : sizeof(uint64_t));
    struct interpreted_frame described;
    if (!code_cache_describe(&walker->codes, heap, code, position, &described))
        return false;
    described.stack_address = stack_address;
    if (described.name)
        array_push(&walker->frames, described);
    return true;
}

/* Up to 3.11, each call of the loop links a CFrame on the C stack to the thread's last one; the
 * chain ends in the thread state itself. In 3.10 a call runs one frame. In 3.11 it runs all those
 * down to the current frame of the call before. */
static bool walk_with_cframes(struct frame_walker *walker, struct heap *heap, uint64_t state)
{
    const struct python_layout *layout = walker->codes.layout;
    uint64_t frame = current_frame(layout, heap, state);
    uint64_t cframe = heap_word(heap, state + layout->thread.cframe);
    for (size_t steps = 0; steps < MOST_FRAMES; steps++) {
        if (cframe - state < LARGEST_THREAD_STATE)
            return !frame;
        uint64_t outer = heap_word(heap, cframe + layout->cframe.previous);
        if (layout->minor_version == 11 &&
            frame == heap_word(heap, outer + layout->cframe.current_frame)) {
            cframe = outer;
            continue;
        }
        if (!add_frame(walker, heap, frame, cframe))
            return false;
        frame = heap_word(heap, frame + layout->frame.previous);
        if (layout->minor_version == 10)
            cframe = outer;
    }
    return false;
}

/* From 3.12, each call of the loop puts an entry frame on the C stack, above those that it runs. */
static bool walk_with_entry_frames(struct frame_walker *walker, struct heap *heap, uint64_t state)
{
    const struct python_layout *layout = walker->codes.layout;
    uint64_t frame = current_frame(layout, heap, state);
    size_t placed = 0;
    for (size_t steps = 0; frame && steps < MOST_FRAMES; steps++) {
        if (heap_number(heap, frame + layout->frame.owner, 1) >= FIRST_ENTRY_OWNER)
            while (placed < walker->frames.count)
                walker->frames.items[placed++].stack_address = frame;
        else if (!add_frame(walker, heap, frame, 0))
            return false;
        frame = heap_word(heap, frame + layout->frame.previous);
    }
    return !frame && placed == walker->frames.count;
}

static bool is_collecting(const struct frame_walker *walker, struct heap *heap, uint64_t state)
{
    const struct python_layout *layout = walker->codes.layout;
    uint64_t interpreter = heap_word(heap, state + layout->thread.interpreter);
    if (heap_number(heap, interpreter + layout->interpreter.gc_collecting, sizeof(int)) != 1)
        return false;
    uint64_t gil = layout->runtime.gil ? walker->runtime_address + layout->runtime.gil
                                       : heap_word(heap, interpreter + layout->interpreter.gil);
    return heap_word(heap, gil + GIL_LAST_HOLDER) == state;
}

static void add_collector_frame(struct frame_walker *walker)
{
    array_push(&walker->frames, {0});
    struct interpreted_frame *frames = walker->frames.items;
    memmove(frames + 1, frames, (walker->frames.count - 1) * sizeof *frames);
    frames[0] = (struct interpreted_frame){GARBAGE_COLLECTOR_FRAME, "", .is_library = true,
                                           .stack_address = frames[1].stack_address};
}

enum frames_outcome frame_walker_read(struct frame_walker *walker, struct heap *heap,
                                      uint64_t thread_pointer)
{
    walker->frames.count = 0;
    code_cache_begin(&walker->codes);
    uint64_t state = find_thread_state(walker, heap, thread_pointer);
    if (!state)
        return heap->failed ? FRAMES_INCONSISTENT : FRAMES_NONE;
    bool is_whole = walker->codes.layout->frame.owner ? walk_with_entry_frames(walker, heap, state)
                                                      : walk_with_cframes(walker, heap, state);
    if (!is_whole || heap->failed) {
        walker->frames.count = 0;
        return FRAMES_INCONSISTENT;
    }
    if (walker->marks_collector && walker->frames.count && is_collecting(walker, heap, state))
        add_collector_frame(walker);
    return FRAMES_READ;
}
