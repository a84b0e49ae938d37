/* Other people's code that gets compiled into a program or installed beside it: system headers,
 * toolchains, and what a package manager fetched. */
#ifndef FLAME_PROFILE_LIBRARY_PATH_H
#define FLAME_PROFILE_LIBRARY_PATH_H

#include <stdbool.h>

/* `path` is that of a source file or a module. */
bool is_library_path(const char *path);

#endif
