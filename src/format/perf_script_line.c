#include "format/perf_script_line.h"

#include "base/clock.h"

enum { MOST_ADDRESS_DIGITS = 16, MOST_DECIMAL_DIGITS = 19 };

static bool consists_of(struct span word, const char *bytes)
{
    for (const char *byte = word.start; byte < word.end; byte++)
        if (!*byte || !strchr(bytes, *byte))
            return false;
    return !span_is_empty(word);
}

static bool is_label(struct span word)
{
    return span_length(word) > 1 && word.end[-1] == ':';
}

/* Steps over the digits at the start. False if there are none, or too many. */
static bool take_decimal(struct span *text, uint64_t *value)
{
    const char *start = text->start;
    const char *digit = start;
    uint64_t number = 0;
    for (; digit < text->end && ascii_is_digit(*digit); digit++)
        number = number * 10 + (unsigned)(*digit - '0');
    text->start = digit;
    *value = number;
    return digit > start && digit - start <= MOST_DECIMAL_DIGITS;
}

static bool parse_decimal(struct span word, uint64_t *value)
{
    return take_decimal(&word, value) && span_is_empty(word);
}

static bool parse_address(struct span word, uint64_t *value)
{
    *value = 0;
    for (const char *digit = word.start; digit < word.end; digit++) {
        if (!ascii_is_digit(*digit) && (*digit < 'a' || *digit > 'f'))
            return false;
        *value = *value << 4 | (unsigned)(ascii_is_digit(*digit) ? *digit - '0' : *digit - 'a' + 10);
    }
    return !span_is_empty(word) && span_length(word) <= MOST_ADDRESS_DIGITS;
}

/* Steps over "2126.177092:". */
static bool take_time(struct span *text, uint64_t *time)
{
    /* By the number of decimals. With very few it is more likely part of a thread's name. */
    static const uint64_t units[] = {0, 0, 0, 1000000, 100000, 10000, 1000, 100, 10, 1};
    uint64_t seconds;
    uint64_t fraction;
    if (!take_decimal(text, &seconds) || seconds >= INT64_MAX / SECOND ||
        !span_drop_prefix(text, "."))
        return false;
    const char *point = text->start;
    if (!take_decimal(text, &fraction))
        return false;
    size_t decimals = (size_t)(text->start - point);
    if (decimals >= LENGTH_OF(units) || !units[decimals] || !span_drop_prefix(text, ":"))
        return false;
    *time = seconds * SECOND + fraction * units[decimals];
    return true;
}

/* perf prints -1 for a task that it no longer knows. */
static bool take_id(struct span *text, uint32_t *id)
{
    bool negative = span_drop_prefix(text, "-");
    uint64_t value;
    if (!take_decimal(text, &value))
        return false;
    *id = negative ? 0 : (uint32_t)value;
    return value <= UINT32_MAX;
}

/* "tid" or "pid/tid" */
static bool parse_ids(struct span word, struct sample_header *header)
{
    uint32_t pid = 0;
    uint32_t tid;
    if (!take_id(&word, &tid))
        return false;
    if (span_drop_prefix(&word, "/")) {
        pid = tid;
        if (!take_id(&word, &tid))
            return false;
    }
    if (!span_is_empty(word))
        return false;
    header->pid = pid;
    header->tid = tid;
    return true;
}

/* "[003]" */
static bool is_cpu(struct span word)
{
    uint32_t cpu;
    return span_drop_prefix(&word, "[") && take_id(&word, &cpu) && span_equals(word, "]");
}

static struct span last_word(struct span text)
{
    return span_take_last_word(&text);
}

static bool ends_with_id_or_cpu(struct span text)
{
    return is_cpu(last_word(text)) || parse_ids(last_word(text), &(struct sample_header){0});
}

