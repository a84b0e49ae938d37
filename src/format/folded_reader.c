#include "format/folded_reader.h"

#include "format/folded_count.h"
#include "format/limits.h"
#include "profile/module_kind.h"

enum { LOOK_AHEAD = 8 }; /* rows */

/* Lines with one text. Only the end of the file tells whether a number at the end of the leaf is a
 * count, and how many decimals counts have, so they reach the profile then. */
struct entry {
    stack_id callers;
    string_id leaf;
    /* The key ends here. */
    uint64_t lines;
    fine_count count;
};

#define KEY_SIZE offsetof(struct entry, lines)

/* A frame of the previous line that is not its leaf. */
struct shared_frame {
    uint32_t end; /* just past its semicolon */
    stack_id stack;
};

struct folded_reader {
    struct line_reader *lines;
    struct profile *profile;
    bool keep_order; /* then `entries` is only an array, with one for each run of equal lines */
    TABLE(struct entry) entries;
    struct entry latest;          /* the last line, which is not among them yet */
    ARRAY(location_id) locations; /* by string id; TABLE_ABSENT until needed */
    struct buffer previous;
    ARRAY(struct shared_frame) path;
    uint64_t stack_lines;
};

static void folded_reader_deinit(struct folded_reader *reader)
{
    table_deinit(&reader->entries);
    free(reader->locations.items);
    buffer_deinit(&reader->previous);
    free(reader->path.items);
}

static stack_id add_frame(struct folded_reader *reader, stack_id caller, string_id name)
{
    if (!name)
        return caller;
    while (reader->locations.count <= name)
        array_push(&reader->locations, TABLE_ABSENT);
    location_id *location = &reader->locations.items[name];
    if (*location == TABLE_ABSENT)
        *location = profile_named_location(reader->profile, name);
    return profile_stack(reader->profile, caller, *location);
}

