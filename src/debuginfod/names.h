/* `--debuginfod`: names a profile from downloaded debug files. Whatever goes wrong costs only
 * names, and goes to the log. */
#ifndef FLAME_DEBUGINFOD_NAMES_H
#define FLAME_DEBUGINFOD_NAMES_H

#include "profile/profile.h"

/* Asks for the modules that lack names or lines, the most sampled first. Returns whether there was
 * a file for any. `symbol_directory` may be null. */
bool debuginfod_name_profile(struct profile *profile, const char *symbol_directory);

/* The same for a finished recording, which is replaced, within its bound. One that still has to be
 * unwound is left as it is. */
void debuginfod_name_recording(const char *path, const char *symbol_directory, uint64_t max_size);

/* Logs a note if many samples are in a file of the system that a server is likely to name. */
void debuginfod_suggest(const struct profile *profile);

#endif
