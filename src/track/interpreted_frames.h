/* Lasting copies of the interpreted frames that samples only lend. Equal frames get one copy, so
 * they can be compared by address. A copy never moves or changes, so another thread may read it
 * while the set grows. */
#ifndef FLAME_TRACK_INTERPRETED_FRAMES_H
#define FLAME_TRACK_INTERPRETED_FRAMES_H

#include "sample/event.h"

struct interpreted_frame_set;

struct interpreted_frame_set *interpreted_frame_set_create(void);
/* Accepts null. */
void interpreted_frame_set_destroy(struct interpreted_frame_set *set);

/* The copy has no `stack_address`. */
const struct interpreted_frame *interpreted_frame_set_intern(struct interpreted_frame_set *set,
                                                             const struct interpreted_frame *frame);

/* The bytes that the copies take. Accepts null. */
size_t interpreted_frame_set_size(const struct interpreted_frame_set *set);

#endif
