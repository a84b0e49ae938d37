#include "python/fold.h"

#include "base/file.h"
#include "base/text.h"
#include "python/names.h"

enum role {
    ROLE_OTHER,
    ROLE_PYTHON,
    ROLE_INTERPRETER,
    ROLE_COLLECTOR,
    ROLE_GIL,
    ROLE_TIMED_WAIT, /* on a condition variable, which the interpreter has only for the GIL */
};

struct folded_location {
    enum role role;
    location_id shown;
};

struct folded_stack {
    stack_id shown;
    enum role last_role; /* of what is shown */
    bool has_python;
};

static const char *name_of(const struct profile *profile, frame_id frame)
{
    return profile_text(profile,
                        profile->functions.items[profile->frames.items[frame].function].name);
}

/* Its source file is its module, which tells it from what a perf map or C++ calls py::. */
static bool is_python(const struct profile *profile, const struct location *location)
{
    function_id function = profile->frames.items[location->frame].function;
    string_id file = profile->functions.items[function].file;
    return file && file == profile->modules.items[location->module].path &&
           text_starts_with(name_of(profile, location->frame), PYTHON_PREFIX);
}

bool python_has_frames(const struct profile *profile)
{
    array_for_each (location, &profile->locations)
        if (is_python(profile, location))
            return true;
    return false;
}

/* The folder lib of the interpreter's installation, such as a conda environment; or null. */
static char *find_library_folder(const struct profile *profile)
{
    array_for_each (module, &profile->modules) {
        const char *path = profile_text(profile, module->path);
        int length = (int)(path_base_name(path) - path) - (int)strlen("bin/");
        if (python_is_interpreter_path(path) && length > 0 &&
            (text_starts_with(path + length - 1, "/bin/") ||
             text_starts_with(path + length - 1, "/lib/")))
            return xasprintf("%.*slib/", length, path);
    }
    return NULL;
}

void python_mark_libraries(struct profile *profile)
{
    if (!python_has_frames(profile))
        return;
    AUTO_FREE char *folder = find_library_folder(profile);
    array_for_each (module, &profile->modules) {
        const char *path = profile_text(profile, module->path);
        /* One with debug information may be the user's own, installed there. */
        bool came_with_python =
            folder && text_starts_with(path, folder) && !(module->flags & MODULE_HAS_LINES);
        if (module->kind == MODULE_PROGRAM &&
            (came_with_python || python_is_interpreter_path(path) || python_is_library_path(path)))
            module->kind = MODULE_LIBRARY;
    }
}

enum module_role { OUTSIDE_INTERPRETER, EMBEDS_INTERPRETER, IS_INTERPRETER };

static enum module_role *find_module_roles(const struct profile *profile)
{
    enum module_role *roles = xcalloc(profile->modules.count, sizeof *roles);
    array_for_each (location, &profile->locations)
        for (frame_id id = location->frame; id; id = profile->frames.items[id].inlined_into)
            if (!strcmp(name_of(profile, id), "_PyEval_EvalFrameDefault"))
                roles[location->module] = EMBEDS_INTERPRETER;
    for (module_id id = 0; id < profile->modules.count; id++)
        if (python_is_interpreter_path(profile_text(profile, profile->modules.items[id].path)))
            roles[id] = IS_INTERPRETER;
    return roles;
}

static enum role role_in_interpreter(const char *function)
{
    if (text_starts_with(function, "gc_collect_main") || !strcmp(function, "_PyGC_Collect"))
        return ROLE_COLLECTOR;
    return text_starts_with(function, "take_gil") ? ROLE_GIL : ROLE_INTERPRETER;
}

