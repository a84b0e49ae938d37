/* Reads a `.flame` file (docs/file-format.md) of any release. The file need not be trusted: memory
 * and time are bounded by its size. */
#ifndef FLAME_STREAM_READER_H
#define FLAME_STREAM_READER_H

#include "profile/profile.h"

/* Whether these first bytes of a file are ours. */
bool stream_recognise(const void *head, size_t size);

/* Fills a profile that is initialised and empty. `path` is for messages. Any prefix of a file is
 * valid, and has a FACT_FINISHED of 0. A damaged chunk is an error. */
struct error *stream_decode(const void *data, size_t size, const char *path,
                            struct profile *profile);

#endif
