/* The options of `flame record` that fill a `struct record_options`; the action shares them. */
#ifndef FLAME_OPTIONS_RECORD_OPTIONS_H
#define FLAME_OPTIONS_RECORD_OPTIONS_H

#include "options/options.h"
#include "record/record.h"

extern const struct option_spec record_option_specs[];

/* Refuses options that contradict each other. Call it once `command` is set. */
struct error *record_options_check(const struct record_options *options);

/* Frees what parsing allocated. */
void record_options_deinit(struct record_options *options);

#endif
