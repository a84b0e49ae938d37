#include "format/line_reader.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "format/limits.h"

enum {
    HEAD_SIZE = 64 << 10,
    /* With this many unreadable, and hardly any others, there is no need to see the rest. */
    HOPELESS_LINES = 10000,
};

static struct error *not_a_profile(const struct line_reader *lines)
{
    return error_new("%s is not a profile: %s cannot be read, and line %" PRIu64 " %s; expected "
                     "folded stacks ('main;work 12'), perf script text, the stacks of bpftrace, "
                     "bcc or DTrace, perf.data, pprof or a .flame file",
                     lines->source->name, lines->skipped > 1 ? "most lines" : "it",
                     lines->first_skipped, lines->first_reason);
}

static bool starts_with_filler(struct span head)
{
    return span_starts_with(head, "# ") || span_starts_with(head, "#\n") ||
           span_starts_with(head, "\n") || span_starts_with(head, "\r\n");
}

struct error *line_reader_start(struct line_reader *lines, struct source *source)
{
    *lines = (struct line_reader){source, '\n'};
    TRY(source_start_text(source));
    TRY(source_fill(source, HEAD_SIZE));
    if (!memchr(source->data, '\n', source->size) && memchr(source->data, '\r', source->size))
        lines->terminator = '\r';
    for (struct span line; starts_with_filler(line_reader_window(lines));) {
        if (!line_reader_next(lines, &line))
            return TAKE(lines->error);
        TRY(source_fill(source, HEAD_SIZE));
    }
    return NULL;
}

bool line_reader_next(struct line_reader *lines, struct span *line)
{
    struct source *source = lines->source;
    const char *end;
    size_t searched = 0;
    if (lines->skipped >= HOPELESS_LINES && lines->skipped > lines->number / 10 * 9) {
        lines->error = not_a_profile(lines);
        return false;
    }
    lines->number++;
    while (!(end = memchr(source->data + searched, lines->terminator, source->size - searched)) &&
           !source->ended && source->size <= MOST_LINE_BYTES) {
        searched = source->size;
        if ((lines->error = source_fill(source, searched + 1)))
            return false;
    }
    *line = (struct span){source->data, end ?: source->data + source->size};
    if (span_length(*line) > MOST_LINE_BYTES) {
        lines->error = line_reader_place(
            lines, error_new("longer than the limit of %s; check that the file is a profile",
                             format_bytes(MOST_LINE_BYTES).text));
        return false;
    }
    source_consume(source, span_length(*line) + (end != NULL));
    *line = line_without_mark(*line);
    return end || !span_is_empty(*line);
}

void line_reader_skip(struct line_reader *lines, const char *reason)
{
    if (lines->skipped++)
        return;
    lines->first_skipped = lines->number;
    lines->first_reason = reason;
}

struct error *line_reader_place(const struct line_reader *lines, struct error *error)
{
    return error ? error_context(error, "%s: line %" PRIu64, lines->source->name, lines->number)
                 : NULL;
}

struct error *line_reader_finish(const struct line_reader *lines, uint64_t readable)
{
    const char *name = lines->source->name;
    if (lines->skipped > readable)
        return not_a_profile(lines);
    if (lines->skipped == 1)
        log_warning("%s: skipped 1 line: line %" PRIu64 " %s", name, lines->first_skipped,
                    lines->first_reason);
    else if (lines->skipped)
        log_warning("%s: skipped %s lines; the first, line %" PRIu64 ", %s", name,
                    format_count(lines->skipped).text, lines->first_skipped, lines->first_reason);
    return NULL;
}
