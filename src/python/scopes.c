#include "python/scopes.h"

#include <ctype.h>

#include "base/text.h"

enum { TAB_WIDTH = 8, DEEPEST_NESTING = 100 }; /* as in Python's tokenizer */

struct scanner {
    const char *next;
    uint32_t line;
};

static void advance(struct scanner *scanner)
{
    scanner->line += *scanner->next == '\n';
    scanner->next += *scanner->next != '\0';
}

/* A backslash and what it escapes, which may be the end of the line. */
static void skip_escape(struct scanner *scanner)
{
    scanner->next += text_starts_with(scanner->next, "\\\r\n") ? 2 : 1;
    advance(scanner);
}

static void skip_string(struct scanner *scanner)
{
    const char *quotes = scanner->next;
    size_t length = quotes[1] == *quotes && quotes[2] == *quotes ? 3 : 1;
    scanner->next += length;
    while (*scanner->next && strncmp(scanner->next, quotes, length) != 0) {
        if (*scanner->next == '\\')
            skip_escape(scanner);
        else
            advance(scanner);
        scanner->next += strcspn(scanner->next, "\"'\\\n");
    }
    scanner->next += *scanner->next ? length : 0;
}

/* Goes to the end of a logical line, and returns the last character of its code, or 0. */
static char skip_logical_line(struct scanner *scanner)
{
    char last = 0;
    for (int brackets = 0; *scanner->next && (*scanner->next != '\n' || brackets > 0);) {
        char byte = *scanner->next;
        if (byte == '#') {
            scanner->next += strcspn(scanner->next, "\n");
            continue;
        }
        if (!isspace((unsigned char)byte))
            last = byte;
        brackets += byte == '(' || byte == '[' || byte == '{';
        brackets -= byte == ')' || byte == ']' || byte == '}';
        if (byte == '"' || byte == '\'')
            skip_string(scanner);
        else if (byte == '\\')
            skip_escape(scanner);
        else
            advance(scanner);
    }
    return last;
}

static uint32_t skip_indent(struct scanner *scanner)
{
    uint32_t column = 0;
    for (; *scanner->next && strchr(" \t\f", *scanner->next); scanner->next++)
        column = *scanner->next == ' '    ? column + 1
                 : *scanner->next == '\t' ? (column / TAB_WIDTH + 1) * TAB_WIDTH
                                          : 0;
    return column;
}

/* What follows the keyword and its blanks, or null. */
static const char *after_keyword(const char *text, const char *keyword)
{
    size_t length = strlen(keyword);
    size_t blanks = text_starts_with(text, keyword) ? strspn(text + length, " \t") : 0;
    return blanks ? text + length + blanks : NULL;
}

static const struct definition *scope_numbered(const struct scopes *scopes, uint32_t number)
{
    return number ? &scopes->by_line.items[number - 1] : NULL;
}

struct scopes scopes_parse(const char *source)
{
    struct scopes scopes = {0};
    struct scanner scanner = {source, 1};
    if (text_starts_with(source, BYTE_ORDER_MARK))
        scanner.next += strlen(BYTE_ORDER_MARK);
    uint32_t open = 0; /* the number of the innermost scope that has not ended */
    uint32_t decorator_line = 0;
    for (size_t depth = 0; *scanner.next; advance(&scanner)) {
        uint32_t indent = skip_indent(&scanner);
        const struct scanner start = scanner;
        char last = skip_logical_line(&scanner);
        if (!last)
            continue;
        for (; open && scopes.by_line.items[open - 1].indent >= indent; depth--) {
            scopes.by_line.items[open - 1].last_line = start.line - 1;
            open = scopes.by_line.items[open - 1].parent;
        }
        uint32_t first_line = decorator_line ?: start.line;
        decorator_line = *start.next == '@' ? first_line : 0;
        const char *class_name = after_keyword(start.next, "class");
        const char *name =
            class_name ?: after_keyword(after_keyword(start.next, "async") ?: start.next, "def");
        if (!name || depth == DEEPEST_NESTING)
            continue;
        array_push(&scopes.by_line, {first_line, scanner.line + (last == ':'), UINT32_MAX, open,
                                     (uint32_t)scopes.names.size, indent, class_name != NULL});
        buffer_append(&scopes.names, name, strcspn(name, " \t\r\n\\(:"));
        buffer_append_byte(&scopes.names, '\0');
        open = (uint32_t)scopes.by_line.count;
        depth++;
    }
    return scopes;
}

void scopes_deinit(struct scopes *scopes)
{
    free(scopes->by_line.items);
    buffer_deinit(&scopes->names);
}

static const struct definition *last_to_start_by(const struct scopes *scopes, uint32_t line)
{
    size_t low = 0;
    for (size_t high = scopes->by_line.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (scopes->by_line.items[middle].first_line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return scope_numbered(scopes, (uint32_t)low);
}

static const struct definition *enclosing_scope(const struct scopes *scopes, const char *name,
                                                uint32_t first_line)
{
    const struct definition *scope = last_to_start_by(scopes, first_line);
    /* A lambda or a comprehension, which has no statement of its own. */
    if (*name == '<' && strcmp(name, "<module>") != 0) {
        while (scope && (first_line < scope->body_line || first_line > scope->last_line))
            scope = scope_numbered(scopes, scope->parent);
        return scope;
    }
    bool is_there =
        scope && scope->first_line == first_line && !strcmp(scopes->names.data + scope->name, name);
    return is_there ? scope_numbered(scopes, scope->parent) : NULL;
}

void scopes_append_qualified_name(const struct scopes *scopes, const char *name,
                                  uint32_t first_line, struct buffer *out)
{
    const struct definition *outward[DEEPEST_NESTING];
    size_t count = 0;
    for (const struct definition *scope = enclosing_scope(scopes, name, first_line); scope;
         scope = scope_numbered(scopes, scope->parent))
        outward[count++] = scope;
    while (count--) {
        buffer_append_text(out, scopes->names.data + outward[count]->name);
        buffer_append_text(out, outward[count]->is_class ? "." : ".<locals>.");
    }
    buffer_append_text(out, name);
}
