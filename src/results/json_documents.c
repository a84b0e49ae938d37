#include "results/json_documents.h"

#include <ctype.h>

#include "base/buffer.h"
#include "format/line_reader.h"
#include "results/json_formats.h"

static bool take_punctuation(struct span *text, const char *mark)
{
    while (!span_is_empty(*text) && isspace((unsigned char)*text->start))
        text->start++;
    return span_drop_prefix(text, mark);
}

/* Drops the lines before the next one that opens an object, or a list of them. */
static bool seek_document(struct span *text)
{
    struct span line;
    while (line_reader_split(&(struct line_reader){.terminator = '\n'}, text, &line)) {
        line = span_trim(line_without_mark(line));
        struct span rest = {line.start, text->end};
        if (span_is_empty(line))
            continue;
        take_punctuation(&rest, "[");
        if (take_punctuation(&rest, "{") && take_punctuation(&rest, "\"")) {
            text->start = line.start;
            return true;
        }
    }
    return false;
}

bool json_documents_recognise(struct span text)
{
    static const char *const keys[][2] = {
        {"\"benchmarks\"", "\"name\""},
        {"\"context\"", "\"num_cpus\""},
        {"\"machine_info\"", "\"python_version\""},
        {"\"results\"", "\"command\""},
        {"\"value\"", "\"unit\""},
    };
    if (!seek_document(&text) || span_find(text, "\"$schema\""))
        return false;
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (span_find(text, keys[i][0]) && span_find(text, keys[i][1]))
            return true;
    return *text.start == '[' && span_find(text, "\"name\"") && span_find(text, "\"value\"");
}

/* Google Benchmark and Python write NaN and Infinity, which JSON lacks. They become null. */
static void append_strict(struct buffer *out, struct span text)
{
    bool in_string = false;
    while (!span_is_empty(text)) {
        char byte = *text.start;
        if (!in_string && byte && strchr("NI-", byte) &&
            (span_drop_prefix(&text, "NaN") || span_drop_prefix(&text, "-NaN") ||
             span_drop_prefix(&text, "Infinity") || span_drop_prefix(&text, "-Infinity"))) {
            buffer_append_text(out, "null");
            continue;
        }
        size_t length = in_string && byte == '\\' ? MIN(span_length(text), 2) : 1;
        in_string = byte != '\n' && in_string != (byte == '"');
        buffer_append(out, text.start, length);
        text.start += length;
    }
}

static size_t line_of(const char *start, const char *place)
{
    size_t line = 1;
    for (; start < place; start++)
        line += *start == '\n';
    return line;
}

/* jansson keeps no places, so an entry is found again by its name. */
static const char *place_of(struct span document, const json_t *name)
{
    AUTO_FREE char *quoted = json_is_string(name) ? json_dumps(name, JSON_ENCODE_ANY) : NULL;
    return (quoted ? span_find(document, quoted) : NULL) ?: document.start;
}

/* A line of the program's own that only starts like JSON. */
static bool is_log_line(struct span line, const json_error_t *problem)
{
    return problem->line == 1 && *line.start == '{' && *line.end && !json_documents_recognise(line);
}

struct error *json_documents_read(struct span text, const char *name, struct results *results)
{
    AUTO_BUFFER strict = {0};
    append_strict(&strict, text);
    const char *start = buffer_text(&strict);
    for (text = (struct span){start, start + strict.size}; seek_document(&text);) {
        json_error_t problem;
        json_auto_t *document =
            json_loadb(text.start, span_length(text),
                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &problem);
        struct span line = {text.start, strchrnul(text.start, '\n')};
        if (!document && is_log_line(line, &problem)) {
            text.start = line.end;
            continue;
        }
        if (!document)
            return error_new("%s:%zu: the JSON is damaged or cut short (%s); let the harness write "
                             "it to a file of its own, and to its end",
                             name, line_of(start, text.start) + (size_t)MAX(problem.line, 1) - 1,
                             problem.text);
        struct span source = {text.start, text.start + problem.position};
        const json_t *failed_name = NULL;
        struct error *error = json_documents_recognise(source)
                                  ? json_formats_read(document, results, &failed_name)
                                  : NULL;
        if (error)
            return error_context(error, "%s:%zu", name,
                                 line_of(start, place_of(source, failed_name)));
        text.start = source.end;
    }
    return NULL;
}
