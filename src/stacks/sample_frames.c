#include "stacks/sample_frames.h"

#include <linux/perf_event.h>

#include "unwind/chain.h"

/* The part of the sample's chain that follows `marker`, or else just the sampled address. */
static struct chain chain_part(const struct sample *sample, uint64_t marker)
{
    size_t start = 0;
    while (start < sample->chain_length && sample->chain[start++] != marker)
        continue;
    size_t end = start;
    while (end < sample->chain_length && sample->chain[end] < (uint64_t)PERF_CONTEXT_MAX)
        end++;
    if (end == start)
        return (struct chain){&sample->address,
                              sample->in_kernel == (marker == (uint64_t)PERF_CONTEXT_KERNEL)};
    return (struct chain){sample->chain + start, end - start,
                          end >= (sample->full_chain_length ?: PERF_MAX_STACK_DEPTH + 1)};
}

static void add_kernel_frames(struct image_set *images, const struct sample *sample,
                              frame_array *frames)
{
    struct chain chain = chain_part(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    for (size_t i = 0; i < chain.length; i++)
        array_push(frames, {{image_set_kernel(images), chain.addresses[i] - (i > 0)}});
}

/* A chain does not say why it ends, so only the plain cases count as cut. */
static void take_chain(const struct sample_unwinder *tools, const struct address_space *space,
                       const struct sample *sample, struct sample_frames *frames)
{
    struct chain chain = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    chain_append(&chain, tools->unwinder, space, &frames->user);
    if (sample->in_kernel && frames->user.count && !frames->user.items[0].code.image)
        frames->user.count = 0; /* inside execve() */
    frames->stop = chain.is_full ? STOP_TOO_DEEP : STOP_NO_CALLER;
    frames->is_whole = !sample->chain_length || (!chain.is_full && frames->user.count != 1);
}

static void unwind_copy(const struct sample_unwinder *tools, const struct address_space *space,
                        const struct sample *sample, struct sample_frames *frames,
                        struct sample_walk *walk)
{
    /* Inside execve() the registers belong to a program that is gone. */
    if (sample->in_kernel && !sample->stack_size &&
        !address_space_find(space, walk->start.registers.pc)) {
        frames->is_whole = true;
        return;
    }
    walk->stack = (struct stack_copy){unwinder_sp(tools->unwinder, &walk->start), sample->stack,
                                      sample->stack_size};
    walk->end = walk->start;
    enum stop_reason reason =
        unwinder_walk(tools->unwinder, space, &walk->stack, &walk->end, &frames->user);
    walk->frame_count = frames->user.count;
    frames->stop = reason;
    frames->is_whole = reason == STOP_ROOT;
    if (reason != STOP_END_OF_COPY || !tools->options->joiner)
        return;
    struct chain chain = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    frames->is_joined = chain_continue(&chain, tools->unwinder, space, &walk->stack, &walk->start,
                                       &walk->end, &frames->user);
    frames->is_whole = frames->is_joined;
    frames->can_join = !frames->is_joined;
}

void sample_frames_mark_joined(struct sample_frames *frames)
{
    frames->is_whole = frames->is_joined = true;
    frames->can_join = false;
}

void sample_unwind(const struct sample_unwinder *tools, const struct address_space *space,
                   const struct sample *sample, struct sample_frames *frames,
                   struct sample_walk *walk)
{
    *frames = (struct sample_frames){frames->kernel, frames->user};
    frames->kernel.count = 0;
    frames->user.count = 0;
    add_kernel_frames(tools->images, sample, &frames->kernel);
    bool can_unwind = tools->options->call_graph == CALL_GRAPH_DWARF && tools->unwinder;
    if (can_unwind && sample->register_abi == REGISTERS_64 &&
        unwinder_start(tools->unwinder, sample->register_mask, sample->registers, &walk->start)) {
        unwind_copy(tools, space, sample, frames, walk);
        return;
    }
    take_chain(tools, space, sample, frames);
    /* Nothing here can tell whether a 32-bit program's chain is sound. */
    if (can_unwind && sample->register_abi == REGISTERS_32 && frames->user.count) {
        frames->user.count = 1;
        frames->is_whole = false;
    }
}
