#include "options/render_options.h"

#include "base/text.h"
#include "options/input_options.h"

static struct error *option_least_width(const struct option_spec *spec, const char *value,
                                        void *field)
{
    struct least_width *least = field;
    bool is_percent = text_ends_with(value, "%");
    AUTO_FREE char *number = xstrndup(value, strlen(value) - is_percent);
    least->unit = is_percent ? LEAST_WIDTH_PERCENT : LEAST_WIDTH_PIXELS;
    return option_real(spec, number, &least->value);
}

static struct error *option_background(const struct option_spec *spec, const char *value,
                                       void *field)
{
    static const struct {
        const char *name;
        struct background background;
    } gradients[] = {
        {"yellow", {true, 0xeeeeee, 0xeeeeb0}}, {"blue", {true, 0xeeeeee, 0xe0e0ff}},
        {"green", {true, 0xeef2ee, 0xe0ffe0}},  {"grey", {true, 0xf8f8f8, 0xe8e8e8}},
        {"gray", {true, 0xf8f8f8, 0xe8e8e8}},
    };
    struct background *background = field;
    for (size_t i = 0; i < LENGTH_OF(gradients); i++)
        if (!strcasecmp(value, gradients[i].name)) {
            *background = gradients[i].background;
            return NULL;
        }
    const char *digits = value + (*value == '#');
    if (strlen(digits) != strlen("rrggbb") || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return error_usage("'%s' is not a background; use yellow, blue, green, grey or #rrggbb",
                           value);
    uint32_t colour = (uint32_t)strtoul(digits, NULL, 16);
    *background = (struct background){true, colour, colour};
    return NULL;
}

static struct error *option_positive(const struct option_spec *spec, const char *value, void *field)
{
    TRY(option_real(spec, value, field));
    return *(double *)field > 0 ? NULL : error_usage("'%s' is too small; use more than 0", value);
}

static struct error *option_ignored(const struct option_spec *spec, const char *value, void *field)
{
    return NULL;
}

#define FIELD(name) offsetof(struct render_options, name)

const struct option_spec render_option_specs[] = {
    {"title", "TEXT", option_text, FIELD(title), "The heading (default: the profile's name)"},
    {"subtitle", "TEXT", option_text, FIELD(subtitle), "A second line under the heading"},
    {"notes", "TEXT", option_text, FIELD(notes), "A remark that is kept in the file, not drawn"},
    {"flamechart", NULL, option_true, FIELD(flamechart),
     "Draw time from left to right, thread by thread, instead of merging equal stacks"},
    {"reverse", NULL, option_true, FIELD(reverse),
     "Merge stacks from their leaves, not their roots"},
    {"inverted|i", NULL, option_true, FIELD(inverted), "Put the root at the top"},
    {"colors|color|palette", PALETTE_NAMES, option_choice, FIELD(palette),
     "The palette (default: kind, which tells your code from libraries and the kernel)"},
    {"bgcolors|bgcolor", "COLOR", option_background, FIELD(background),
     "yellow, blue, green, grey or #rrggbb (default: light or dark, as the reader prefers)"},
    {"negate", NULL, option_true, FIELD(negate), "Swap red and blue in a differential graph"},
    {"width|image-width", "PIXELS", option_count, FIELD(width),
     "The width of the picture (default: 1200)", 50, 1000000},
    {"height", "PIXELS", option_count, FIELD(frame_height), "The height of a frame (default: 16)",
     1, 1000},
    {"minwidth|min-width", "PIXELS|N%", option_least_width, FIELD(least_width),
     "Leave out narrower frames, and no others (default: 0.1, or more to stay within 3 MiB)"},
    {"fonttype", "FONT", option_text, FIELD(font_type), "The frames' font (default: monospace)"},
    {"fontsize", "PIXELS", option_real, FIELD(font_size), "Its size (default: 11)", 1, 500},
    {"fontwidth", "RATIO", option_real, FIELD(font_width),
     "Its average width, relative to its size (default: 0.6)", 0, 10},
    {"countname", "TEXT", option_text, FIELD(count_name),
     "What the counts are (default: the profile's unit)"},
    {"nametype", "TEXT", option_text, FIELD(name_type), "What the frames are, shown on hover"},
    {"total", "COUNT", option_real, FIELD(total),
     "The count that the full width stands for, to draw several graphs to one scale"},
    {"factor", "N", option_positive, FIELD(factor), "Multiply the counts that are shown"},
    {"source", NULL, option_true, FIELD(wants_source),
     "Put the source of the hot functions into an .html page"},
    {"source-path", "DIR", option_folders, FIELD(source_search.folders),
     "Take source only from under this folder (default: the current one); may be repeated",
     .most = MOST_SOURCE_FOLDERS},
    {"hash|deterministic|cp|random", NULL, option_ignored, 0,
     "Accepted for other tools' sake: a name always has the same colour"},
    {0},
};
