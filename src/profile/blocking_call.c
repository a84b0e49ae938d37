#include "profile/blocking_call.h"

#include "base/file.h"
#include "base/text.h"

/* More than any kernel stack and the C library's part above it. */
enum { MOST_STEPS = 256 };

static bool is_in_c_library(const struct call_tree *tree, const struct call *call)
{
    const struct profile *profile = tree->profile;
    const char *file =
        path_base_name(profile_text(profile, profile->modules.items[call->module].path));
    return text_starts_with_any(file, TEXTS("libc.so", "libc-2.", "libpthread", "ld-musl-"));
}

static bool is_code(const struct call_tree *tree, call_id id)
{
    enum call_kind kind = tree->calls.items[id].kind;
    return id && kind != CALL_THREAD && kind != CALL_MARKER;
}

static call_id scheduler_caller(const struct call_tree *tree, call_id leaf)
{
    call_id id = leaf;
    for (int steps = 0; steps < MOST_STEPS && strstr(call_tree_name(tree, id), "schedule") &&
                        is_code(tree, tree->calls.items[id].parent);
         steps++)
        id = tree->calls.items[id].parent;
    return id;
}

call_id blocking_call_of(const struct call_tree *tree, call_id leaf)
{
    const struct call *calls = tree->calls.items;
    int steps = 0;
    call_id innermost = leaf;
    while (calls[innermost].kind == CALL_KERNEL && steps++ < MOST_STEPS)
        innermost = calls[innermost].parent;
    if (!is_code(tree, innermost))
        return scheduler_caller(tree, leaf);
    call_id entry = innermost;
    call_id id = innermost;
    for (; is_in_c_library(tree, &calls[id]) && steps++ < MOST_STEPS; id = calls[id].parent)
        if (calls[id].frame && !calls[id].inlined)
            entry = id;
    /* The outermost frame of one of the library's own threads is only `clone`. */
    return is_code(tree, id) ? entry : innermost;
}
