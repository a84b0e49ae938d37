/* What kind of code a file holds, as far as its path tells. */
#ifndef FLAME_PROFILE_MODULE_KIND_H
#define FLAME_PROFILE_MODULE_KIND_H

#include "profile/profile.h"

/* Also knows perf's names for what is no file: "[kernel.kallsyms]", "[vdso]", "//anon". */
enum module_kind module_kind_of_path(const char *path);

/* The location of a frame that an input gives by name alone. Our own markers and "[unknown]" become
 * what they were before they were written. */
location_id profile_named_location(struct profile *profile, string_id name);

#endif
