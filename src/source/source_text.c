#include "source/source_text.h"

#include "base/file.h"
#include "base/text.h"

enum { LARGEST_SOURCE = 16 << 20, FARTHEST_MOVE = 1000 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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
