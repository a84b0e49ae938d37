/* Events as bytes, for the spool and for `--no-unwind`. Profiles hold this form, so what it says
 * today keeps its meaning (docs/file-format.md). A sample keeps only the valid part of its stack
 * copy. */
#ifndef FLAME_SAMPLE_EVENT_CODEC_H
#define FLAME_SAMPLE_EVENT_CODEC_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "sample/event.h"

/* Appends a multiple of eight bytes. */
void event_encode(const struct event *event, struct buffer *out);

/* Delivers events until the cursor ends; false if one is malformed. The bytes are aligned to eight.
 */
bool events_decode(struct cursor *cursor, const struct event_sink *sink);

#endif
