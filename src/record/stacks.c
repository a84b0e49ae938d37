#include "record/stacks.h"

#include <linux/perf_event.h>

/* The default of kernel.perf_event_max_stack. */
enum { LONGEST_CHAIN = 127 };

struct stack_builder {
    struct stack_options options;
    struct image_set *images;
    struct unwinder *unwinder; /* null for an unknown machine */
    stack_callback *callback;
    void *context;
    frame_array frames;
    ARRAY(struct code_address) addresses;
};

struct thread_stacks {
    struct stack_builder *builder;
    void *owner;
};

struct chain {
    const uint64_t *addresses;
    size_t length;
};

struct stack_builder *stack_builder_create(const struct stack_options *options,
                                           struct image_set *images, stack_callback *callback,
                                           void *context)
{
    struct stack_builder *builder = xmalloc(sizeof *builder);
    *builder = (struct stack_builder){*options, images, unwinder_create(options->machine), callback,
                                      context};
    return builder;
}

void stack_builder_destroy(struct stack_builder *builder)
{
    if (!builder)
        return;
    unwinder_destroy(builder->unwinder);
    free(builder->frames.items);
    free(builder->addresses.items);
    free(builder);
}

struct thread_stacks *thread_stacks_create(struct stack_builder *builder, void *owner)
{
    struct thread_stacks *thread = xmalloc(sizeof *thread);
    *thread = (struct thread_stacks){builder, owner};
    return thread;
}

void thread_stacks_destroy(struct thread_stacks *thread)
{
    free(thread);
}

static struct chain chain_part(const struct sample *sample, uint64_t marker)
{
    size_t start = 0;
    while (start < sample->chain_length && sample->chain[start++] != marker)
        continue;
    size_t end = start;
    while (end < sample->chain_length && sample->chain[end] < (uint64_t)PERF_CONTEXT_MAX)
        end++;
    return (struct chain){end > start ? sample->chain + start : NULL, end - start};
}

static void add_kernel_frames(struct stack_builder *builder, const struct sample *sample)
{
    struct chain chain = chain_part(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    if (!chain.length && sample->in_kernel)
        chain = (struct chain){&sample->address, 1};
    for (size_t i = 0; i < chain.length; i++)
        array_push(&builder->frames,
                   {.code = {image_set_kernel(builder->images), chain.addresses[i] - (i > 0)}});
}

/* Returns whether the stack is whole, as far as a chain can tell. */
static bool add_chain_frames(struct stack_builder *builder, const struct address_space *space,
                             const struct sample *sample)
{
    size_t kernel_count = builder->frames.count;
    struct chain chain = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    if (!chain.length && !sample->in_kernel)
        chain = (struct chain){&sample->address, 1};
    for (size_t i = 0; i < chain.length; i++) {
        uint64_t runtime_address = chain.addresses[i] - (i > 0);
        const struct mapping *mapping = address_space_find(space, runtime_address);
        if (mapping)
            array_push(&builder->frames, {{mapping->image, runtime_address - mapping->bias}});
        else if (!builder->frames.count)
            array_push(&builder->frames, {{NULL, runtime_address}});
        else
            break;
    }
    if (!sample->chain_length)
        return true;
    return builder->frames.count < LONGEST_CHAIN && builder->frames.count != kernel_count + 1;
}

static bool add_user_frames(struct stack_builder *builder, const struct address_space *space,
                            const struct sample *sample)
{
    struct walk_position position;
    if (builder->options.call_graph != CALL_GRAPH_DWARF || !builder->unwinder ||
        sample->register_abi != REGISTERS_64 ||
        !unwinder_start(builder->unwinder, sample->register_mask, sample->registers, &position))
        return add_chain_frames(builder, space, sample);
    /* Inside execve() the registers belong to a program that is gone. */
    if (sample->in_kernel && !sample->stack_size &&
        !address_space_find(space, position.registers.pc))
        return true;
    const struct stack_copy stack = {unwinder_sp(builder->unwinder, &position), sample->stack,
                                     sample->stack_size};
    return unwinder_walk(builder->unwinder, space, &stack, &position, &builder->frames) ==
           STOP_ROOT;
}

void thread_stacks_add(struct thread_stacks *thread, const struct address_space *space,
                       const struct event *event)
{
    struct stack_builder *builder = thread->builder;
    const struct sample *sample = &event->sample;
    builder->frames.count = 0;
    add_kernel_frames(builder, sample);
    bool whole = add_user_frames(builder, space, sample);

    builder->addresses.count = 0;
    array_for_each (frame, &builder->frames)
        array_push(&builder->addresses, frame->code);
    const struct built_stack stack = {event->kind,
                                      sample->source,
                                      sample->count,
                                      event->time,
                                      sample->period,
                                      builder->addresses.items,
                                      builder->addresses.count,
                                      !whole};
    builder->callback(builder->context, thread->owner, &stack);
}

void thread_stacks_flush(struct thread_stacks *thread)
{
}

void stack_builder_note_loss(struct stack_builder *builder)
{
}

void stack_builder_flush_before(struct stack_builder *builder, uint64_t time)
{
}

bool stack_builder_wants_fresh_samples(const struct stack_builder *builder)
{
    return false;
}
