#include "format/perf_script_line.h"

#include "base/clock.h"

static bool is_label(struct span word)
{
    return span_length(word) > 1 && word.end[-1] == ':';
}

/* Steps over "2126.177092:". */
static bool take_time(struct span *text, uint64_t *time)
{
    /* By the number of decimals. With very few it is more likely part of a thread's name. */
    static const uint64_t units[] = {0, 0, 0, 1000000, 100000, 10000, 1000, 100, 10, 1};
    uint64_t seconds;
    uint64_t fraction;
    if (!span_take_decimal(text, &seconds) || seconds >= INT64_MAX / SECOND ||
        !span_drop_prefix(text, "."))
        return false;
    const char *point = text->start;
    if (!span_take_decimal(text, &fraction))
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
    if (!span_take_decimal(text, &value))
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
    if (memchr(word.start, ':', span_length(word)) && span_consists_of(word, "0123456789:.") &&
        span_consists_of(span_take_last_word(&shorter), "0123456789-"))
        text = shorter;
    shorter = text;
    bool has_misc = span_consists_of(span_take_last_word(&shorter), "KUHGgMESp");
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
    if (span_parse_decimal(word, &header->period)) {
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
    header->has_period = word.end - field >= PERIOD_WIDTH &&
                         span_parse_decimal(word, &header->period) && ends_with_id_or_cpu(before);
    return header->has_period ? before : text;
}

static bool is_column_label(struct span word)
{
    return span_starts_with(word, "ABI:") || span_starts_with(word, "insn:") ||
           span_starts_with(word, "ilen:") || span_equals(word, "IPC:");
}

/* "from/to/P/-/-/4": where it went, then flags for prediction, transaction and abort. */
static bool is_branch(struct span word)
{
    return span_find(word, "/-/-/") || span_find(word, "/X/-/") || span_find(word, "/-/A/") ||
           span_find(word, "/X/A/");
}

/* Of the columns after a frame, these say what they are: registers, branches and instructions. */
static bool starts_long_column(struct span word)
{
    return is_column_label(word) || is_branch(word) || span_equals(word, "=>");
}

/* The others are one word: a physical address, or the size of a page. */
static bool is_short_column(const char *field, struct span word)
{
    uint64_t number;
    if (word.end - field == ADDRESS_WIDTH - 1 && span_parse_hexadecimal(word, &number))
        return true;
    return span_equals(word, "N/A") || (span_take_decimal(&word, &number) &&
                                        span_length(word) == 1 && span_consists_of(word, "KMG"));
}

/* Just past the last " (/path)" or " ([name])", or null. */
static const char *find_end_of_module(struct span text)
{
    const char *end = NULL;
    size_t depth = 0;
    for (const char *at = text.start; at < text.end; at++) {
        const struct span rest = {at, text.end};
        if (depth && *at == '(')
            depth++;
        else if (depth && *at == ')' && !--depth)
            end = at + 1;
        else if (!depth && at > text.start && at[-1] == ' ')
            depth = span_starts_with(rest, "(/") || span_starts_with(rest, "([") ||
                    span_starts_with(rest, "(inlined)");
    }
    return end;
}

/* `text` is a frame or a source line, and starts with a word. */
static struct span without_columns(struct span text)
{
    struct span rest = text;
    const char *end = span_take_first_word(&rest).end;
    const char *first_end = end;
    for (struct span word; !span_is_empty(word = span_take_first_word(&rest)); end = word.end)
        if (starts_long_column(word))
            break;
    text.end = find_end_of_module((struct span){text.start, end}) ?: end;
    while (text.end > first_end) {
        rest = text;
        struct span word = span_take_last_word(&rest);
        rest = span_trim(rest);
        if (!is_short_column(rest.end, word))
            break;
        text = rest;
    }
    return text;
}

/* The last hexadecimal word that fills a field of ADDRESS_WIDTH, or null. Columns before the
 * frame's address look the same, and so does a physical address after a long column. */
static const char *find_padded_address(struct span text)
{
    const char *found = NULL;
    uint64_t address;
    for (const char *field = text.start; field < text.end; field = text.start) {
        struct span word = span_take_first_word(&text);
        if (word.end - field >= ADDRESS_WIDTH && span_parse_hexadecimal(word, &address))
            found = field;
        else if (found && starts_long_column(word))
            break;
    }
    return found;
}

/* Where the first column of that width starts, or else the end. */
static const char *find_first_wide_column(struct span text)
{
    uint64_t number;
    for (const char *field = text.start; field < text.end; field = text.start) {
        struct span word = span_take_first_word(&text);
        if (word.end - field >= ADDRESS_WIDTH && span_parse_hexadecimal(word, &number))
            return field;
    }
    return text.end;
}

static void parse_without_time(struct span line, struct sample_header *header)
{
    struct span event = last_word(line);
    for (struct span rest = line; !is_label(event) && !span_is_empty(rest);) {
        struct span before = {line.start, rest.start};
        struct span word = span_take_first_word(&rest);
        if (is_label(word) && !is_column_label(word) && ends_with_id_or_cpu(before))
            event = word;
    }
    if (is_label(event)) {
        header->event = (struct span){event.start, event.end - 1};
    } else {
        event.start = event.end = find_first_wide_column(line);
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
    return header->has_period ? span_parse_decimal(span_trim(numbers), &header->period)
                              : span_is_empty(numbers);
}

struct span perf_script_find_frame(struct span rest)
{
    struct span frame = span_trim(rest);
    if (span_is_empty(frame))
        return frame;
    const char *padded = find_padded_address(rest);
    frame = without_columns(span_trim((struct span){padded ?: rest.start, rest.end}));
    struct frame_line parsed;
    if (!perf_script_parse_frame(frame, &parsed) || !(padded || span_find(frame, ")")))
        frame.end = frame.start;
    return frame;
}

bool perf_script_is_columns(struct span line)
{
    struct span rest = line;
    struct span word = span_take_first_word(&rest);
    if (is_short_column(line.start, word))
        return true;
    /* The first branch may start with a name that has blanks. */
    for (; !span_is_empty(word); word = span_take_first_word(&rest))
        if (starts_long_column(word))
            return true;
    return false;
}

/* `-F +brstackinsn` prints "function+12:", and under it instructions after their addresses. */
static bool is_disassembly(struct span line)
{
    struct span rest = line;
    uint64_t address;
    if (!span_parse_hexadecimal(span_take_first_word(&rest), &address))
        return span_starts_with(line, "\t...") || is_label(last_word(line));
    return rest.start - line.start == ADDRESS_WIDTH && span_starts_with(rest, "\t") &&
           line.start[1] != ' ' && span_find(rest, "insn:");
}

bool perf_script_is_remark(struct span line)
{
    struct span text = span_trim(line);
    return span_starts_with(text, "#") || span_starts_with(text, "|") ||
           span_starts_with(text, "PERF_RECORD_") || is_column_label(span_take_first_word(&text)) ||
           (span_starts_with(line, "\t") && is_disassembly(line));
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
        span_parse_hexadecimal((struct span){plus + strlen("+0x"), text.end}, &offset))
        text.end = plus;
    if (span_equals(text, "[unknown]"))
        text.end = text.start;
    return text;
}

bool perf_script_parse_frame(struct span line, struct frame_line *frame)
{
    line = span_trim(line);
    if (!span_parse_hexadecimal(span_take_first_word(&line), &frame->address))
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
    line = without_columns(span_trim(line));
    *source = (struct source_line){{line.start, line.start}};
    source->inlined = span_drop_suffix(&line, " (inlined)");
    if (span_drop_suffix(&line, "]"))
        return memchr(line.start, '[', span_length(line));
    const char *colon = memrchr(line.start, ':', span_length(line));
    uint64_t number;
    if (!colon || !span_parse_decimal((struct span){colon + 1, line.end}, &number))
        return false;
    if (!span_starts_with(line, "??"))
        source->file.end = colon;
    source->number = (uint32_t)number;
    return true;
}