static size_t shared_length(const char *a, const char *b, size_t limit)
{
    enum { STRIDE = 16 };
    size_t length = 0;
    while (length + STRIDE <= limit && !memcmp(a + length, b + length, STRIDE))
        length += STRIDE;
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

/* Most of a line is usually the start of the one before, and needs no look-up. */
static struct entry find_stack(struct folded_reader *reader, struct span text)
{
    struct buffer *previous = &reader->previous;
    size_t shared =
        shared_length(text.start, previous->data, MIN(span_length(text), previous->size));
    previous->size = shared;
    buffer_append(previous, text.start + shared, span_length(text) - shared);
    while (reader->path.count && reader->path.items[reader->path.count - 1].end > shared)
        reader->path.count--;

    struct shared_frame last = {0};
    if (reader->path.count)
        last = reader->path.items[reader->path.count - 1];
    struct string_table *names = &reader->profile->strings;
    for (const char *end;
         reader->path.count < MOST_STACK_DEPTH &&
         (end = memchr(text.start + last.end, ';', span_length(text) - last.end));) {
        string_id name = span_intern((struct span){text.start + last.end, end}, names);
        last = (struct shared_frame){(uint32_t)(end + 1 - text.start),
                                     add_frame(reader, last.stack, name)};
        array_push(&reader->path, last);
    }
    return (struct entry){last.stack,
                          span_intern((struct span){text.start + last.end, text.end}, names)};
}

static void add_latest(struct folded_reader *reader)
{
    const struct entry key = {reader->latest.callers, reader->latest.leaf};
    size_t id = reader->entries.count - 1;
    if (!reader->keep_order) {
        id = table_intern(&reader->entries, &key, KEY_SIZE);
    } else if (!reader->entries.count || memcmp(&reader->entries.items[id], &key, KEY_SIZE) != 0) {
        id = reader->entries.count;
        array_push(&reader->entries, key);
    }
    struct entry *entry = &reader->entries.items[id];
    entry->lines++;
    entry->count = fine_count_add(entry->count, reader->latest.count);
}

/* A line is added when the next has been read, so that its slot is in the cache by then. */
static void add_line(struct folded_reader *reader, struct span stack, fine_count count)
{
    struct entry entry = find_stack(reader, stack);
    entry.count = count;
    table_prefetch(&reader->entries, &entry, KEY_SIZE);
    if (reader->stack_lines++)
        add_latest(reader);
    reader->latest = entry;
}

static const char *why_no_count(struct span word)
{
    fine_count ignored;
    if (span_starts_with(word, "-") &&
        fine_count_parse((struct span){word.start + 1, word.end}, &ignored))
        return "has a negative count";
    return ascii_is_digit(*word.start) && memchr(word.start, ',', span_length(word))
               ? "has a comma in its count"
               : "does not end in a count";
}

/* folded_write() puts one space before a root frame such as "#1". */
static bool is_comment(struct span line)
{
    struct span text = span_trim(line);
    fine_count count;
    if (span_starts_with(line, " #") && !span_starts_with(line, " # "))
        return !fine_count_parse(span_take_last_word(&text), &count);
    return span_starts_with(text, "#") || span_starts_with(text, "// ");
}

static void read_line(struct folded_reader *reader, struct span line)
{
    struct span text = span_trim(line);
    if (span_is_empty(text) || is_comment(line))
        return;
    struct span word = span_take_last_word(&line);
    fine_count count;
    if (memchr(text.start, 0, span_length(text))) {
        line_reader_skip(reader->lines, "is binary data, or UTF-16 without a byte-order mark");
    } else if (!fine_count_parse(word, &count)) {
        line_reader_skip(reader->lines, why_no_count(word));
    } else if (span_is_empty(span_trim(line)) && !span_equals(line, " ")) {
        /* One space is what py-spy leaves of an empty stack. */
        line_reader_skip(reader->lines, "has no stack");
    } else {
        struct span stack = span_trim(line);
        /* stackcollapse-perf.pl writes a space for some leaves that have no name. */
        if (!span_is_empty(stack) && stack.end[-1] == ';' && line.end - stack.end > 1)
            stack.end++;
        add_line(reader, stack, count);
    }
}

/* After `cat` of a file that lacks its last line end, only the next file's mark shows the joint. */
static void read_joined_lines(struct folded_reader *reader, struct span line)
{
    const char *mark = memchr(line.start, *BYTE_ORDER_MARK, span_length(line));
    while (mark && (mark = span_find((struct span){mark, line.end}, BYTE_ORDER_MARK))) {
        if (mark > line.start && ascii_is_digit(mark[-1])) {
            read_line(reader, (struct span){line.start, mark});
            line = line_without_mark((struct span){mark, line.end});
        }
        mark = MAX(mark + 1, line.start);
    }
    read_line(reader, line);
}

/* Divides "leaf 12" into its name and its count for all the entry's lines. */
static bool split_leaf(const struct profile *profile, const struct entry *entry, struct span *name,
                       fine_count *count)
{
    const struct interned_string *leaf = &profile->strings.items[entry->leaf];
    *name = (struct span){leaf->text, leaf->text + leaf->length};
    if (!fine_count_parse(span_take_last_word(name), count) || span_is_empty(*name))
        return false;
    *name = span_trim(*name);
    *count = *count > FINE_COUNT_LIMIT / entry->lines ? FINE_COUNT_LIMIT : *count * entry->lines;
    return true;
}

static bool has_two_counts(const struct folded_reader *reader)
{
    struct span name;
    fine_count count;
    array_for_each (entry, &reader->entries)
        if (!split_leaf(reader->profile, entry, &name, &count))
            return false;
    return reader->entries.count > 1;
}

static fine_count count_before(const struct folded_reader *reader, const struct entry *entry)
{
    struct span name;
    fine_count count = 0;
    split_leaf(reader->profile, entry, &name, &count);
    return count;
}

/* As many as the counts need, while their sum fits in 63 bits. */
static uint32_t choose_decimals(const struct folded_reader *reader, bool two_counts)
{
    uint32_t decimals = 0;
    fine_count sum = 0;
    array_for_each (entry, &reader->entries) {
        fine_count before = two_counts ? count_before(reader, entry) : 0;
        decimals = fine_count_decimals(entry->count, fine_count_decimals(before, decimals));
        sum = fine_count_add(sum, MAX(entry->count, before));
    }
    while (decimals && fine_count_round(sum, decimals) > INT64_MAX)
        decimals--;
    return decimals;
}

static metric_id add_metric(const struct folded_reader *reader, const char *name,
                            enum metric_role role, uint32_t decimals)
{
    struct profile *profile = reader->profile;
    return profile_metric(profile, &(struct metric){profile_string(profile, name),
                                                    profile_string(profile, "samples"), role,
                                                    decimals, .count_is_known = !decimals});
}

static void add_row(const struct folded_reader *reader, struct row row, fine_count count)
{
    struct profile *profile = reader->profile;
    struct metric *metric = &profile->metrics.items[row.metric];
    count = fine_count_round(count, metric->decimals);
    profile->overflowed |= count > UINT64_MAX;
    /* A moment cannot hold so many, and no such number is one of samples. */
    if (reader->keep_order && count > UINT32_MAX)
        metric->count_is_known = false;
    row.total = (uint64_t)count;
    row.count = metric->count_is_known ? row.total : 0;
    if (row.total && reader->keep_order)
        profile_add_at(profile, &row, profile->timeline.count);
    else if (row.total)
        profile_add(profile, &row);
}

/* Returns each entry's whole stack. */
static stack_id *add_leaves(struct folded_reader *reader, bool two_counts)
{
    stack_id *stacks = xcalloc(reader->entries.count, sizeof *stacks);
    array_for_each (entry, &reader->entries) {
        string_id leaf = entry->leaf;
        struct span name;
        fine_count count;
        if (two_counts && split_leaf(reader->profile, entry, &name, &count))
            leaf = span_intern(name, &reader->profile->strings);
        stacks[entry - reader->entries.items] = add_frame(reader, entry->callers, leaf);
    }
    return stacks;
}

static void add_entries(struct folded_reader *reader)
{
    add_latest(reader);
    bool two_counts = has_two_counts(reader);
    uint32_t decimals = choose_decimals(reader, two_counts);
    metric_id after = add_metric(reader, "samples", METRIC_PLAIN, decimals);
    metric_id before = two_counts ? add_metric(reader, "before", METRIC_BEFORE, decimals) : 0;
    AUTO_FREE stack_id *stacks = add_leaves(reader, two_counts);
    hash_index_grow(&reader->profile->rows.index, reader->entries.index.capacity);
    for (size_t i = 0; i < reader->entries.count; i++) {
        const struct entry *entry = &reader->entries.items[i];
        stack_id later = stacks[MIN(i + LOOK_AHEAD, reader->entries.count - 1)];
        profile_expect(reader->profile, &(struct row){after, .stack = later});
        add_row(reader, (struct row){after, .stack = stacks[i]}, entry->count);
        if (two_counts)
            add_row(reader, (struct row){before, .stack = stacks[i]}, count_before(reader, entry));
    }
}

static struct error *check_limits(const struct folded_reader *reader)
{
    TRY(limits_check(reader->profile, reader->path.count + 1));
    return reader->keep_order ? limits_check_moments(reader->entries.count)
                              : limits_check_stacks(reader->entries.count);
}

struct error *folded_read(struct line_reader *lines, const struct read_options *options,
                          struct profile *profile)
{
    AUTO(folded_reader_deinit)
    struct folded_reader reader = {lines, profile, options->keep_timeline};
    for (struct span line; line_reader_next(lines, &line);) {
        read_joined_lines(&reader, line);
        TRY(line_reader_place(lines, check_limits(&reader)));
    }
    TRY(TAKE(lines->error));
    TRY(line_reader_finish(lines, reader.stack_lines));
    if (reader.stack_lines)
        add_entries(&reader);
    return NULL;
}
