#include "compare/owners.h"

#include "base/text.h"
#include "compare/function_sums.h"
#include "compare/kernel.h"
#include "compare/names.h"
#include "profile/library_path.h"
#include "python/fold.h"
#include "python/names.h"

static bool is_in_checkout(const char *path, const char *const checkouts[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++) {
        const char *folder = checkouts[side];
        if (folder && text_starts_with(path, folder) && path[strlen(folder)] == '/')
            return true;
    }
    return false;
}

/* An installed program, such as /usr/bin/xz, has the kind of a library. */
static enum origin *find_module_origins(const struct profile *profile,
                                        const char *const checkouts[SIDES])
{
    AUTO_FREE bool *was_run = xcalloc(profile->strings.count, sizeof *was_run);
    array_for_each (thread, &profile->threads)
        was_run[thread->executable] = thread->executable;
    bool shows_python = python_has_frames(profile);
    enum origin *origins = xcalloc(profile->modules.count, sizeof *origins);
    for (module_id id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        const char *path = profile_text(profile, module->path);
        bool is_installed = module->kind == MODULE_LIBRARY || is_library_path(path);
        origins[id] = module->kind == MODULE_KERNEL                      ? ORIGIN_KERNEL
                      : module->kind == MODULE_JIT                       ? ORIGIN_CHECKOUT
                      : shows_python && python_is_interpreter_path(path) ? ORIGIN_LIBRARY
                      : is_installed && !was_run[module->path]           ? ORIGIN_LIBRARY
                      : is_in_checkout(path, checkouts)                  ? ORIGIN_CHECKOUT
                                                                         : ORIGIN_PROGRAM;
    }
    return origins;
}

enum place {
    PLACE_NOT_LOOKED_UP,
    PLACE_UNKNOWN,
    PLACE_DEPENDENCY,
    PLACE_ELSEWHERE,
    PLACE_CHECKOUT
};

static enum place place_of(const char *file, const char *const checkouts[SIDES])
{
    if (*file != '/')
        return PLACE_UNKNOWN;
    bool in_checkout = is_in_checkout(file, checkouts);
    /* That is Go's runtime, wherever Go is installed, unless the project has one of its own. */
    if (is_library_path(file) || (!in_checkout && strstr(file, "/src/runtime/")))
        return PLACE_DEPENDENCY;
    return in_checkout ? PLACE_CHECKOUT : PLACE_ELSEWHERE;
}

enum origin *find_origins(const struct call_tree *tree, const char *const checkouts[SIDES])
{
    const struct profile *profile = tree->profile;
    AUTO_FREE enum origin *of_module = find_module_origins(profile, checkouts);
    AUTO_FREE enum place *places = xcalloc(profile->strings.count, sizeof *places);
    enum origin *origins = xcalloc(tree->calls.count, sizeof *origins);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        string_id file = profile->functions.items[profile->frames.items[call->frame].function].file;
        places[file] = places[file] ?: place_of(profile_text(profile, file), checkouts);
        enum origin origin = call->kind == CALL_KERNEL ? ORIGIN_KERNEL : of_module[call->module];
        const char *name = call_tree_name(tree, id);
        bool is_not_source = *name == '[' || text_ends_with(name, "@plt");
        if (is_not_source || places[file] == PLACE_DEPENDENCY)
            origin = MIN(origin, ORIGIN_LIBRARY);
        else if (places[file] == PLACE_ELSEWHERE && call->kind != CALL_JIT)
            origin = MIN(origin, ORIGIN_PROGRAM);
        else if (places[file] == PLACE_CHECKOUT && origin != ORIGIN_KERNEL)
            origin = ORIGIN_CHECKOUT;
        origins[id] = origin;
    }
    return origins;
}

static void find_own_names(struct paths *paths)
{
    enum origin nearest = ORIGIN_LIBRARY;
    array_for_each (path, &paths->tree)
        nearest = MAX(nearest, path->origin);
    paths->is_own = xcalloc(paths->names.count, sizeof *paths->is_own);
    array_for_each (path, &paths->tree)
        paths->is_own[path->name] |= path->origin == nearest;
}

/* `of_name` remembers the results. */
static string_id external_call_named(struct paths *paths, string_id *of_name,
                                     const struct path *path)
{
    if (!of_name[path->name]) {
        const char *name = paths_name(paths, path->name);
        AUTO_FREE char *text = path->origin == ORIGIN_KERNEL
                                   ? xstrdup(kernel_service_of(name) ?: "the kernel")
                                   : library_call_name(name);
        of_name[path->name] = string_table_intern(&paths->external_calls, text, strlen(text));
    }
    return of_name[path->name];
}

/* A library may reach its Python function through native code that all of its functions share,
 * such as NumPy's dispatcher. The Python function is then the one that the user called. */
static bool enters_python_library(const struct paths *paths, const struct path *path,
                                  const struct path *caller)
{
    return text_starts_with(paths_name(paths, path->name), PYTHON_PREFIX) &&
           !text_starts_with(string_table_text(&paths->external_calls, caller->external_call),
                             PYTHON_PREFIX);
}

void paths_assign_owners(struct paths *paths)
{
    find_own_names(paths);
    AUTO_FREE struct function_sums *sums = sum_functions(paths, paths->self);
    AUTO_FREE string_id *external_calls = xcalloc(paths->names.count, sizeof *external_calls);
    AUTO_FREE struct {
        bool has_own_code, called_kernel;
    } *stacks = xcalloc(paths->tree.count, sizeof *stacks);
    for (path_id id = 1; id < paths->tree.count; id++) {
        struct path *path = &paths->tree.items[id];
        const struct path *caller = &paths->tree.items[path->parent];
        bool in_kernel = path->origin == ORIGIN_KERNEL;
        bool is_own = paths->is_own[path->name] && !in_kernel;
        stacks[id].has_own_code = is_own || stacks[path->parent].has_own_code;
        path->owner = caller->owner;
        path->unmatched = caller->unmatched;
        if (in_kernel || (!is_own && stacks[id].has_own_code)) {
            /* The kernel's first frames do not say yet what it was asked for. */
            stacks[id].called_kernel =
                in_kernel && (!caller->external_call || stacks[path->parent].called_kernel);
            bool is_new =
                !caller->external_call || enters_python_library(paths, path, caller) ||
                (stacks[id].called_kernel && kernel_service_of(paths_name(paths, path->name)));
            path->external_call =
                is_new ? external_call_named(paths, external_calls, path) : caller->external_call;
        } else if (sums[path->name].total[BASE] && sums[path->name].total[HEAD]) {
            path->owner = path->name;
            path->unmatched = 0;
        } else {
            path->unmatched = caller->unmatched ?: path->name;
        }
    }
}
