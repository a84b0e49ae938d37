/* `--no-unwind`: events kept in the profile itself, and unwound whenever it is read. They are zstd
 * frames, each of a preamble and encoded events (docs/file-format.md). */
#ifndef FLAME_REPLAY_RAW_EVENTS_H
#define FLAME_REPLAY_RAW_EVENTS_H

#include "base/cursor.h"
#include "profile/profile.h"
#include "stacks/stacks.h"

struct raw_writer;

/* Appends at most `limit` bytes to `out` in all; whoever takes them from there may empty it. */
struct raw_writer *raw_writer_create(const struct stack_options *options, uint64_t start_time,
                                     size_t limit, struct buffer *out);
/* Flushes first. Accepts null. */
void raw_writer_destroy(struct raw_writer *writer);

/* False, and the event is not kept, if it might not fit. `image` is an EVENT_MAP's file, whose
 * build ID lets another machine find it. */
bool raw_writer_add(struct raw_writer *writer, const struct event *event,
                    const struct image *image);
/* Writes out what it holds, and records that the waits that are still open last until `time`. */
void raw_writer_advance(struct raw_writer *writer, uint64_t time);

/* Unpacks the next frame into `bytes`, and points `events` at its events. False if it is damaged.
 */
bool raw_frame_unpack(struct cursor *frames, struct buffer *bytes, struct cursor *events);

/* Turns the profile's raw events, if it has any, into stacks. */
struct error *raw_events_unwind(struct profile *profile, const char *symbol_directory);

#endif