static struct folded_location fold_location(struct profile *profile, location_id id,
                                            const enum module_role *module_roles)
{
    const struct location location = profile->locations.items[id];
    if (is_python(profile, &location))
        return (struct folded_location){ROLE_PYTHON, id};
    if (!strcmp(name_of(profile, location.frame), GARBAGE_COLLECTOR_FRAME))
        return (struct folded_location){ROLE_COLLECTOR, id};
    enum module_role module_role = module_roles[location.module];
    const char *outermost = "";
    for (frame_id frame = location.frame; frame;
         frame = profile->frames.items[frame].inlined_into) {
        outermost = name_of(profile, frame);
        enum role role = module_role ? role_in_interpreter(outermost) : ROLE_INTERPRETER;
        if (role == ROLE_INTERPRETER)
            continue;
        struct frame alone = profile->frames.items[frame];
        alone.inlined_into = 0;
        return (struct folded_location){role,
                                        profile_location(profile, location.module, location.address,
                                                         profile_frame(profile, &alone))};
    }
    bool has_its_prefix = text_starts_with(outermost + (*outermost == '_'), "Py");
    if (module_role == IS_INTERPRETER || (module_role == EMBEDS_INTERPRETER && has_its_prefix))
        return (struct folded_location){ROLE_INTERPRETER, id};
    return (struct folded_location){
        strstr(outermost, "pthread_cond_timedwait") ? ROLE_TIMED_WAIT : ROLE_OTHER, id};
}

/* Where no symbol names take_gil(). */
static stack_id add_gil_frame(struct profile *profile, stack_id caller, module_id module)
{
    const struct function function = {profile_string(profile, GIL_FRAME)};
    frame_id frame = profile_frame(profile, &(struct frame){profile_function(profile, &function)});
    return profile_stack(profile, caller, profile_location(profile, module, 0, frame));
}

static void fold_stacks(struct profile *profile, const struct folded_location *locations,
                        struct folded_stack *stacks, size_t count)
{
    for (stack_id id = 1; id < count; id++) {
        const struct stack stack = profile->stacks.items[id];
        const struct folded_location *location = &locations[stack.location];
        struct folded_stack *folded = &stacks[id];
        *folded = stacks[stack.caller];
        bool repeats = location->role == folded->last_role &&
                       (location->role == ROLE_COLLECTOR || location->role == ROLE_GIL);
        if (location->role == ROLE_INTERPRETER || repeats)
            continue;
        location_id caller = profile->stacks.items[stack.caller].location;
        if (location->role == ROLE_TIMED_WAIT && locations[caller].role == ROLE_INTERPRETER &&
            folded->last_role != ROLE_GIL)
            folded->shown =
                add_gil_frame(profile, folded->shown, profile->locations.items[caller].module);
        folded->shown = profile_stack(profile, folded->shown, location->shown);
        folded->last_role = location->role;
        folded->has_python |= location->role == ROLE_PYTHON;
    }
}

static void move_rows(struct profile *profile, const struct folded_stack *stacks)
{
    size_t count = profile->rows.count;
    AUTO_FREE struct row *rows = TAKE(profile->rows.items);
    AUTO_FREE row_id *moved = xcalloc(count, sizeof *moved);
    table_deinit(&profile->rows);
    array_for_each (metric, &profile->metrics)
        metric->count = metric->total = 0;
    for (row_id id = 0; id < count; id++) {
        if (stacks[rows[id].stack].has_python)
            rows[id].stack = stacks[rows[id].stack].shown;
        moved[id] = profile_add(profile, &rows[id]);
    }
    array_for_each (moment, &profile->timeline)
        moment->row = moved[moment->row];
}

void python_fold_interpreter(struct profile *profile)
{
    if (!python_has_frames(profile))
        return;
    AUTO_FREE enum module_role *module_roles = find_module_roles(profile);
    size_t location_count = profile->locations.count;
    AUTO_FREE struct folded_location *locations = xcalloc(location_count, sizeof *locations);
    for (location_id id = 1; id < location_count; id++)
        locations[id] = fold_location(profile, id, module_roles);
    size_t stack_count = profile->stacks.count;
    AUTO_FREE struct folded_stack *stacks = xcalloc(stack_count, sizeof *stacks);
    fold_stacks(profile, locations, stacks, stack_count);
    move_rows(profile, stacks);
}
