/* `--root`: the whole recording runs in a copy of flame under sudo. sudo would reset the command's
 * environment, descriptors and limits, so they go over our own channel, and signals after them.
 * The profile is given to the caller, who writes the other outputs. */
#ifndef FLAME_RECORD_AS_ROOT_H
#define FLAME_RECORD_AS_ROOT_H

#include "record/record.h"

#define ROOT_HELPER_COMMAND "root-helper"

/* As record_run(). */
struct error *as_root_run(const struct record_options *options, struct record_result *result);

/* The copy under sudo. */
struct error *as_root_serve(const char *socket_name);

#endif
