/* Writes a gzipped profile.proto with every address, metric and label of a profile. */
#ifndef FLAME_FORMAT_PPROF_WRITER_H
#define FLAME_FORMAT_PPROF_WRITER_H

#include "profile/call_tree.h"

/* The view only decides the default sample type, which is what folded text would count. */
struct error *pprof_write(const struct profile *profile, const struct view_options *view,
                          struct buffer *out);

#endif
