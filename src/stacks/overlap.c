#include "stacks/overlap.h"

static bool is_same_code(const struct stack_frame *a, const struct stack_frame *b)
{
    return a->code.address == b->code.address && a->code.image == b->code.image;
}

bool is_same_function(const struct stack_frame *a, const struct stack_frame *b)
{
    return is_same_code(a, b) ||
           (a->code.image == b->code.image && a->region && a->region == b->region);
}

static bool is_same_call(const struct stack_frame *a, const struct stack_frame *b, bool anywhere)
{
    return a->sp == b->sp && (anywhere ? is_same_function(a, b) : is_same_code(a, b));
}

/* The outermost frame with this stack pointer, or the count. Stack pointers need not be in order: a
 * signal handler may have a stack of its own. */
static size_t find_frame(const frame_array *frames, uint64_t sp)
{
    for (size_t i = frames->count; i-- > 0;)
        if (frames->items[i].sp == sp)
            return i;
    return frames->count;
}

/* Frames past the anchor came from the kernel's frame-pointer chain. */
static bool agrees_with_chain(const struct overlap *overlap, const frame_array *cut,
                              const frame_array *whole)
{
    for (size_t i = 1; overlap->anchor + i < cut->count; i++)
        if (overlap->position + i >= whole->count ||
            !is_same_code(&cut->items[overlap->anchor + i], &whole->items[overlap->position + i]))
            return false;
    return true;
}

struct overlap overlap_find(const frame_array *cut, const frame_array *whole)
{
    size_t placed = cut->count;
    while (placed && !cut->items[placed - 1].sp)
        placed--;
    if (!placed)
        return (struct overlap){0};
    struct overlap overlap = {placed - 1, find_frame(whole, cut->items[placed - 1].sp)};
    overlap.exists =
        overlap.position < whole->count &&
        is_same_call(&cut->items[overlap.anchor], &whole->items[overlap.position], true) &&
        agrees_with_chain(&overlap, cut, whole);
    if (!overlap.exists)
        return overlap;

    /* A sample catches its leaf at any instruction, so only the function can be compared. */
    size_t most = MIN(overlap.anchor, overlap.position) + 1;
    while (overlap.length < most && is_same_call(&cut->items[overlap.anchor - overlap.length],
                                                 &whole->items[overlap.position - overlap.length],
                                                 overlap.length + 1 == most))
        overlap.length++;
    overlap.covers_cut = overlap.length > overlap.anchor;
    overlap.covers_whole = overlap.length > overlap.position;
    return overlap;
}

void overlap_join(const struct overlap *overlap, frame_array *cut, const frame_array *whole)
{
    cut->count = overlap->anchor + 1;
    frame_array_append(cut, whole->items + overlap->position + 1,
                       whole->count - overlap->position - 1);
}

bool join_stack(frame_array *cut, const frame_array *whole, size_t least_matching_frames)
{
    struct overlap overlap = overlap_find(cut, whole);
    if (overlap.length < MAX(least_matching_frames, 1) ||
        overlap.anchor + whole->count - overlap.position > MOST_FRAMES)
        return false;
    overlap_join(&overlap, cut, whole);
    return true;
}

void frame_array_append(frame_array *frames, const struct stack_frame *items, size_t count)
{
    array_reserve(frames, frames->count + count);
    if (count)
        memcpy(frames->items + frames->count, items, count * sizeof *items);
    frames->count += count;
}
