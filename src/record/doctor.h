/* What this machine lets flame do, found by trying each thing. */
#ifndef FLAME_RECORD_DOCTOR_H
#define FLAME_RECORD_DOCTOR_H

#include "base/buffer.h"

/* Appends a line of plain text for each thing, and the remedies under each that fails. With
 * `may_use_sudo` it also tries `sudo -n`. It starts and reaps children of its own, takes a tenth
 * of a second, and returns whether some sampler works. The caller has one thread. */
bool doctor_examine(bool may_use_sudo, struct buffer *report);

#endif
