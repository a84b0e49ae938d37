#include "render/viewer_source.h"

#include "base/json_text.h"
#include "render/packed.h"

static json_t *describe_line(const struct listed_line *line)
{
    return json_pack("[iiffso]", line->number, line->depth, (double)line->flat,
                     (double)line->cumulative, line->text,
                     line->name ? json_sprintf("%s, %s:%u", line->name, line->path, line->number)
                                : json_string(""));
}

static json_t *describe_function(const struct listed_function *function)
{
    json_t *lines = json_array();
    array_for_each (line, &function->lines)
        json_array_append_new(lines, describe_line(line));
    json_t *warning = function->newer_than
                          ? json_sprintf("This file is newer than %s, so its lines may have moved.",
                                         function->newer_than)
                          : json_string("");
    return json_pack("{s:s, s:s, s:o, s:o}", "name", function->name, "path", function->path,
                     "warning", warning, "lines", lines);
}

void viewer_source_write(const struct source_listing *listing, struct buffer *out)
{
    json_t *functions = json_array();
    array_for_each (function, &listing->functions)
        json_array_append_new(functions, describe_function(function));
    json_t *source =
        json_pack("{s:f, s:o}", "total", (double)listing->total, "functions", functions);
    struct buffer column = {0};
    json_append_line(&column, source, JSON_COMPACT);
    json_decref(source);
    packed_write("source", 0, &column, 1, out);
}
