#include "source/source_text.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"

enum { LARGEST_SOURCE = 16 << 20, FARTHEST_MOVE = 1000 };

struct error *source_text_split(struct source_text *text)
{
    char *rest = buffer_text(&text->contents);
    if (strlen(rest) != text->contents.size)
        return error_new("it is not text");
    if (text_starts_with(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    while (rest && *rest) {
        char *line = strsep(&rest, "\n");
        if (text_ends_with(line, "\r"))
            line[strlen(line) - 1] = '\0';
        array_push(&text->lines, line);
    }
    return NULL;
}

struct error *source_text_read(struct source_text *text, const char *path)
{
    TRY(file_read(path, LARGEST_SOURCE, &text->contents));
    return error_context(source_text_split(text), "%s", path);
}

void source_text_deinit(struct source_text *text)
{
    buffer_deinit(&text->contents);
    free(text->lines.items);
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

bool source_text_mentions(const struct source_text *text, size_t first, size_t last,
                          const char *function)
{
    const char *start = function;
    const char *end = function;
    size_t depth = 0;
    for (const char *next = function; *next; next++) {
        if (strchr("<[{(", *next))
            depth++;
        else if (strchr(">]})", *next))
            depth -= depth > 0;
        if (depth || !is_word_byte(*next))
            continue;
        start = next == end ? start : next;
        end = next + 1;
    }
    AUTO_FREE char *word = xstrndup(start, (size_t)(end - start));
    for (size_t number = first; number <= MIN(last, text->lines.count); number++)
        if (strstr(text->lines.items[number - 1], word))
            return true;
    return false;
}

size_t source_text_nearest_line(const struct source_text *text, size_t number, const char *content)
{
    size_t length = strlen(content) - text_ends_with(content, "\r");
    AUTO_FREE char *line = xstrndup(content, length);
    for (size_t distance = 0; distance < FARTHEST_MOVE; distance++) {
        const size_t candidates[] = {number + distance, number - distance};
        for (size_t i = 0; i < LENGTH_OF(candidates); i++)
            if (candidates[i] - 1 < text->lines.count &&
                !strcmp(text->lines.items[candidates[i] - 1], line))
                return candidates[i];
    }
    return number;
}
