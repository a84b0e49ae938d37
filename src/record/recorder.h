/* The recorder process: it starts the command and the sampler, drains the rings until the command
 * ends, and finishes the file. */
#ifndef FLAME_RECORD_RECORDER_H
#define FLAME_RECORD_RECORDER_H

#include "record/control.h"

/* Runs in a fresh fork of the supervisor, with every signal blocked, and reports through `control`.
 */
void recorder_run(const struct record_options *options, struct control *control);

#endif