/* Takes `-F +tod` and `-F +misc` off the end. */
static struct span without_rare_fields(struct span text)
{
    struct span shorter = text;
    struct span word = span_take_last_word(&shorter);
    if (memchr(word.start, ':', span_length(word)) && consists_of(word, "0123456789:.") &&
        consists_of(span_take_last_word(&shorter), "0123456789-"))
        text = shorter;
    shorter = text;
    bool has_misc = consists_of(span_take_last_word(&shorter), "KUHGgMESp");
    return has_misc && ends_with_id_or_cpu(shorter) ? shorter : text;
}

/* From the right, since whatever is left over is the name. Returns whether there was an id or a
 * CPU. */
static bool parse_task(struct span text, struct sample_header *header)
{
    struct span shorter = text;
    struct span word = span_take_last_word(&shorter);
    bool has_cpu = is_cpu(word);
    if (has_cpu) {
        text = shorter;
        word = span_take_last_word(&shorter);
    }
    bool has_id = parse_ids(word, header);
    header->comm = span_trim(has_id ? shorter : text);
    return has_cpu || has_id;
}

static void parse_after_time(struct span text, struct sample_header *header)
{
    struct span rest = text;
    struct span word = span_take_first_word(&rest);
    if (parse_decimal(word, &header->period)) {
        struct span after_period = rest;
        bool is_narrow = word.end - text.start < ADDRESS_WIDTH;
        word = span_take_first_word(&rest);
        header->has_period = is_narrow || is_label(word);
        text = header->has_period ? after_period : text;
        header->numbers.end = text.start;
    }
    if (is_label(word)) {
        header->event = (struct span){word.start, word.end - 1};
        text = rest;
    }
    header->rest = text;
}

/* Without a time, only its width tells a period from a thread id. */
static struct span take_period(struct span text, struct sample_header *header)
{
    struct span before = text;
    struct span word = span_take_last_word(&before);
    const char *field = span_trim(before).start == before.end ? text.start : span_trim(before).end;
    header->has_period = word.end - field >= PERIOD_WIDTH && parse_decimal(word, &header->period) &&
                         ends_with_id_or_cpu(before);
    return header->has_period ? before : text;
}

/* The last hexadecimal word that fills a field of ADDRESS_WIDTH, or null. */
static const char *find_padded_address(struct span text)
{
    const char *found = NULL;
    uint64_t address;
    for (const char *field = text.start; field < text.end; field = text.start) {
        struct span word = span_take_first_word(&text);
        if (word.end - field >= ADDRESS_WIDTH && parse_address(word, &address))
            found = field;
    }
    return found;
}

static void parse_without_time(struct span line, struct sample_header *header)
{
    struct span event = last_word(line);
    for (struct span rest = line; !is_label(event) && !span_is_empty(rest);) {
        struct span before = {line.start, rest.start};
        struct span word = span_take_first_word(&rest);
        if (is_label(word) && ends_with_id_or_cpu(before))
            event = word;
    }
    if (is_label(event)) {
        header->event = (struct span){event.start, event.end - 1};
    } else {
        event.start = event.end = find_padded_address(line) ?: line.end;
    }
    header->rest = (struct span){event.end, line.end};
    struct span task = take_period((struct span){line.start, event.start}, header);
    header->is_certain = parse_task(without_rare_fields(task), header) && is_label(event) &&
                         !span_is_empty(header->comm);
}

struct sample_header perf_script_parse_header(struct span line)
{
    struct sample_header header = {.event = {line.start, line.start}};
    for (const char *colon = line.start;
         (colon = memchr(colon, ':', (size_t)(line.end - colon)));) {
        colon++;
        if (colon < line.end && !ascii_is_blank(*colon))
            continue;
        struct span task = {line.start, colon};
        struct span time = span_take_last_word(&task);
        header.numbers = time;
        if (take_time(&time, &header.time) && span_is_empty(time)) {
            header.has_time = header.is_certain = true;
            if (!parse_task(task, &header))
                parse_task(without_rare_fields(task), &header);
            parse_after_time((struct span){colon, line.end}, &header);
            return header;
        }
    }
    parse_without_time(line, &header);
    return header;
}

