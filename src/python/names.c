#include "python/names.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/library_path.h"

bool python_is_interpreter_path(const char *path)
{
    const char *name = path_base_name(path);
    return !strcmp(name, "python") || !strcmp(name, "python3") ||
           !fnmatch("python3.[0-9]*", name, 0) || text_starts_with(name, "libpython3");
}

bool python_is_library_path(const char *path)
{
    return text_starts_with(path, "<frozen ") || is_library_path(path);
}
