/* The options of every command that reads a profile. */
#ifndef FLAME_OPTIONS_INPUT_OPTIONS_H
#define FLAME_OPTIONS_INPUT_OPTIONS_H

#include "files/input.h"
#include "options/options.h"

/* An array of `most` folders that exist, which ends at the first null. */
option_parser option_folders;

/* They fill a `struct input_options`. */
extern const struct option_spec input_option_specs[];
#define INPUT_OPTIONS(settings, field)                           \
    {                                                            \
        "Reading", input_option_specs, offsetof(settings, field) \
    }

#endif
