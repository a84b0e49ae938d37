#include "render/style_columns.h"

/* A reference to a text or a function. Most are to a new one, and so compress to nothing. */
enum { REFERS_TO_NONE, REFERS_TO_NEW };

void style_columns_init(struct style_columns *self, const struct styles *styles,
                        struct buffer columns[STYLE_COLUMNS])
{
    *self = (struct style_columns){
        styles,
        columns,
        {xcalloc(styles->table.count, sizeof(uint32_t))},
        {xcalloc(styles->texts.count, sizeof(uint32_t))},
        {xcalloc(styles->tree->names.count, sizeof(uint32_t))},
    };
}

void style_columns_deinit(struct style_columns *self)
{
    free(self->of_styles.numbers);
    free(self->of_texts.numbers);
    free(self->of_functions.numbers);
}

/* Returns whether it is the first. */
static bool add_reference(struct numbering *numbering, uint32_t id, struct buffer *out)
{
    bool is_new = id && !numbering->numbers[id];
    if (is_new)
        numbering->numbers[id] = ++numbering->count;
    uint32_t to_known = id ? REFERS_TO_NEW + numbering->numbers[id] : REFERS_TO_NONE;
    buffer_append_varint(out, is_new ? REFERS_TO_NEW : to_known);
    return is_new;
}

uint32_t style_columns_add(struct style_columns *self, uint32_t id)
{
    if (!id || self->of_styles.numbers[id])
        return self->of_styles.numbers[id];
    const struct style *style = &self->styles->table.items[id];
    struct buffer *out = &self->columns[COLUMN_STYLES];
    buffer_append_varint(out, style->colour);
    buffer_append_varint(out, style->swatch);
    buffer_append_varint(out, style->traits);
    buffer_append_varint(out, style->line);
    add_reference(&self->of_functions, style->kind == CALL_THREAD ? 0 : style->call_name, out);
    const string_id *forms = style->label.forms;
    const string_id texts[] = {
        forms[LABEL_NAME],
        forms[LABEL_BRIEF] == forms[LABEL_NAME] ? 0 : forms[LABEL_BRIEF],
        forms[LABEL_UNQUALIFIED] == forms[LABEL_BRIEF] ? 0 : forms[LABEL_UNQUALIFIED],
        style->module_name,
        style->file_name,
    };
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        if (!add_reference(&self->of_texts, texts[i], out))
            continue;
        buffer_append_text(&self->columns[COLUMN_TEXTS],
                           string_table_text(&self->styles->texts, texts[i]));
        buffer_append_byte(&self->columns[COLUMN_TEXTS], '\n');
    }
    return self->of_styles.numbers[id] = ++self->of_styles.count;
}
