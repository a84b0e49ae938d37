/* Loads the profiles that a command is given, in any format, with the options that all readers
 * share. */
#ifndef FLAME_FILES_INPUT_H
#define FLAME_FILES_INPUT_H

#include "profile/call_tree.h"
#include "profile/filter.h"

/* Zeroed options load every sample. */
struct input_options {
    struct view_options view; /* not applied by loading: pass it on to whatever shows the profile */
    struct filter_options filter;
    const char *symbol_directory;
    bool debuginfod;
    const char *event;       /* becomes the default metric */
    bool interpreter_frames; /* are kept beside Python's */
    bool find_inlined;       /* `collapse --inline` */

    /* Not options. Without the first, text inputs are only summed, so that memory does not grow
     * with their length; outputs_need_timeline() tells. */
    bool keep_timeline;
    bool is_only_viewed; /* through `view`, so addresses that it does not show can go */
    bool shows_quality;  /* the caller does, so loading need not warn of it */
};

/* Makes the chosen event the default, so that quality and advice speak of what is shown. Fails if
 * the profile has no such event. Loading does this too. */
struct error *input_choose_event(const struct input_options *options, struct profile *profile);

/* Reads one file ("-" is standard input), names what can still be named, and filters it. `profile`
 * is zeroed beforehand and needs profile_deinit() even after a failure. Warnings go to the log. */
struct error *input_load(const struct input_options *options, const char *path,
                         struct profile *profile);

/* The same for several files, merged. No path at all stands for standard input, unless that is a
 * terminal. Also warns of an empty or incomplete profile, and says which of several events is
 * shown. */
struct error *input_load_all(const struct input_options *options, const string_list *paths,
                             struct profile *profile);

#endif
