#include "source/source_text.h"

#include "base/file.h"

enum { LARGEST_SOURCE = 16 << 20, FARTHEST_MOVE = 1000 };

struct error *source_text_read(struct source_text *text, const char *path)
{
    TRY(file_read(path, LARGEST_SOURCE, &text->contents));
    for (char *rest = buffer_text(&text->contents); rest;)
        array_push(&text->lines, strsep(&rest, "\n"));
    return NULL;
}

void source_text_deinit(struct source_text *text)
{
    buffer_deinit(&text->contents);
    free(text->lines.items);
}

size_t source_text_nearest_line(const struct source_text *text, size_t number, const char *content)
{
    for (size_t distance = 0; distance < FARTHEST_MOVE; distance++) {
        const size_t candidates[] = {number + distance, number - distance};
        for (size_t i = 0; i < LENGTH_OF(candidates); i++)
            if (candidates[i] - 1 < text->lines.count &&
                !strcmp(text->lines.items[candidates[i] - 1], content))
                return candidates[i];
    }
    return number;
}
