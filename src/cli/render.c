/* `flame render`: an SVG on standard output, with the flags of flamegraph.pl. */
#include "cli/command.h"
#include "files/input.h"
#include "files/output.h"
#include "options/input_options.h"
#include "options/render_options.h"

struct render_settings {
    struct input_options input;
    struct render_options picture;
    string_list outputs;
};

#define FIELD(name) offsetof(struct render_settings, name)

static const struct option_spec output_specs[] = {
    {"output|o", "FILE", option_append, FIELD(outputs),
     "Write this .svg or .html file instead of standard output; may be repeated"},
    {0},
};

static struct error *render(void *parsed, const string_list *paths)
{
    struct render_settings *settings = parsed;
    const struct view_options *view = &settings->input.view;
    TRY(outputs_spare_inputs(&settings->outputs, paths, true));
    TRY(outputs_check(&settings->outputs));
    settings->input.keep_timeline = outputs_need_timeline(&settings->outputs, &settings->picture);
    AUTO_PROFILE profile = {0};
    TRY(input_load_all(&settings->input, paths, &profile));
    if (settings->outputs.count)
        return outputs_write(&settings->outputs, &profile, view, &settings->picture);
    AUTO_BUFFER svg = {0};
    TRY(render_svg(&profile, view, &settings->picture, &svg));
    return command_print(&svg);
}

const struct command render_command = {
    .name = "render",
    .operands = "INPUT...",
    .summary = "Draw a profile as a flame graph",
    .groups = (const struct option_group[]){{"Output", output_specs},
                                            RENDER_OPTIONS(struct render_settings, picture),
                                            INPUT_OPTIONS(struct render_settings, input),
                                            {0}},
    .perform = render,
    .settings_size = sizeof(struct render_settings),
};
