#include "profile/pattern_syntax.h"

#include <ctype.h>
#include <regex.h>

#include "base/array.h"

#define NO_ATOM SIZE_MAX

struct translation {
    const char *next;
    struct buffer *out;
    bool ignores_case;
    ARRAY(size_t) open_groups; /* where each starts in `out` */
    int group_count;
    size_t atom; /* where the thing starts that a repetition would apply to */
    bool atom_is_repeated;
};

static void translation_deinit(struct translation *self)
{
    free(self->open_groups.items);
}

static void append_literal(struct buffer *out, unsigned char byte)
{
    buffer_printf(out, isalnum(byte) ? "%c" : "\\x%02x", byte);
}

/* Just past the "]" that closes the "[" at `start`, or null. */
static const char *bracket_end(const char *start)
{
    const char *next = start + 1 + (start[1] == '^');
    for (next += *next == ']'; *next && *next != ']'; next++)
        if (*next == '[' && next[1] && strchr(":.=", next[1])) {
            if (!(next = strstr(next + 2, (char[]){next[1], ']', 0})))
                return NULL;
            next++;
        }
    return *next ? next + 1 : NULL;
}

/* The two syntaxes differ in many details here, so the C library says which bytes are meant. A
 * bracket expression alone cannot make it slow. */
static const char *translate_bracket(struct translation *self)
{
    const char *start = self->next - 1;
    if (!(self->next = bracket_end(start)))
        return "a [ is not closed";
    AUTO_FREE char *bracket = xstrndup(start, (size_t)(self->next - start));
    regex_t regex;
    if (regcomp(&regex, bracket, REG_EXTENDED | REG_NOSUB | (self->ignores_case ? REG_ICASE : 0)))
        return "a range or a class in [] is not valid";
    buffer_append_text(self->out, "[\\x00");
    for (int byte = 1; byte <= UCHAR_MAX; byte++)
        if (!regexec(&regex, (char[]){(char)byte, 0}, 0, NULL, 0))
            append_literal(self->out, (unsigned char)byte);
    buffer_append_byte(self->out, ']');
    regfree(&regex);
    return NULL;
}

static const char *translate_escape(struct translation *self)
{
    static const char *const anchors[UCHAR_MAX + 1] = {
        ['b'] = "\\b",         ['B'] = "\\B", ['<'] = "\\b(?=\\w)",
        ['>'] = "\\b(?<=\\w)", ['`'] = "^",   ['\''] = "$",
    };
    unsigned char escaped = (unsigned char)*self->next++;
    if (!escaped)
        return "it ends in \\";
    if (anchors[escaped]) {
        buffer_append_text(self->out, anchors[escaped]);
        self->atom = NO_ATOM;
    } else if (escaped >= '1' && escaped <= '9') {
        if (escaped - '0' > self->group_count)
            return "a back-reference comes before its group";
        buffer_printf(self->out, "(?:" PATTERN_CALLOUT "\\g{%c})", escaped);
    } else if (strchr("wWsS", escaped)) {
        buffer_printf(self->out, "\\%c", escaped);
    } else {
        append_literal(self->out, escaped);
    }
    return NULL;
}

static void group_atom(struct translation *self)
{
    AUTO_FREE char *atom = xstrdup(buffer_text(self->out) + self->atom);
    self->out->size = self->atom;
    buffer_printf(self->out, "(?:%s)", atom);
}

/* The text after a "{": "2}", "2,}", ",5}" or "2,5}". */
static size_t bounds_length(const char *text)
{
    size_t length = strspn(text, "0123456789");
    if (text[length] == ',')
        length += 1 + strspn(text + length + 1, "0123456789");
    return length && text[length] == '}' ? length + 1 : 0;
}

static const char *translate_repetition(struct translation *self, char sign)
{
    if (self->atom == NO_ATOM)
        return "there is nothing to repeat";
    size_t length = sign == '{' ? bounds_length(self->next) : 0;
    if (sign == '{' && !length)
        return "a { is not followed by a count";
    /* To PCRE2, "a*?" and "a++" are single operators. And its automaton keeps a state for every
     * count of "a+", but only one for "(?:a)+". */
    if (self->atom_is_repeated || sign == '+' || (length && self->next[length - 2] == ','))
        group_atom(self);
    buffer_printf(self->out, "%c%s%.*s", sign, length && *self->next == ',' ? "0" : "", (int)length,
                  self->next);
    self->next += length;
    self->atom_is_repeated = true;
    return NULL;
}

static const char *translate_next(struct translation *self)
{
    char sign = *self->next++;
    if (strchr("*+?{", sign))
        return translate_repetition(self, sign);
    self->atom = strchr("(|^$", sign) ? NO_ATOM : self->out->size;
    self->atom_is_repeated = false;
    if (sign == '[')
        return translate_bracket(self);
    if (sign == '\\')
        return translate_escape(self);
    bool closes_group = sign == ')' && self->open_groups.count;
    self->group_count += sign == '(';
    if (sign == '(')
        array_push(&self->open_groups, self->out->size);
    else if (closes_group)
        self->atom = self->open_groups.items[--self->open_groups.count];
    if (closes_group || strchr("(|^$.", sign))
        buffer_append_byte(self->out, sign);
    else
        append_literal(self->out, (unsigned char)sign);
    return NULL;
}

const char *pattern_translate(const char *posix, bool ignores_case, struct buffer *pcre)
{
    AUTO(translation_deinit)
    struct translation self = {posix, pcre, ignores_case, .atom = NO_ATOM};
    while (*self.next) {
        const char *fault = translate_next(&self);
        if (fault)
            return fault;
    }
    return self.open_groups.count ? "a ( is not closed" : NULL;
}
