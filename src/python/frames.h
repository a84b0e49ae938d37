/* Walks the frames of one stopped thread, and finds for each the call of the interpreter's loop
 * that runs it. The thread may have been stopped at any instruction, so all that is read is checked
 * against the rest, and a stack that does not fit together is not returned. */
#ifndef FLAME_PYTHON_FRAMES_H
#define FLAME_PYTHON_FRAMES_H

#include "python/code.h"
#include "sample/interpreter.h"

struct frame_walker {
    struct code_cache codes;
    uint64_t runtime_address;
    bool marks_collector; /* with a frame of its own, where no symbol would name it */

    struct id_map thread_states;    /* where each was last found, by thread pointer */
    ARRAY(uint64_t) running_states; /* of the stopped thread */
    ARRAY(struct interpreted_frame) frames;
};

void frame_walker_deinit(struct frame_walker *walker);

/* Leaves the stack in `walker->frames`, leaf first. */
enum frames_outcome frame_walker_read(struct frame_walker *walker, struct heap *heap,
                                      const struct stopped_thread *thread);

#endif
