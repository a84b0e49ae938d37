#include "format/perf_script.h"

#include "base/clock.h"
#include "format/folded_count.h"
#include "format/limits.h"
#include "format/perf_script_frames.h"
#include "format/perf_script_inlines.h"
#include "profile/weighing.h"

/* Time that goes back further than this is another recording's, joined on. */
#define MOST_DISORDER (10 * MILLISECOND)

enum sample_state {
    NO_SAMPLE,
    DOUBTFUL_HEADER, /* a sample only if frames follow */
    HEADER,          /* its own frame, if it has one, gives way to a call chain */
    CALL_CHAIN,
};

struct script_reader {
    struct line_reader *lines;
    const struct read_options *options;
    struct profile *profile;
    struct frame_lines frames;
    bool has_certain_headers; /* so that other text is not taken for one */

    enum sample_state state;
    struct row sample;
    ARRAY(struct interned_string) chain; /* lines in the window */

    /* The next header usually differs from the last only in its numbers. */
    struct buffer last_header_text; /* up to its rest; empty if it has no time or event */
    struct sample_header last_header;
    size_t numbers_start, numbers_end;

    uint64_t clock, elapsed; /* perf's time of the latest sample, and ours */
    bool has_times;
};

static void script_reader_deinit(struct script_reader *reader)
{
    frame_lines_deinit(&reader->frames);
    free(reader->chain.items);
    buffer_deinit(&reader->last_header_text);
}

/* How many of the first lines are of each kind. */
struct survey {
    size_t certain_headers, frames, folded, others;
};

/* Where no header vouches for it, only perf's own padding tells a frame from other tools' text. */
static bool is_padded_frame(struct span line, const struct sample_header *header)
{
    struct frame_line frame;
    struct span rest = line;
    if (*line.start == '\t')
        return span_take_first_word(&rest).end - line.start == ADDRESS_WIDTH &&
               perf_script_parse_frame(line, &frame);
    return perf_script_parse_frame(perf_script_find_frame(header->rest), &frame) &&
           !(span_is_empty(frame.symbol) && span_is_empty(frame.module));
}

static struct survey survey_window(const struct line_reader *lines)
{
    enum { MOST_LINES = 200 };
    struct survey survey = {0};
    struct span text = line_reader_window(lines);
    struct span line;
    for (int seen = 0; seen < MOST_LINES && line_reader_split(lines, &text, &line); seen++) {
        if (span_is_empty(span_trim(line)) || span_starts_with(line, "# "))
            continue;
        struct sample_header header = perf_script_parse_header(line);
        struct span stack = line;
        fine_count count;
        bool ends_in_count = fine_count_parse(span_take_last_word(&stack), &count);
        /* A tracepoint's details may end in a number, and a frame's name look like a time. */
        bool has_frames = memchr(line.start, ';', span_length(line));
        if (header.is_certain && (!ends_in_count || (header.has_time && !has_frames)))
            survey.certain_headers++;
        else if (is_padded_frame(line, &header))
            survey.frames++;
        else if (ends_in_count && !is_blank(*line.start))
            survey.folded++;
        else
            survey.others++;
    }
    return survey;
}

bool perf_script_recognise(const struct line_reader *lines)
{
    struct survey survey = survey_window(lines);
    if (survey.certain_headers)
        return survey.certain_headers + survey.frames >= survey.folded;
    /* Each frame may have a header such as "name 1234", and a source line. */
    return survey.frames && survey.frames >= MAX(survey.folded, survey.others / 2);
}

static metric_id find_event(struct script_reader *reader, const struct sample_header *header)
{
    struct profile *profile = reader->profile;
    struct span base = perf_script_event_without_modifiers(header->event);
    string_id name = span_intern(reader->options->keep_event_modifiers ? header->event : base,
                                 &profile->strings);
    bool is_clock = span_starts_with(base, "cpu-clock") || span_starts_with(base, "task-clock");
    const char *unit = !header->has_period ? "samples" : is_clock ? "nanoseconds" : "count";
    if (!name)
        name = profile_string(profile, header->has_period ? "events" : "samples");
    return profile_metric(
        profile, &(struct metric){name, profile_string(profile, unit), .count_is_known = true});
}

