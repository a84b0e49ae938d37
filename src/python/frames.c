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
    free(walker->running_states.items);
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
                             const struct stopped_thread *thread)
{
    uint64_t id = heap_word(heap, state + layout->thread.thread_id);
    return thread->thread_pointer - id < LARGEST_THREAD_DESCRIPTOR &&
           current_frame(layout, heap, state);
}

/* Up to 3.12, any thread may run a subinterpreter with the state of the one that made it, so there
 * the C stack has to tell. A thread's descriptor lies just above its stack, and the first thread's
 * stack above all else. */
static bool runs_on_own_stack(const struct python_layout *layout, struct heap *heap, uint64_t state,
                              const struct stopped_thread *thread)
{
    uint64_t cframe = heap_word(heap, state + layout->thread.cframe);
    return cframe >= thread->stack_pointer &&
           (thread->thread_pointer < thread->stack_pointer || cframe < thread->thread_pointer);
}

static uint64_t first_interpreter(const struct frame_walker *walker, struct heap *heap)
{
    return heap_word(heap,
                     walker->runtime_address + walker->codes.layout->runtime.interpreters_head);
}

/* Other threads change these lists meanwhile, which can only make the search fail. */
static void search_thread_states(struct frame_walker *walker, struct heap *heap,
                                 const struct stopped_thread *thread, bool has_subinterpreters)
{
    const struct python_layout *layout = walker->codes.layout;
    bool goes_by_stack = has_subinterpreters && layout->thread.cframe;
    size_t steps = 0;
    for (uint64_t interpreter = first_interpreter(walker, heap);
         interpreter && steps++ < MOST_THREAD_STATES;
         interpreter = heap_word(heap, interpreter + layout->interpreter.next)) {
        uint64_t state = heap_word(heap, interpreter + layout->interpreter.threads_head);
        while (state && steps++ < MOST_THREAD_STATES &&
               !(goes_by_stack ? runs_on_own_stack : is_running_state)(layout, heap, state, thread))
            state = heap_word(heap, state + layout->thread.next);
        if (state)
            array_push(&walker->running_states, state);
    }
    heap->failed |= steps >= MOST_THREAD_STATES;
}

/* A thread has one in each interpreter that it is in. */
static void find_running_states(struct frame_walker *walker, struct heap *heap,
                                const struct stopped_thread *thread)
{
    const struct python_layout *layout = walker->codes.layout;
    walker->running_states.count = 0;
    uint64_t first = first_interpreter(walker, heap);
    bool has_subinterpreters = first && heap_word(heap, first + layout->interpreter.next);
    const uint64_t *known = id_map_get(&walker->thread_states, thread->thread_pointer);
    if (known && !has_subinterpreters && is_running_state(layout, heap, *known, thread)) {
        array_push(&walker->running_states, *known);
        return;
    }
    heap->failed = false; /* that state has been freed */
    search_thread_states(walker, heap, thread, has_subinterpreters);
    if (has_subinterpreters || !walker->running_states.count)
        return;
    if (walker->thread_states.count >= MOST_THREAD_STATES)
        forget_thread_states(walker);
    uint64_t *kept = xmalloc(sizeof *kept);
    *kept = walker->running_states.items[0];
    free(id_map_put(&walker->thread_states, thread->thread_pointer, kept));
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
 * down to the current frame of the call before. A greenlet's chain has one more, without a frame.
 */
static bool walk_with_cframes(struct frame_walker *walker, struct heap *heap, uint64_t state)
{
    const struct python_layout *layout = walker->codes.layout;
    uint64_t frame = current_frame(layout, heap, state);
    uint64_t cframe = heap_word(heap, state + layout->thread.cframe);
    for (size_t steps = 0; steps < MOST_FRAMES; steps++) {
        if (cframe - state < LARGEST_THREAD_STATE)
            return !frame;
        uint64_t outer = heap_word(heap, cframe + layout->cframe.previous);
        bool has_run_out = layout->minor_version == 10
                               ? !frame
                               : frame == heap_word(heap, outer + layout->cframe.current_frame);
        if (has_run_out) {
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
    size_t placed = walker->frames.count;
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

/* The frames from `start` on are another interpreter's. The C stack says how they nest. */
static void merge_frames(struct frame_walker *walker, size_t start)
{
    struct interpreted_frame *frames = walker->frames.items;
    AUTO_FREE struct interpreted_frame *earlier = xcalloc(start, sizeof *earlier);
    memcpy(earlier, frames, start * sizeof *earlier);
    for (size_t taken = 0, next = start; taken < start;) {
        size_t place = taken + next - start;
        bool is_inner = next < walker->frames.count &&
                        frames[next].stack_address < earlier[taken].stack_address;
        frames[place] = is_inner ? frames[next++] : earlier[taken++];
    }
}

enum frames_outcome frame_walker_read(struct frame_walker *walker, struct heap *heap,
                                      const struct stopped_thread *thread)
{
    walker->frames.count = 0;
    code_cache_begin(&walker->codes);
    find_running_states(walker, heap, thread);
    if (!walker->running_states.count)
        return heap->failed ? FRAMES_INCONSISTENT : FRAMES_NONE;
    bool is_in_collector = false;
    array_for_each (state, &walker->running_states) {
        size_t start = walker->frames.count;
        bool is_whole = walker->codes.layout->frame.owner
                            ? walk_with_entry_frames(walker, heap, *state)
                            : walk_with_cframes(walker, heap, *state);
        if (!is_whole || heap->failed || walker->frames.count > MOST_FRAMES) {
            walker->frames.count = 0;
            return FRAMES_INCONSISTENT;
        }
        if (start)
            merge_frames(walker, start);
        is_in_collector |= walker->marks_collector && is_collecting(walker, heap, *state);
    }
    if (is_in_collector && walker->frames.count)
        add_collector_frame(walker);
    return FRAMES_READ;
}
