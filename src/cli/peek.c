/* `flame peek`: who calls a function, and what it calls. */
#include "cli/command.h"
#include "files/input.h"
#include "format/peek_table.h"
#include "options/input_options.h"
#include "profile/function_choice.h"
#include "profile/split.h"

struct peek_settings {
    struct input_options input;
    struct peek_options table;
};

static const struct option_spec peek_specs[] = {
    {"full-names", NULL, option_true, offsetof(struct peek_settings, table.full_names),
     "Keep the template arguments of long names"},
    {0},
};

static struct error *peek(void *parsed, const string_list *operands)
{
    struct peek_settings *settings = parsed;
    const struct view_options *view = &settings->input.view;
    string_list paths;
    TRY(command_take_pattern("peek", operands, &settings->table.functions, &paths));
    AUTO_PROFILE profile = {0};
    TRY(input_load_all(&settings->input, &paths, &profile));
    AUTO_BUFFER text = {0};
    AUTO_PROFILE_PARTS parts = {0};
    if (view->split)
        parts = profile_split(&profile, view);
    if (!parts.count)
        TRY(peek_table_write(&profile, view, &settings->table, &text));
    array_for_each (part, &parts)
        TRY(peek_table_write(part, view, &settings->table, &text));
    return text.size ? command_print(&text) : function_choice_failure(settings->table.functions);
}

const struct command peek_command = {
    .name = "peek",
    .operands = "RE INPUT...",
    .summary = "List the callers and callees of the matching functions",
    .groups = (const struct option_group[]){{"Table", peek_specs},
                                            {"Reading", input_option_specs,
                                             offsetof(struct peek_settings, input), "mean",
                                             "means do not add up; 'flame top' shows them"},
                                            {0}},
    .perform = peek,
    .settings_size = sizeof(struct peek_settings),
};