static void advance_clock(struct script_reader *reader, uint64_t time)
{
    if (!reader->has_times || time + MOST_DISORDER < reader->clock)
        reader->clock = time;
    reader->has_times = true;
    if (time > reader->clock) {
        reader->elapsed = MIN(reader->elapsed + (time - reader->clock), (uint64_t)INT64_MAX);
        reader->clock = time;
    }
}

static struct error *finish_sample(struct script_reader *reader)
{
    if (reader->state == NO_SAMPLE)
        return NULL;
    struct profile *profile = reader->profile;
    size_t depth = reader->frames.stack.count;
    reader->sample.stack = frame_lines_take_stack(&reader->frames);
    if (reader->state == DOUBTFUL_HEADER)
        line_reader_skip(reader->lines, "ends a sample that has no frames");
    else if (reader->options->keep_timeline)
        profile_add_at(profile, &reader->sample,
                       reader->has_times ? reader->elapsed : profile->timeline.count);
    else
        profile_add(profile, &reader->sample);
    reader->state = NO_SAMPLE;
    return limits_check(profile, depth);
}

/* Under --show-task-events and its like, records other than samples have headers too. */
static bool read_other_record(struct script_reader *reader, const struct sample_header *header)
{
    struct span rest = header->rest;
    struct span name = span_is_empty(header->event) ? span_take_first_word(&rest) : header->event;
    fine_count lost;
    if (span_equals(name, "PERF_RECORD_LOST") &&
        fine_count_parse(span_take_last_word(&rest), &lost))
        profile_set_fact(reader->profile, FACT_LOST,
                         reader->profile->facts[FACT_LOST].value +
                             (uint64_t)fine_count_round(lost, 0));
    return span_starts_with(name, "PERF_RECORD_");
}

static void remember_header(struct script_reader *reader, struct span line,
                            const struct sample_header *header)
{
    reader->last_header_text.size = 0;
    if (!header->has_time || span_is_empty(header->event))
        return;
    reader->last_header = *header;
    reader->numbers_start = (size_t)(header->numbers.start - line.start);
    reader->numbers_end = (size_t)(header->numbers.end - line.start);
    buffer_append(&reader->last_header_text, line.start, (size_t)(header->rest.start - line.start));
}

/* If so, brings `last_header` up to date in all that differs. */
static bool repeats_header(struct script_reader *reader, struct span line)
{
    const struct buffer *last = &reader->last_header_text;
    size_t start = reader->numbers_start;
    size_t end = reader->numbers_end;
    if (!last->size || span_length(line) < last->size ||
        memcmp(line.start, last->data, start) != 0 ||
        memcmp(line.start + end, last->data + end, last->size - end) != 0)
        return false;
    struct span rest = reader->last_header.rest = (struct span){line.start + last->size, line.end};
    return (span_is_empty(rest) || is_blank(*rest.start)) &&
           perf_script_parse_numbers((struct span){line.start + start, line.start + end},
                                     &reader->last_header);
}

/* Of the same thread and event as the last. */
static void start_like_sample(struct script_reader *reader, const struct sample_header *header)
{
    reader->sample.total = header->has_period ? header->period : 1;
    if (header->has_time)
        advance_clock(reader, header->time);
    bool has_frame = frame_lines_add_from_header(&reader->frames, header->rest);
    reader->state = header->is_certain || has_frame ? HEADER : DOUBTFUL_HEADER;
}

static struct error *start_sample(struct script_reader *reader, struct span line,
                                  const struct sample_header *header)
{
    struct profile *profile = reader->profile;
    TRY(finish_sample(reader));
    if (read_other_record(reader, header))
        return NULL;
    const struct thread thread = {header->pid, header->tid,
                                  span_intern(header->comm, &profile->strings)};
    reader->sample =
        (struct row){find_event(reader, header), profile_thread(profile, &thread), .count = 1};
    remember_header(reader, line, header);
    start_like_sample(reader, header);
    return NULL;
}

static inline struct error *add_stack_line(struct script_reader *reader, string_id id)
{
    struct frame_lines *frames = &reader->frames;
    if (reader->state != CALL_CHAIN && frames->parsed.items[id].kind == STACK_LINE_FRAME) {
        frames->stack.count = 0;
        reader->state = CALL_CHAIN;
    }
    if (!frame_lines_add(frames, id))
        line_reader_skip(reader->lines, "is neither a sample's header nor a frame");
    if (frames->stack.count > MOST_STACK_DEPTH)
        return limits_check(reader->profile, frames->stack.count);
    return NULL;
}

