/* `flame collapse`: folded stacks, with the flags of stackcollapse-perf.pl. */
#include "cli/command.h"
#include "files/input.h"
#include "format/folded_writer.h"
#include "options/input_options.h"

struct collapse_settings {
    struct input_options input;
    bool pid, tid, all;
};

#define FIELD(name) offsetof(struct collapse_settings, name)

static const struct option_spec collapse_specs[] = {
    {"pid", NULL, option_true, FIELD(pid), "Add the process id to the root frame"},
    {"tid", NULL, option_true, FIELD(tid), "Add the process and thread ids to the root frame"},
    {"kernel", NULL, option_true, FIELD(input.view.mark_kernel), "Mark kernel functions with _[k]"},
    {"jit", NULL, option_true, FIELD(input.view.mark_jit), "Mark JIT functions with _[j]"},
    {"all", NULL, option_true, FIELD(all), "The same as --kernel --jit"},
    {"addrs", NULL, option_true, FIELD(input.view.show_unknown_addresses),
     "Show the address of a frame that has no name"},
    {"inline", NULL, option_true, FIELD(input.find_inlined),
     "Find the inlined functions of perf script text in the binaries that it names"},
    {"srcline|context", NULL, option_true, FIELD(input.view.mark_source_lines),
     "Add :FILE:LINE to each function"},
    {0},
};

static struct error *collapse(void *parsed, const string_list *paths)
{
    struct collapse_settings *settings = parsed;
    struct view_options *view = &settings->input.view;
    view->mark_kernel |= settings->all;
    view->mark_jit |= settings->all;
    if (settings->pid || settings->tid)
        view->thread_root = settings->tid ? ROOT_WITH_TID : ROOT_WITH_PID;
    settings->input.is_only_viewed = true;
    AUTO_PROFILE profile = {0};
    TRY(input_load_all(&settings->input, paths, &profile));
    return folded_print(&profile, view);
}

const struct command collapse_command = {
    .name = "collapse",
    .operands = "INPUT...",
    .summary = "Print a profile as folded stacks",
    .groups = (const struct option_group[]){{"Folding", collapse_specs},
                                            INPUT_OPTIONS(struct collapse_settings, input),
                                            {0}},
    .perform = collapse,
    .settings_size = sizeof(struct collapse_settings),
};
