#include "format/perf_script.h"

#include "base/clock.h"
#include "format/folded_count.h"
#include "format/limits.h"
#include "format/perf_event_name.h"
#include "format/perf_script_batch.h"
#include "format/perf_script_frames.h"
#include "profile/weighing.h"

/* Time that goes back further than this is another recording's, joined on. */
#define MOST_DISORDER (10 * MILLISECOND)

enum sample_state {
    NO_SAMPLE,
    UNCERTAIN_HEADER, /* a sample only if frames follow */
    HEADER,           /* its own frame, if it has one, gives way to a call chain */
    CALL_CHAIN,
};

struct script_reader {
    struct line_reader *lines;
    const struct read_options *options;
    struct profile *profile;
    struct frame_lines frames;
    struct line_batch batch;
    bool has_certain_headers; /* so that other text is not taken for one */

    enum sample_state state;
    struct row sample;
    struct row finished; /* not in the profile yet, if it has a count */
    uint64_t finished_time;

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
    line_batch_deinit(&reader->batch);
    buffer_deinit(&reader->last_header_text);
}

/* How many of the first lines are of each kind. */
struct line_kinds {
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

static struct line_kinds count_line_kinds(const struct line_reader *lines)
{
    enum { MOST_LINES = 200 };
    struct line_kinds kinds = {0};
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
            kinds.certain_headers++;
        else if (is_padded_frame(line, &header))
            kinds.frames++;
        else if (ends_in_count && !ascii_is_blank(*line.start))
            kinds.folded++;
        else
            kinds.others++;
    }
    return kinds;
}

bool perf_script_recognise(const struct line_reader *lines)
{
    struct line_kinds kinds = count_line_kinds(lines);
    if (kinds.certain_headers)
        return kinds.certain_headers + kinds.frames >= kinds.folded;
    /* Each frame may have a header such as "name 1234", and a source line. */
    return kinds.frames && kinds.frames >= MAX(kinds.folded, kinds.others / 2);
}

static metric_id find_event(struct script_reader *reader, const struct sample_header *header)
{
    struct profile *profile = reader->profile;
    const char *wanted = reader->options->event;
    AUTO_FREE char *event = perf_event_on_all_cores(header->event, wanted);
    struct span base = perf_event_without_modifiers(span_of(event));
    string_id name =
        span_intern(wanted && strchr(wanted, ':') ? span_of(event) : base, &profile->strings);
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

/* A sample is added when the next is finished, so that its row is in the cache by then. */
static void add_finished(struct script_reader *reader)
{
    struct profile *profile = reader->profile;
    if (reader->finished.count && reader->options->keep_timeline)
        profile_add_at(profile, &reader->finished, reader->finished_time);
    else if (reader->finished.count)
        profile_add(profile, &reader->finished);
    reader->finished.count = 0;
}

static struct error *finish_sample(struct script_reader *reader)
{
    if (reader->state == NO_SAMPLE)
        return NULL;
    struct profile *profile = reader->profile;
    add_finished(reader);
    reader->sample.stack = frame_lines_take_stack(&reader->frames);
    if (reader->state == UNCERTAIN_HEADER) {
        line_reader_skip(reader->lines, "ends a sample that has no frames");
    } else {
        reader->finished = reader->sample;
        reader->finished_time = reader->has_times ? reader->elapsed : profile->timeline.count;
        profile_expect(profile, &reader->finished);
    }
    reader->state = NO_SAMPLE;
    return limits_check(profile, 0);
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
    return (span_is_empty(rest) || ascii_is_blank(*rest.start)) &&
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
    reader->state = header->is_certain || has_frame ? HEADER : UNCERTAIN_HEADER;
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

static inline struct error *add_stack_line(struct script_reader *reader,
                                           const struct stack_line *line)
{
    struct frame_lines *frames = &reader->frames;
    if (reader->state != CALL_CHAIN && line->kind == STACK_LINE_FRAME) {
        frames->stack.count = 0;
        reader->state = CALL_CHAIN;
    }
    if (!frame_lines_add(frames, line))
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

static bool starts_sample(const struct script_reader *reader, struct span line,
                          const struct sample_header *header)
{
    if (header->is_certain)
        return !span_starts_with(line, "# ");
    if (reader->has_certain_headers || perf_script_is_remark(line))
        return false;
    /* A sample without a call chain is indented, and has its frame on the same line. */
    if (reader->state == HEADER)
        return !span_is_empty(header->rest);
    return reader->state == NO_SAMPLE || !ascii_is_blank(*line.start);
}

static struct error *read_line(struct script_reader *reader, struct span line)
{
    if (perf_script_is_chain_line(line))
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
        if (reader->state == CALL_CHAIN && !header.has_time && *line.start == ' ' &&
            perf_script_is_columns(line))
            return finish_sample(reader);
        if (starts_sample(reader, line, &header))
            return start_sample(reader, line, &header);
    }
    return perf_script_is_remark(line) ? NULL : read_stack_line(reader, line);
}

/* Reads the lines that are in the window already. */
static struct error *read_batch(struct script_reader *reader)
{
    frame_lines_find_all(&reader->frames, reader->lines, &reader->batch);
    array_for_each (line, &reader->batch.lines) {
        line_reader_step(reader->lines, span_length(line->text));
        if (line->id && reader->state != NO_SAMPLE)
            TRY(add_stack_line(reader, frame_lines_get(&reader->frames, line->id)));
        else
            TRY(read_line(reader, line_without_mark(line->text)));
    }
    return NULL;
}

struct error *perf_script_read(struct line_reader *lines, const struct read_options *options,
                               struct profile *profile)
{
    AUTO(script_reader_deinit) struct script_reader reader = {lines, options, profile};
    frame_lines_init(&reader.frames, profile, !options->drop_addresses);
    reader.has_certain_headers = count_line_kinds(lines).certain_headers > 0;
    for (struct span line; line_reader_next(lines, &line);) {
        struct error *error = read_line(&reader, line) ?: read_batch(&reader);
        if (error)
            return line_reader_place(lines, error);
    }
    TRY(TAKE(lines->error));
    TRY(line_reader_place(lines, finish_sample(&reader)));
    add_finished(&reader);
    if (reader.has_times)
        profile_set_fact(profile, FACT_WALL_TIME, reader.elapsed);
    profile_choose_default_event(profile);
    return line_reader_finish(lines, profile->rows.count ? lines->number - lines->skipped : 0);
}
