#include "stacks/joiner.h"

#include "stacks/overlap.h"

enum { MOST_LEAF_ONLY_SAMPLES = 2 };

void joiner_deinit(struct joiner *joiner)
{
    free(joiner->previous.items);
}

bool joiner_complete(const struct joiner *joiner, frame_array *cut, uint64_t loss_count,
                     size_t least_matching_frames)
{
    return loss_count == joiner->loss_count &&
           join_stack(cut, &joiner->previous, least_matching_frames);
}

/* A sample or two that have only their leaf are no reason to forget the stack before them. Neither
 * are any number while the stack grows into a new page, of which the kernel can copy nothing. */
static bool should_skip(struct joiner *joiner, const struct sample_frames *frames)
{
    bool is_leaf_only = !frames->is_whole && frames->user.count == 1;
    uint64_t sp = frames->user.count ? frames->user.items[0].sp : 0;
    bool is_growing = frames->can_join && sp <= joiner->last_sp;
    joiner->last_sp = sp;
    joiner->leaf_only_count = is_leaf_only ? joiner->leaf_only_count + !is_growing : 0;
    return is_leaf_only && joiner->leaf_only_count <= MOST_LEAF_ONLY_SAMPLES;
}

void joiner_remember(struct joiner *joiner, struct sample_frames *frames, uint64_t loss_count)
{
    if (should_skip(joiner, frames))
        return;
    frame_array spare = joiner->previous;
    joiner->previous = frames->user;
    frames->user = spare;
    if (!frames->is_whole)
        joiner->previous.count = 0;
    joiner->loss_count = loss_count;
}
