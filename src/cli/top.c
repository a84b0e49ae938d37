/* `flame top`: the heaviest functions. */
#include "cli/command.h"
#include "files/input.h"
#include "format/top_table.h"
#include "options/input_options.h"
#include "profile/split.h"

enum { ROWS_ON_A_TERMINAL = 20 };

struct top_settings {
    struct input_options input;
    struct top_options table;
};

static const struct option_spec top_specs[] = {
    {"limit|n|nodecount", "N", option_count, offsetof(struct top_settings, table.limit),
     "Show N rows (default: 20 on a terminal, else all)", 1},
    {"cum", NULL, option_true, offsetof(struct top_settings, table.by_cumulative),
     "Sort by cumulative weight"},
    {"full-names", NULL, option_true, offsetof(struct top_settings, table.full_names),
     "Keep the template arguments of long names"},
    {0},
};

static struct error *top(void *parsed, const string_list *paths)
{
    struct top_settings *settings = parsed;
    const struct view_options *view = &settings->input.view;
    if (!settings->table.limit && isatty(STDOUT_FILENO))
        settings->table.limit = ROWS_ON_A_TERMINAL;
    AUTO_PROFILE profile = {0};
    TRY(input_load_all(&settings->input, paths, &profile));
    AUTO_BUFFER text = {0};
    AUTO_PROFILE_PARTS parts = {0};
    if (view->split)
        parts = profile_split(&profile, view);
    if (!parts.count)
        TRY(top_table_write(&profile, view, &settings->table, &text));
    array_for_each (part, &parts) {
        buffer_append_text(&text, text.size ? "\n" : "");
        TRY(top_table_write(part, view, &settings->table, &text));
    }
    return command_print(&text);
}

const struct command top_command = {
    .name = "top",
    .operands = "INPUT...",
    .summary = "List the heaviest functions",
    .groups = (const struct option_group[]){{"Table", top_specs},
                                            INPUT_OPTIONS(struct top_settings, input),
                                            {0}},
    .perform = top,
    .settings_size = sizeof(struct top_settings),
};
