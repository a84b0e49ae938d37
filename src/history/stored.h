/* The `.history` file. Every later release must open what this writes.
 *
 * It is "FLAMEHIS", a byte with the version, and one zstd frame with its size and checksum. In the
 * frame, text ends with a NUL and numbers are LEB128, in zigzag form where they have a sign (±):
 *
 *   repository
 *   count, and for each merged artifact: id
 *   count, and for each series:          kind, bigger is better, name, unit
 *   count, and for each commit:          id, parent, machine, order, run, attempt, time,
 *     count, and for each value:         ±(series less the one before) * 2 + is paired,
 *                                        ±(level less the series' last),
 *                                        and if it is paired: ±ratio, margin
 *
 * Bytes after that are ignored, so a later release can add some without a new version. */
#ifndef FLAME_HISTORY_STORED_H
#define FLAME_HISTORY_STORED_H

#include "base/buffer.h"
#include "history/history.h"

#define HISTORY_SUFFIX ".history"

enum { LARGEST_HISTORY = 5 << 20 };

/* Fills an empty buffer with the newest commits that fit the limits. Returns how many old ones did
 * not. */
size_t history_encode(const struct history *history, struct buffer *out);

/* Whether the path is a regular file that starts as a record does. */
bool history_recognise(const char *path);

/* Merges the stored record into `history`, or fails and leaves that as it was. The error's code is
 * ENOTSUP for a version that is yet to come. */
struct error *history_decode(const void *data, size_t size, struct history *history);

#endif
