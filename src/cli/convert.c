/* `flame convert`: any format to any other. */
#include "base/log.h"
#include "cli/command.h"
#include "files/input.h"
#include "files/output.h"
#include "options/input_options.h"
#include "options/render_options.h"
#include "python/fold.h"

struct convert_settings {
    string_list outputs;
    struct input_options input;
    struct render_options picture;
};

static const struct option_spec convert_specs[] = {
    {"output|o", "FILE", option_append, offsetof(struct convert_settings, outputs),
     "Write this file, in the format of its suffix: " OUTPUT_SUFFIXES ". May be repeated"},
    {0},
};

static struct error *convert(void *parsed, const string_list *paths)
{
    struct convert_settings *settings = parsed;
    if (!settings->outputs.count)
        return error_usage("no output given; add -o FILE, ending in " OUTPUT_SUFFIXES);
    TRY(outputs_spare_inputs(&settings->outputs, paths, true));
    TRY(outputs_check(&settings->outputs));
    settings->input.keep_timeline = outputs_need_timeline(&settings->outputs, &settings->picture);
    AUTO_PROFILE profile = {0};
    /* A .flame file keeps the interpreter's frames, for whoever views it to choose. */
    struct input_options whole = settings->input;
    whole.interpreter_frames = true;
    TRY(input_load_all(&whole, paths, &profile));
    AUTO_FREE string_list profiles = {0};
    AUTO_FREE string_list views = {0};
    array_for_each (path, &settings->outputs) {
        string_list *list = output_format_of(*path) == OUTPUT_FLAME ? &profiles : &views;
        array_push(list, *path);
    }
    struct error *first = outputs_write(&profiles, &profile, &whole.view, &settings->picture);
    if (!settings->input.interpreter_frames)
        python_fold_interpreter(&profile);
    struct error *last = outputs_write(&views, &profile, &whole.view, &settings->picture);
    if (last)
        log_error(first);
    return last ?: first;
}

const struct command convert_command = {
    .name = "convert",
    .operands = "INPUT... -o FILE",
    .summary = "Merge profiles and write them in other formats",
    .groups =
        (const struct option_group[]){
            {"Writing", convert_specs},
            INPUT_OPTIONS(struct convert_settings, input),
            RENDER_OPTIONS(struct convert_settings, picture),
            {0},
        },
    .perform = convert,
    .settings_size = sizeof(struct convert_settings),
};