static struct error *read_stack_line(struct script_reader *reader, struct span line)
{
    if (reader->state == NO_SAMPLE && reader->has_certain_headers) {
        line_reader_skip(reader->lines, "belongs to no sample");
        return NULL;
    }
    if (reader->state == NO_SAMPLE) {
        const struct span none = {line.start, line.start};
        TRY(start_sample(reader, line, &(struct sample_header){none, none, none}));
    }
    return add_stack_line(reader, frame_lines_find(&reader->frames, line));
}

/* Comments, and what `-F +srccode,+uregs,+insn,+insnlen` print after a call chain. */
static bool is_remark(struct span text)
{
    return *text.start == '#' || *text.start == '|' || span_starts_with(text, "ABI:") ||
           span_starts_with(text, "insn:") || span_starts_with(text, "ilen:") ||
           span_starts_with(text, "PERF_RECORD_");
}

static bool starts_sample(const struct script_reader *reader, struct span line,
                          const struct sample_header *header)
{
    if (header->is_certain)
        return !span_starts_with(line, "# ");
    if (reader->has_certain_headers || is_remark(span_trim(line)))
        return false;
    /* A sample without a call chain is indented, and has its frame on the same line. */
    if (reader->state == HEADER)
        return !span_is_empty(header->rest);
    return reader->state == NO_SAMPLE || !is_blank(*line.start);
}

static inline bool is_chain_line(struct span line)
{
    if (!span_starts_with(line, "\t"))
        return false;
    return line.end[-1] == ')' || !(span_is_empty(span_trim(line)) || is_remark(span_trim(line)));
}

static struct error *read_line(struct script_reader *reader, struct span line)
{
    if (is_chain_line(line))
        return read_stack_line(reader, line);
    if (repeats_header(reader, line)) {
        TRY(finish_sample(reader));
        start_like_sample(reader, &reader->last_header);
        return NULL;
    }
    if (span_is_empty(span_trim(line)))
        return finish_sample(reader);
    if (*line.start != '\t') {
        struct sample_header header = perf_script_parse_header(line);
        if (starts_sample(reader, line, &header))
            return start_sample(reader, line, &header);
    }
    return is_remark(span_trim(line)) ? NULL : read_stack_line(reader, line);
}

/* Nearly all of the text is call chains, whose lines are quicker to look up together. */
static struct error *read_chain(struct script_reader *reader)
{
    if (reader->state == NO_SAMPLE)
        return NULL;
    struct span window = line_reader_window(reader->lines);
    reader->chain.count = 0;
    for (struct span line; line_reader_split(reader->lines, &window, &line) &&
                           line.end < window.end && is_chain_line(line);)
        array_push(&reader->chain, {line.start, span_length(line)});
    if (!reader->chain.count)
        return NULL;
    const string_id *ids =
        frame_lines_find_chain(&reader->frames, reader->chain.items, reader->chain.count);
    array_for_each (line, &reader->chain) {
        line_reader_step(reader->lines, line->length);
        TRY(add_stack_line(reader, *ids++));
    }
    return NULL;
}

struct error *perf_script_read(struct line_reader *lines, const struct read_options *options,
                               struct profile *profile)
{
    AUTO(script_reader_deinit) struct script_reader reader = {lines, options, profile};
    frame_lines_init(&reader.frames, profile, !options->drop_addresses);
    reader.has_certain_headers = survey_window(lines).certain_headers > 0;
    for (struct span line; line_reader_next(lines, &line);) {
        struct error *error = read_line(&reader, line) ?: read_chain(&reader);
        if (error)
            return line_reader_place(lines, error);
    }
    TRY(TAKE(lines->error));
    TRY(line_reader_place(lines, finish_sample(&reader)));
    if (reader.has_times)
        profile_set_fact(profile, FACT_WALL_TIME, reader.elapsed);
    profile_choose_default_event(profile);
    if (options->find_inlined)
        perf_script_find_inlined(profile, options->symbol_directory);
    return line_reader_finish(lines, profile->rows.count > 0);
}
