/* Turns samples into stacks: kernel frames, unwinding, and completing what the stack copy cut off.
 * This header is all that other folders see. A cut stack is completed from the kernel's
 * frame-pointer chain (sample_frames.h), from snapshots of the running thread (live_stack.h), or,
 * where those cannot be taken, from the thread's previous stack (joiner.h).
 *
 * A cut stack may have to wait for later snapshots, so stacks come out through a callback, one for
 * each sample and in order within each thread. All of it runs on the thread that drains the rings,
 * and a warm sample allocates nothing. */
#ifndef FLAME_STACKS_STACKS_H
#define FLAME_STACKS_STACKS_H

#include "sample/event.h"
#include "unwind/unwinder.h"

enum call_graph { CALL_GRAPH_DWARF, CALL_GRAPH_FRAME_POINTER, CALL_GRAPH_NONE };

struct stack_options {
    enum call_graph call_graph;
    uint16_t machine; /* EM_*: whose registers the samples hold */
    bool live;        /* samples are fresh, so the processes' stacks may be read */
    bool joiner;
    unsigned joiner_min_matching_nodes;
};

struct built_stack {
    /* Leaf first, and borrowed until the callback returns. */
    const frame_array *kernel_frames, *user_frames;
    enum stop_reason stop; /* why the sample's own frames end */
    bool truncated;        /* it does not reach the thread's first frame */
    bool joined;           /* it does, thanks to more than its own sample */
};

struct stack_builder;
/* What the builder remembers of one thread since its last exec. */
struct thread_stacks;

/* `owner` is the pointer that the thread was created with. */
typedef void stack_callback(void *owner, const struct built_stack *stack);

struct stack_builder *stack_builder_create(const struct stack_options *options,
                                           struct image_set *images, stack_callback *callback);
/* Destroy its threads first. */
void stack_builder_destroy(struct stack_builder *builder);

struct thread_stacks *thread_stacks_create(struct stack_builder *builder, void *owner);
/* Flushes first. */
void thread_stacks_destroy(struct thread_stacks *thread);

/* `event` is an EVENT_SAMPLE or EVENT_WAIT. `space` is borrowed for the call only. */
void thread_stacks_add(struct thread_stacks *thread, const struct address_space *space,
                       const struct event *event);
/* Emits the stacks that are waiting, as they are. */
void thread_stacks_flush(struct thread_stacks *thread);

/* For a sample with registers and all of its stack that there is to have. It is unwound whatever
 * the call graph, and at once. `*frames` is borrowed until the next call. Returns whether it is
 * whole. */
bool stack_builder_unwind(struct stack_builder *builder, const struct address_space *space,
                          const struct sample *sample, const frame_array **frames);

/* Samples were lost, so the next ones do not follow the last. */
void stack_builder_note_loss(struct stack_builder *builder);
/* Emits the stacks that have waited since before `time`. */
void stack_builder_flush_before(struct stack_builder *builder, uint64_t time);
/* Whether stacks are being cut now, so that draining the rings sooner would complete more. Drain at
 * uneven intervals then: snapshots in step with a loop in the program would look stable. */
bool stack_builder_wants_fresh_samples(const struct stack_builder *builder);

#endif
