/* Reads pprof's profile.proto, once it is unpacked. Each sample type is a metric. */
#ifndef FLAME_FORMAT_PPROF_READER_H
#define FLAME_FORMAT_PPROF_READER_H

#include "base/buffer.h"
#include "profile/profile.h"

/* The format has no magic number, so this checks the outline of the first bytes. */
bool pprof_recognise(const void *head, size_t size);

/* Fills a profile that is initialised and empty. `path` is for messages. */
struct error *pprof_read(const void *data, size_t size, const char *path, struct profile *profile);

#endif
