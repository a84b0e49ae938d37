#include "compare/names.h"

#include "base/function_name.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

static void append_without_addresses(struct buffer *out, const char *name)
{
    for (const char *prefix; (prefix = strstr(name, "0x"));) {
        const char *digits = prefix + strlen("0x");
        size_t count = strspn(digits, HEX_DIGITS);
        buffer_append(out, name, (size_t)(digits - name));
        buffer_append_text(out, count ? "..." : "");
        name = digits + count;
    }
    buffer_append_text(out, name);
}

/* Folded text may mark a name with its kind, as in "read.isra.0_[k]". */
static void tidy(struct buffer *name)
{
    char mark[sizeof "_[k]"] = "";
    size_t length = sizeof mark - 1;
    char *text = buffer_text(name);
    if (name->size > length && !strncmp(text + name->size - length, "_[", 2) &&
        text[name->size - 1] == ']') {
        memcpy(mark, text + name->size - length, length);
        text[name->size - length] = '\0';
    }
    name->size = strlen(function_name_tidy(text));
    buffer_append_text(name, mark);
}

string_id *match_names(const struct call_tree *tree, enum name_matching matching,
                       struct string_table *names)
{
    string_id *ids = xcalloc(tree->names.count, sizeof *ids);
    AUTO_BUFFER name = {0};
    for (string_id id = 1; id < tree->names.count; id++) {
        const char *text = string_table_text(&tree->names, id);
        name.size = 0;
        if (matching == MATCH_EXACTLY)
            buffer_append_text(&name, text);
        else
            append_without_addresses(&name, text);
        if (matching == MATCH_ACROSS_BUILDS)
            tidy(&name);
        ids[id] = string_table_intern(names, name.data, name.size);
    }
    return ids;
}
