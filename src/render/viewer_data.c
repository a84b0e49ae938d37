#include "render/viewer_data.h"

#include <math.h>

#include "base/json_text.h"
#include "render/markup.h"
#include "render/packed.h"
#include "render/style_columns.h"

enum { BOX_FIELDS = 7, MOST_LINKS = 32, LONGEST_LINK_NAME = 120 };

/* Where the next child of a box would start if there were no gap. */
struct next_child {
    double parent_start, position;
    uint32_t lane;
};

static void write_boxes(struct style_columns *styles, const struct box_layout *layout,
                        struct buffer columns[BOX_FIELDS])
{
    AUTO_ARRAY(struct next_child) by_depth = {0};
    array_push(&by_depth, {0});
    array_for_each (box, &layout->boxes) {
        struct next_child *next = &by_depth.items[box->depth];
        double start = round(box->start);
        double end = round(box->end);
        double gap = start - (next->lane == box->lane ? next->position : next->parent_start);
        const uint64_t record[BOX_FIELDS] = {
            box->depth,
            style_columns_add(styles, box->style),
            box->total,
            MAX(round_to_weight(end - start), 1),
            round_to_weight(MAX(gap, 0)),
            box->lane,
            box->waiting,
        };
        for (size_t i = 0; i < BOX_FIELDS; i++)
            buffer_append_varint(&columns[i], record[i]);
        next->position = end;
        next->lane = box->lane;
        by_depth.count = box->depth + 1;
        array_push(&by_depth, {start, start, box->lane});
    }
}

static void write_chart(const struct picture *picture, const struct box_layout *layout,
                        struct buffer *out)
{
    struct buffer columns[STYLE_COLUMNS + 1 + BOX_FIELDS] = {0};
    AUTO_STYLE_COLUMNS styles;
    style_columns_init(&styles, &picture->styles, columns);
    buffer_append_varint(&columns[STYLE_COLUMNS], layout->is_timed);
    write_boxes(&styles, layout, &columns[STYLE_COLUMNS + 1]);
    packed_write("chart", picture->number, columns, LENGTH_OF(columns), out);
}

void viewer_data_write_chart(const struct picture *picture, struct box_layout *layout, size_t limit,
                             struct buffer *out)
{
    size_t start = out->size;
    struct box_limits limits = {.most_boxes = SIZE_MAX};
    write_chart(picture, layout, out);
    while (picture_is_bounded(picture) &&
           layout_tighten(&limits, layout, out->size - start, limit)) {
        struct box_layout thinned = {0};
        layout_thin(layout, limits, &thinned);
        layout_deinit(layout);
        *layout = thinned;
        out->size = start;
        write_chart(picture, layout, out);
    }
}

static json_t *describe_heading(const struct picture *picture)
{
    const struct string_table *texts = &picture->styles.texts;
    json_t *warnings = json_array();
    array_for_each (warning, &picture->warnings)
        json_array_append_new(warnings, json_string(string_table_text(texts, *warning)));
    json_t *entries = json_array();
    const struct legend legend = styles_legend(&picture->styles, NULL);
    for (const struct legend_entry *entry = legend.entries; entry < legend.entries + legend.count;
         entry++)
        if (entry->swatch != SWATCH_OMITTED)
            json_array_append_new(entries,
                                  json_pack("{s:i, s:s, s:i}", "swatch", entry->swatch, "meaning",
                                            entry->meaning, "colour", entry->colour));
    return json_pack("{s:s, s:s, s:s, s:o, s:o}", "title", string_table_text(texts, picture->title),
                     "subtitle", string_table_text(texts, picture->subtitle), "summary",
                     string_table_text(texts, picture->summary), "warnings", warnings, "legend",
                     entries);
}

static json_t *describe_links(const struct render_options *options)
{
    json_t *links = json_array();
    for (size_t i = 0; i < MIN(options->link_count, MOST_LINKS); i++) {
        AUTO_FREE char *name = xstrndup(options->links[i].name, LONGEST_LINK_NAME);
        json_array_append_new(links, json_pack("{s:o, s:o}", "name", json_printable(name), "file",
                                               json_printable(options->links[i].file)));
    }
    return links;
}

void viewer_data_write_settings(const struct picture *picture, json_t *extra, struct buffer *out)
{
    const struct render_options *options = &picture->options;
    const struct call_tree *tree = &picture->tree;
    const struct background *background = &options->background;
    json_t *settings = describe_heading(picture);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"metric", json_printable(tree->weight_name ?: "")},
        {"links", describe_links(options)},
        {"countName", json_printable(options->count_name)},
        {"nameType", json_printable(options->name_type ?: "")},
        {"font", json_printable(options->font_type)},
        {"fontSize", json_real(options->font_size)},
        {"fontWidth", json_real(options->font_width)},
        {"frameHeight", json_real((double)options->frame_height)},
        {"whole", json_real((double)picture->whole)},
        {"factor", json_real(options->factor)},
        {"decimals", json_integer(tree->decimals)},
        {"nanosecondsPerUnit", json_real(tree->nanoseconds_per_unit)},
        {"scale", json_pack("{sfsf}", "nanoseconds", picture->scale.nanoseconds, "bytes",
                            picture->scale.bytes)},
        {"differential", json_boolean(tree->differential)},
        {"tested", json_boolean(options->findings.tested)},
        {"baseScale", json_real(options->findings.base_scale)},
        {"leastShare", json_real(picture_least_share(picture))},
        {"leastRemovedShare", json_real(picture_least_removed_share(picture))},
        {"negate", json_boolean(options->negate)},
        {"inverted", json_boolean(options->inverted)},
        {"theme", json_string(picture_theme(picture))},
        {"background",
         background->chosen ? json_pack("[ii]", background->top, background->bottom) : json_null()},
    };
    for (size_t i = 0; i < LENGTH_OF(members); i++)
        json_object_set_new(settings, members[i].key, members[i].value);
    json_object_update_new(settings, extra);
    AUTO_BUFFER text = {0};
    json_append_line(&text, settings, JSON_COMPACT);
    json_decref(settings);
    buffer_printf(out, "<metadata id=\"settings-%zu\">", picture->number);
    markup_append_text(out, buffer_text(&text));
    buffer_append_text(out, "</metadata>\n");
}
