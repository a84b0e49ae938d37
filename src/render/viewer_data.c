#include "render/viewer_data.h"

#include <math.h>

#include "base/json_text.h"
#include "render/markup.h"

void viewer_data_write_record(const uint64_t *numbers, size_t count, struct buffer *out)
{
    while (count > 1 && !numbers[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        markup_append_integer(out, i ? " " : "", numbers[i]);
    buffer_append_byte(out, '\n');
}

/* Only the styles and texts in use are written, numbered from 1 in the order of their first use. */
struct tables {
    const struct picture *picture;
    uint32_t *style_numbers, *text_numbers;
    uint32_t style_count, text_count;
    struct buffer styles, texts;
};

static uint32_t number_text(struct tables *tables, string_id text)
{
    if (text && !tables->text_numbers[text]) {
        tables->text_numbers[text] = ++tables->text_count;
        markup_append_text(&tables->texts, string_table_text(&tables->picture->styles.texts, text));
        buffer_append_byte(&tables->texts, '\n');
    }
    return tables->text_numbers[text];
}

static uint32_t number_style(struct tables *tables, const struct box *box)
{
    if (!box->style || tables->style_numbers[box->style])
        return tables->style_numbers[box->style];
    const struct style *style = styles_of(&tables->picture->styles, box);
    const string_id *forms = style->label.forms;
    const string_id texts[] = {
        forms[LABEL_NAME],
        forms[LABEL_UNQUALIFIED] == forms[LABEL_BRIEF] ? 0 : forms[LABEL_UNQUALIFIED],
        forms[LABEL_BRIEF] == forms[LABEL_NAME] ? 0 : forms[LABEL_BRIEF],
        style->module_name,
        style->file_name,
    };
    enum { FIRST_TEXT = 2, LINE = FIRST_TEXT + LENGTH_OF(texts), IS_THREAD, IS_FOLDED, COLUMNS };
    uint64_t record[COLUMNS] = {
        style->colour, style->swatch, [LINE] = style->line,
        [IS_THREAD] = style->kind == CALL_THREAD, [IS_FOLDED] = style->folded_rows != 0};
    for (size_t i = 0; i < LENGTH_OF(texts); i++)
        record[FIRST_TEXT + i] = number_text(tables, texts[i]);
    viewer_data_write_record(record, COLUMNS, &tables->styles);
    return tables->style_numbers[box->style] = ++tables->style_count;
}

/* Where the next child of a box would start if there were no gap. */
struct frontier {
    double parent_start, position;
    uint32_t lane;
};

static void write_boxes(struct tables *tables, const struct box_layout *layout, struct buffer *out)
{
    AUTO_ARRAY(struct frontier) frontiers = {0};
    array_push(&frontiers, {0});
    array_for_each (box, &layout->boxes) {
        struct frontier *frontier = &frontiers.items[box->depth];
        double start = round(box->start);
        double end = round(box->end);
        double gap =
            start - (frontier->lane == box->lane ? frontier->position : frontier->parent_start);
        uint64_t width = round_to_weight(end - start);
        const struct call_extras *extras = call_tree_extras(&tables->picture->tree, box->call);
        const uint64_t record[] = {
            box->depth,
            number_style(tables, box),
            box->total,
            width == box->total ? 0 : MAX(width, 1),
            round_to_weight(MAX(gap, 0)),
            box->lane,
            box->waiting,
            extras->total_before,
            extras->self_before,
        };
        viewer_data_write_record(record, LENGTH_OF(record), out);
        frontier->position = end;
        frontier->lane = box->lane;
        frontiers.count = box->depth + 1;
        array_push(&frontiers, {start, start, box->lane});
    }
}

static void write_tables(const struct picture *picture, const struct box_layout *layout,
                         const char *name, struct buffer *out)
{
    AUTO_FREE uint32_t *style_numbers = xcalloc(picture->styles.table.count, sizeof(uint32_t));
    AUTO_FREE uint32_t *text_numbers = xcalloc(picture->styles.texts.count, sizeof(uint32_t));
    struct tables tables = {picture, style_numbers, text_numbers};
    buffer_printf(out, "<metadata id=\"%s-boxes\"%s>", name,
                  layout->is_timed ? " class=\"timed\"" : "");
    write_boxes(&tables, layout, out);
    buffer_printf(out, "</metadata>\n<metadata id=\"%s-styles\">", name);
    buffer_append(out, tables.styles.data, tables.styles.size);
    buffer_printf(out, "</metadata>\n<metadata id=\"%s-texts\">", name);
    buffer_append(out, tables.texts.data, tables.texts.size);
    buffer_append_text(out, "</metadata>\n");
    buffer_deinit(&tables.styles);
    buffer_deinit(&tables.texts);
}

void viewer_data_write_layout(const struct picture *picture, struct box_layout *layout,
                              const char *name, size_t limit, struct buffer *out)
{
    size_t start = out->size;
    struct box_limits limits = {.most_boxes = SIZE_MAX};
    write_tables(picture, layout, name, out);
    while (picture_is_bounded(picture) &&
           layout_tighten(&limits, layout, out->size - start, limit)) {
        struct box_layout thinned = {0};
        layout_thin(layout, limits, &thinned);
        layout_deinit(layout);
        *layout = thinned;
        out->size = start;
        write_tables(picture, layout, name, out);
    }
}

static json_t *describe_heading(const struct picture *picture, const struct box_layout *layout)
{
    const struct string_table *texts = &picture->styles.texts;
    json_t *warnings = json_array();
    array_for_each (warning, &picture->warnings)
        json_array_append_new(warnings, json_string(string_table_text(texts, *warning)));
    json_t *entries = json_array();
    const struct legend legend = styles_legend(&picture->styles, layout);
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

void viewer_data_write_settings(const struct picture *picture, const struct box_layout *layout,
                                json_t *extra, struct buffer *out)
{
    const struct render_options *options = &picture->options;
    const struct call_tree *tree = &picture->tree;
    const struct background *background = &options->background;
    json_t *settings = describe_heading(picture, layout);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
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
    buffer_append_text(out, "<metadata id=\"settings\">");
    markup_append_text(out, buffer_text(&text));
    buffer_append_text(out, "</metadata>\n");
}
