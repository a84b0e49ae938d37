/* Turns registers and a copy of the stack into frames and a reason for stopping. It never touches
 * the process, so a sample can be unwound at any later time. A step that no table describes has to
 * end after a call instruction, or the stack is cut there. One thread uses it. */
#ifndef FLAME_UNWIND_UNWINDER_H
#define FLAME_UNWIND_UNWINDER_H

#include "base/array.h"
#include "image/address_space.h"
#include "unwind/registers.h"

enum { MOST_FRAMES = 1 << 15 };

enum stop_reason {
    STOP_ROOT,        /* the thread's first frame: the stack is whole */
    STOP_END_OF_COPY, /* more of the stack would lead further */
    STOP_NO_CALLER,   /* no table or frame pointer leads on, or not to code */
    STOP_TOO_DEEP,
};

struct code_address {
    const struct image *image; /* null for an unmapped address */
    uint64_t address;          /* the image's; for a caller, inside the call instruction */
};

struct stack_frame {
    struct code_address code;
    uint64_t sp;      /* 0 where unknown */
    uint64_t pc_slot; /* where on the stack its pc was found; 0 if it was not */
    uint32_t region;  /* two frames with one image and one nonzero region are in one function */
};

typedef ARRAY(struct stack_frame) frame_array;

/* The frame that a walk has reached. */
struct walk_position {
    struct registers registers;
    uint64_t pc_slot;
    bool interrupted;         /* by the sample or a signal; else the pc is a return address */
    bool sp_is_lower_bound;   /* after a step by frame pointer on AArch64 */
    bool called_python;       /* its callee is Python's interpreter */
    uint64_t missing_address; /* after STOP_END_OF_COPY */
};

struct unwinder {
    const struct architecture *architecture;
    struct rule_cache *rules;
};

/* Null for a machine (EM_*) that it does not know. */
struct unwinder *unwinder_create(uint16_t machine);
void unwinder_destroy(struct unwinder *unwinder);

/* From perf's registers: a value for each bit of `mask`. False without the pc and stack pointer. */
bool unwinder_start(const struct unwinder *unwinder, uint64_t mask, const uint64_t *values,
                    struct walk_position *position);
uint64_t unwinder_sp(const struct unwinder *unwinder, const struct walk_position *position);

/* Appends the frame at `position` and its callers, and leaves `position` at the last of them. To go
 * on with more of the stack, remove that frame and call again. */
enum stop_reason unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                               const struct stack_copy *stack, struct walk_position *position,
                               frame_array *frames);

#endif
