#include "profile/library_path.h"

#include "base/text.h"

bool is_library_path(const char *path)
{
    return text_starts_with_any(path, TEXTS("/usr/include/", "/usr/local/include/", "/usr/lib/",
                                            "/usr/local/go/", "/usr/share/go", "/rustc/",
                                            "/rust/deps/", "/opt/hostedtoolcache/")) ||
           text_contains_any(path, TEXTS("/include/c++/", "/rustlib/src/", "/.cargo/registry/",
                                         "/pkg/mod/", "/node_modules/", "/site-packages/",
                                         "/dist-packages/", "/lib/python3.", "/lib64/python3."));
}
