#include "render/picture.h"

#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/units.h"
#include "profile/quality.h"
#include "render/flame_chart.h"
#include "render/flame_graph.h"
#include "render/heaviest_module.h"
#include "render/markup.h"
#include "render/tracks.h"

#define DEFAULT_FONT "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace"
#define DEFAULT_FONT_WIDTH 0.605
#define MEANS_NOTE                                                                              \
    "Each stack weighs its mean, and frames and functions show the sum of those means; 'flame " \
    "top --mean' gives a function's own mean."
#define SEPARATOR " · "
/* Between two equal runs, many light stacks vanish by chance. */
#define LEAST_TESTED_REMOVED_SHARE 0.005

enum { DEFAULT_WIDTH = 1200, DEFAULT_FRAME_HEIGHT = 16, DEFAULT_FONT_SIZE = 11, MOST_WARNINGS = 8 };

static void add_warning(void *context, const char *text)
{
    struct picture *picture = context;
    if (picture->warnings.count < MOST_WARNINGS)
        array_push(&picture->warnings, styles_intern(&picture->styles, text));
}

static const char *default_title(const struct picture *picture)
{
    const char *name = profile_text_fact(picture->tree.profile, FACT_NAME);
    if (name && *name)
        return name;
    if (picture->options.flamechart)
        return "Flame Chart";
    if (picture->tree.differential)
        return "Differential Flame Graph";
    return picture->options.inverted ? "Icicle Graph" : "Flame Graph";
}

static void fill_in_defaults(struct picture *picture)
{
    struct render_options *options = &picture->options;
    options->title = options->title ?: default_title(picture);
    if (!options->count_name && (options->factor ?: 1) == 1)
        picture->scale = picture->tree.scale;
    options->count_name = options->count_name ?: picture->tree.unit ?: "samples";
    options->font_type = options->font_type ?: DEFAULT_FONT;
    options->width = options->width ?: DEFAULT_WIDTH;
    options->font_size = options->font_size ?: DEFAULT_FONT_SIZE;
    options->font_width = options->font_width ?: DEFAULT_FONT_WIDTH;
    options->frame_height =
        options->frame_height ?: MAX(DEFAULT_FRAME_HEIGHT, (uint64_t)(options->font_size * 4 / 3));
    options->factor = options->factor ?: 1;
    options->findings.base_scale = options->findings.base_scale ?: 1;
}

static void append_exact_weight(const struct picture *picture, uint64_t weight, struct buffer *out)
{
    if (picture->options.factor != 1)
        weight = round_to_weight((double)weight * picture->options.factor);
    uint64_t one = 1;
    int decimals = (int)picture->tree.decimals;
    for (int i = 0; i < decimals; i++)
        one *= 10;
    buffer_append_text(out, format_count(weight / one).text);
    uint64_t fraction = weight % one;
    for (; fraction && fraction % 10 == 0; fraction /= 10)
        decimals--;
    if (fraction)
        buffer_printf(out, ".%0*" PRIu64, decimals, fraction);
}

static void append_weight(const struct picture *picture, uint64_t weight, struct buffer *out)
{
    if (weight_scale_is_known(picture->scale))
        buffer_append_text(out, weight_scale_format(picture->scale, (double)weight).text);
    else
        append_exact_weight(picture, weight, out);
}

static const char *count_name(const struct picture *picture, uint64_t weight)
{
    const struct render_options *options = &picture->options;
    bool is_one = round((double)weight * options->factor) == pow(10, picture->tree.decimals);
    return is_one && !strcmp(options->count_name, "samples") ? "sample" : options->count_name;
}

void picture_append_weight(const struct picture *picture, uint64_t weight, struct buffer *out)
{
    append_exact_weight(picture, weight, out);
    buffer_append_byte(out, ' ');
    markup_append_text(out, count_name(picture, weight));
    if (picture->scale.bytes > 0)
        buffer_printf(out, " = %s", weight_scale_format(picture->scale, (double)weight).text);
}

