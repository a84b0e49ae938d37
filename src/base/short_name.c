#include "base/short_name.h"

enum { USUAL_LENGTH = 72, LONGEST_LENGTH = 2 * USUAL_LENGTH };

bool name_drop_template_arguments(const char *name, size_t kept_depth, struct buffer *out)
{
    size_t depth = 0;
    for (const char *next = name; *next; next++) {
        if (depth <= kept_depth)
            buffer_append_byte(out, *next);
        if (*next == '<' && (depth || (next > name && !strchr(" :<", next[-1]))))
            depth++;
        else if (*next == '>' && depth && next[-1] != '-' && --depth == kept_depth)
            buffer_append_text(out, "…>");
    }
    return !depth;
}

static string_id intern_form(struct string_table *texts, const char *name, size_t depth)
{
    AUTO_BUFFER form = {0};
    if (strlen(name) > USUAL_LENGTH && name_drop_template_arguments(name, depth, &form))
        name = buffer_text(&form);
    return string_table_intern(texts, name, strlen(name));
}

void names_shorten(string_list *names, struct string_table *texts)
{
    enum { FORMS = DEEPEST_SHORT_NAME + 1 };
    /* A name may be in the list several times, and is then not its own rival. */
    AUTO_FREE string_id *wholes = xcalloc(names->count, sizeof *wholes);
    AUTO_FREE string_id *forms = xcalloc(names->count, FORMS * sizeof *forms);
    for (size_t i = 0; i < names->count; i++) {
        wholes[i] = string_table_intern(texts, names->items[i], strlen(names->items[i]));
        for (size_t depth = 0; depth < FORMS; depth++)
            forms[i * FORMS + depth] = intern_form(texts, names->items[i], depth);
    }
    AUTO_FREE string_id *owners = xcalloc(texts->count, sizeof *owners);
    for (size_t i = 0; i < names->count * FORMS; i++) {
        string_id *owner = &owners[forms[i]];
        *owner = !*owner || *owner == wholes[i / FORMS] ? wholes[i / FORMS] : TABLE_ABSENT;
    }
    for (size_t i = 0; i < names->count; i++) {
        const string_id *own = &forms[i * FORMS];
        size_t depth = 0;
        while (depth < FORMS && owners[own[depth]] == TABLE_ABSENT)
            depth++;
        if (depth == FORMS || texts->items[own[depth]].length > LONGEST_LENGTH)
            depth = 0;
        names->items[i] = string_table_text(texts, own[depth]);
    }
}
