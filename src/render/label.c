#include "render/label.h"

#include <unistr.h>
#include <uniwidth.h>

#include "base/short_name.h"
#include "base/text.h"

#define ELLIPSIS "…"

enum { LONGEST_TEXT = 2000, FEWEST_COLUMNS = 3 };

size_t label_size_within(const char *text, size_t columns)
{
    const char *end = text;
    for (size_t used = 0; *end;) {
        ucs4_t character = (unsigned char)*end;
        bool is_ascii = character < 0x80;
        int size = is_ascii ? 1 : u8_strmbtouc(&character, (const uint8_t *)end);
        used += is_ascii ? 1 : (size_t)MAX(uc_width(character, "UTF-8"), 0);
        if (used > columns)
            break;
        end += size;
    }
    return (size_t)(end - text);
}

string_id label_intern_text(struct string_table *texts, const char *bytes, size_t size,
                            struct buffer *scratch)
{
    scratch->size = 0;
    text_append_printable(scratch, bytes, MIN(size, LONGEST_TEXT));
    if (size > LONGEST_TEXT)
        buffer_append_text(scratch, ELLIPSIS);
    return string_table_intern(texts, buffer_text(scratch), scratch->size);
}

/* What follows the last "::" or "/" outside brackets, up to the first blank. */
static const char *skip_qualifiers(const char *name)
{
    const char *last = name;
    size_t depth = 0;
    for (const char *next = name; *next && (depth || *next != ' '); next++) {
        if (*next == '(' || *next == '<' || *next == '[' || *next == '{')
            depth++;
        else if (*next == ')' || *next == '>' || *next == ']' || *next == '}')
            depth -= depth > 0;
        else if (!depth && (*next == '/' || (*next == ':' && next > name && next[-1] == ':')) &&
                 next[1] && next[1] != '{') /* "{{closure}}" alone would say nothing */
            last = next + 1;
    }
    return last;
}

/* The last part of "Class.method", unless it is one like __init__ or <lambda>, which many share. */
static const char *skip_python_qualifiers(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot[1] && dot[1] != '<' && !text_starts_with(dot, ".__") ? dot + 1 : name;
}

struct label label_create(struct string_table *texts, string_id name, struct buffer *scratch)
{
    const char *text = string_table_text(texts, name);
    string_id brief = name;
    scratch->size = 0;
    if (strchr(text, '<') && name_drop_template_arguments(text, 0, scratch)) {
        brief = string_table_intern(texts, scratch->data, scratch->size);
        text = string_table_text(texts, brief);
    }
    const char *last = strpbrk(text, ":/") ? skip_qualifiers(text) : text;
    if (text_starts_with(text, "py::") && last == text + strlen("py::"))
        last = skip_python_qualifiers(last);
    return (struct label){
        {name, brief, last == text ? brief : string_table_intern(texts, last, strlen(last))}};
}

static bool fits(const char *text, size_t columns)
{
    return !text[label_size_within(text, columns)];
}

/* The end of `brief`, from the first qualifier that fits behind an ellipsis; or null. */
static const char *qualifiers_within(const char *brief, const char *unqualified, size_t columns)
{
    const char *separator = strpbrk(brief + strlen(brief) - columns, ":/");
    const char *end = separator ? separator + strspn(separator, ":/") : "";
    return strlen(end) > strlen(unqualified) ? end : NULL;
}

const char *label_fit(const struct label *label, const struct string_table *texts, size_t columns,
                      struct buffer *scratch)
{
    const char *name = string_table_text(texts, label->forms[LABEL_NAME]);
    const char *brief = string_table_text(texts, label->forms[LABEL_BRIEF]);
    const char *unqualified = string_table_text(texts, label->forms[LABEL_UNQUALIFIED]);
    if (columns < FEWEST_COLUMNS)
        return "";
    if (fits(name, columns))
        return name;
    if (fits(brief, columns))
        return brief;
    scratch->size = 0;
    const char *end = qualifiers_within(brief, unqualified, columns);
    if (end)
        buffer_printf(scratch, ELLIPSIS "%s", end);
    else if (fits(unqualified, columns))
        return unqualified;
    else
        buffer_printf(scratch, "%.*s" ELLIPSIS, (int)label_size_within(unqualified, columns - 1),
                      unqualified);
    return buffer_text(scratch);
}
