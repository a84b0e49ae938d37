/* Reads a `.flame` file (docs/file-format.md) of any release. Any prefix of a file is valid. */
#ifndef FLAME_STREAM_READER_H
#define FLAME_STREAM_READER_H

#include "profile/profile.h"

/* Whether these first bytes of a file are ours. */
bool stream_recognise(const void *head, size_t size);

/* Fills a profile that is initialised and empty. `path` is for messages. */
struct error *stream_decode(const void *data, size_t size, const char *path,
                            struct profile *profile);

#endif