bool perf_script_parse_numbers(struct span numbers, struct sample_header *header)
{
    if (!take_time(&numbers, &header->time))
        return false;
    return header->has_period ? parse_decimal(span_trim(numbers), &header->period)
                              : span_is_empty(numbers);
}

struct span perf_script_find_frame(struct span rest)
{
    struct span frame = span_trim(rest);
    if (span_is_empty(frame))
        return frame;
    const char *padded = find_padded_address(rest);
    frame = span_trim((struct span){padded ?: rest.start, rest.end});
    /* Fields such as "insn: 48 83" come after the module. */
    const char *closing = memrchr(frame.start, ')', span_length(frame));
    if (closing && memchr(closing, ':', (size_t)(frame.end - closing)) && ascii_is_blank(closing[1]))
        frame.end = closing + 1;
    struct frame_line parsed;
    if (!perf_script_parse_frame(frame, &parsed) || !(padded || closing))
        frame.end = frame.start;
    return frame;
}

bool perf_script_is_remark(struct span line)
{
    struct span text = span_trim(line);
    return span_starts_with(text, "#") || span_starts_with(text, "|") ||
           span_starts_with(text, "ABI:") || span_starts_with(text, "insn:") ||
           span_starts_with(text, "ilen:") || span_starts_with(text, "PERF_RECORD_");
}

/* Takes " (...)" off the end, and returns what is inside. Both sides may hold more parentheses. */
static struct span take_parenthesised(struct span *text)
{
    const struct span none = {text->end, text->end};
    if (span_is_empty(*text) || text->end[-1] != ')')
        return none;
    size_t depth = 0;
    for (const char *at = text->end - 1; at > text->start; at--) {
        depth += *at == ')';
        if (*at != '(' || --depth)
            continue;
        if (!ascii_is_blank(at[-1]))
            break;
        struct span inside = {at + 1, text->end - 1};
        text->end = at;
        return inside;
    }
    return none;
}

static struct span without_offset(struct span text)
{
    const char *plus = memrchr(text.start, '+', span_length(text));
    uint64_t offset;
    if (plus && span_starts_with((struct span){plus, text.end}, "+0x") &&
        parse_address((struct span){plus + strlen("+0x"), text.end}, &offset))
        text.end = plus;
    if (span_equals(text, "[unknown]"))
        text.end = text.start;
    return text;
}

bool perf_script_parse_frame(struct span line, struct frame_line *frame)
{
    line = span_trim(line);
    if (!parse_address(span_take_first_word(&line), &frame->address))
        return false;
    frame->module = without_offset(take_parenthesised(&line));
    frame->symbol = without_offset(span_trim(line));
    frame->inlined = span_equals(frame->module, "inlined");
    if (frame->inlined)
        frame->module.end = frame->module.start;
    span_drop_suffix(&frame->module, " (deleted)");
    return true;
}

bool perf_script_parse_source(struct span line, struct source_line *source)
{
    line = span_trim(line);
    *source = (struct source_line){{line.start, line.start}};
    source->inlined = span_drop_suffix(&line, " (inlined)");
    if (span_drop_suffix(&line, "]"))
        return memchr(line.start, '[', span_length(line));
    const char *colon = memrchr(line.start, ':', span_length(line));
    uint64_t number;
    if (!colon || !parse_decimal((struct span){colon + 1, line.end}, &number))
        return false;
    if (!span_starts_with(line, "??"))
        source->file.end = colon;
    source->number = (uint32_t)number;
    return true;
}

struct span perf_script_event_without_modifiers(struct span event)
{
    const char *colon = memrchr(event.start, ':', span_length(event));
    if (colon && consists_of((struct span){colon + 1, event.end}, "ukhIGHpPSDWeb"))
        event.end = colon;
    return event;
}
