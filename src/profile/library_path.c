#include "profile/library_path.h"

#include "base/array.h"
#include "base/text.h"

bool is_library_path(const char *path)
{
    static const char *const prefixes[] = {
        "/usr/include/", "/usr/local/include/", "/usr/lib/",   "/usr/local/go/",
        "/usr/share/go", "/rustc/",             "/rust/deps/", "/opt/hostedtoolcache/",
    };
    static const char *const folders[] = {
        "/include/c++/",  "/rustlib/src/",   "/.cargo/registry/", "/pkg/mod/",
        "/node_modules/", "/site-packages/", "/dist-packages/",   "/lib/python3.",
    };
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    for (size_t i = 0; i < LENGTH_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}
