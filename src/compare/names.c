#include "compare/names.h"

#include "base/function_name.h"
#include "base/text.h"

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

const char *name_across_builds(const char *name, struct buffer *out)
{
    out->size = 0;
    append_without_addresses(out, name);
    /* Its place follows, which an edit above it changes. */
    if (text_starts_with(name, "JS:(anonymous) "))
        out->size = strlen("JS:(anonymous)");
    tidy(out);
    return buffer_text(out);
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
        else if (matching == MATCH_WITHOUT_ADDRESSES)
            append_without_addresses(&name, text);
        else
            name_across_builds(text, &name);
        ids[id] = string_table_intern(names, name.data, name.size);
    }
    return ids;
}

char *library_call_name(const char *name)
{
    /* glibc has a variant of its string and mathematical functions for each kind of processor. */
    static const char *const variants[] = {"_avx",  "_evex",  "_sse",    "_ssse3", "_erms",
                                           "_fma",  "_simd",  "_asimd",  "_sve",   "_generic",
                                           "_mops", "_a64fx", "_aarch64"};
    static const char *const aliases[] = {"__GI___libc_", "__GI___", "__GI_", "__libc_"};
    size_t length = strcspn(name, "@");
    size_t start = 0;
    for (size_t i = 0; !start && i < LENGTH_OF(aliases); i++)
        start = text_starts_with(name, aliases[i]) ? strlen(aliases[i]) : 0;
    for (size_t i = 0; text_starts_with(name, "__") && i < LENGTH_OF(variants); i++) {
        const char *variant = strstr(name + MAX(start, strlen("__")), variants[i]);
        if (variant) {
            start = MAX(start, strlen("__"));
            length = MIN(length, (size_t)(variant - name));
        }
    }
    return start < length ? xstrndup(name + start, length - start) : xstrdup(name);
}