static void summarise(const struct picture *picture, struct buffer *summary)
{
    const struct call_tree *tree = &picture->tree;
    const struct profile *profile = tree->profile;
    const struct call *root = &tree->calls.items[0];
    uint64_t shown = root->total;
    if (tree->differential) {
        uint64_t before = call_tree_extras(tree, 0)->total_before;
        append_weight(picture, picture->options.negate ? root->total : before, summary);
        shown = picture->options.negate ? before : root->total;
        buffer_append_text(summary, " → ");
    } else if (profile->facts[FACT_WALL_TIME].known) {
        buffer_append_text(summary, format_duration(profile->facts[FACT_WALL_TIME].value).text);
        if (profile->facts[FACT_COMMAND_CPU_TIME].known)
            buffer_printf(summary, " (%s of CPU)",
                          format_duration(profile->facts[FACT_COMMAND_CPU_TIME].value).text);
        buffer_append_text(summary, SEPARATOR);
    }
    AUTO_BUFFER quality = {0};
    if (!tree->differential)
        quality_describe(profile, &quality);
    /* Where the weights are the samples, the quality says so itself. */
    if (!quality.size || strcmp(picture->options.count_name, "samples") != 0 ||
        profile_quality(profile).samples.value != root->total || picture->options.factor != 1 ||
        picture->whole > root->total) {
        append_weight(picture, shown, summary);
        if (picture->whole > root->total) {
            buffer_append_text(summary, " of ");
            append_weight(picture, shown = picture->whole, summary);
        }
        if (!weight_scale_is_known(picture->scale))
            buffer_printf(summary, " %s", count_name(picture, shown));
        else if (strcmp(tree->weight_name, tree->unit) != 0)
            buffer_printf(summary, " of %s", tree->weight_name);
        buffer_append_text(summary, quality.size ? SEPARATOR : "");
    }
    if (quality.size && picture->options.factor != 1)
        buffer_append_text(summary, "recorded: ");
    buffer_append(summary, quality.data, quality.size);
    if (picture->options.findings.scaling)
        buffer_printf(summary, SEPARATOR "%s", picture->options.findings.scaling);
}

static void write_heading(struct picture *picture, bool shows_means)
{
    AUTO_BUFFER summary = {0};
    summarise(picture, &summary);
    picture->title = styles_intern(&picture->styles, picture->options.title);
    picture->subtitle = styles_intern(&picture->styles, picture->options.subtitle);
    picture->summary = styles_intern(&picture->styles, buffer_text(&summary));
    picture->notes = styles_intern(&picture->styles, picture->options.notes);
    if (shows_means)
        add_warning(picture, MEANS_NOTE);
    const struct profile *profile = picture->tree.profile;
    if (!picture->tree.differential)
        quality_advise(profile, add_warning, picture);
    else
        array_for_each (note, &profile->notes)
            add_warning(picture, profile_text(profile, *note));
}

struct error *picture_init(struct picture *picture, const struct profile *profile,
                           const struct view_options *view, const struct render_options *options)
{
    *picture = (struct picture){.options = *options};
    struct view_options drawn = *view;
    drawn.display_names = true;
    drawn.reverse = options->reverse;
    TRY(call_tree_init(&picture->tree, profile, &drawn));
    const struct call_tree *tree = &picture->tree;
    if (!drawn.reverse)
        call_tree_prefer_heaviest_modules(&picture->tree);

    uint64_t total = tree->calls.items[0].total;
    if (options->flamechart && !tracks_exist(tree)) {
        picture->options.flamechart = false;
        if (total > 0)
            log_warning("the profile does not say in which order its stacks ran, so this is a "
                        "flame graph; leave out --flamechart");
    }
    uint64_t stated_total = round_to_weight(options->total * pow(10, tree->decimals));
    if (stated_total > 0 && stated_total < total)
        log_warning("--total is less than the profile's own total, and is ignored");
    picture->whole = total ? MAX(total, stated_total) : 0;
    fill_in_defaults(picture);
    styles_init(&picture->styles, tree, view->granularity, &picture->options);
    write_heading(picture, view->mean);
    return NULL;
}

void picture_deinit(struct picture *picture)
{
    styles_deinit(&picture->styles);
    call_tree_deinit(&picture->tree);
    free(picture->warnings.items);
}

double picture_least_share(const struct picture *picture)
{
    const struct least_width *least = &picture->options.least_width;
    return least->value / (least->unit == LEAST_WIDTH_PERCENT ? 100 : picture_axis_width(picture));
}

double picture_least_removed_share(const struct picture *picture)
{
    return picture->options.findings.tested ? LEAST_TESTED_REMOVED_SHARE : 0;
}

void picture_lay_out(struct picture *picture, enum arrangement arrangement, size_t usual_boxes,
                     struct box_layout *layout)
{
    const struct detail detail = {
        picture_least_share(picture),
        picture_is_bounded(picture) ? usual_boxes : SIZE_MAX,
    };
    if (arrangement == ARRANGE_IN_ORDER) {
        flame_chart_lay_out(&picture->tree, detail, layout);
    } else {
        double least_removed = picture_least_removed_share(picture);
        flame_graph_lay_out(&picture->tree,
                            (struct graph_options){detail, (double)picture->whole, least_removed},
                            layout);
    }
    layout_fold_deep_stacks(layout);
    styles_apply(&picture->styles, layout);
    if (layout->omitted_threads) {
        AUTO_FREE char *warning = xasprintf(
            "The flame chart has room for %d threads at a time, and leaves out the lightest %s.",
            MOST_LANES, format_count(layout->omitted_threads).text);
        add_warning(picture, warning);
    }
}

const char *picture_theme(const struct picture *picture)
{
    const struct background *background = &picture->options.background;
    if (!background->chosen)
        return "auto";
    double luma = 0.3 * (background->top >> 16) + 0.59 * (background->top >> 8 & 0xff) +
                  0.11 * (background->top & 0xff);
    return luma < 0x80 ? "dark" : "light";
}
