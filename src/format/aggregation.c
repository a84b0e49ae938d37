#include "format/aggregation.h"

#include "base/function_name.h"
#include "format/aggregation_line.h"
#include "format/limits.h"
#include "format/perf_script_line.h"
#include "profile/module_kind.h"

/* DTrace pads a count to this width, and indents a key by no more than this. */
enum { DTRACE_COUNT_WIDTH = 17, DTRACE_KEY_INDENT = 2 };

enum tool { TOOL_NONE, TOOL_BPFTRACE, TOOL_BCC, TOOL_DTRACE };

/* Only the end of the file tells whether a bpftrace map holds stacks, so the entries reach the
 * profile then. */
struct entry {
    string_id map;
    thread_id thread;
    stack_id stack;
    /* The key ends here. */
    uint64_t value;
};

struct aggregation_reader {
    struct line_reader *lines;
    struct profile *profile;
    enum tool tool;
    TABLE(struct entry) entries;
    TABLE(string_id) stack_maps; /* the maps that had a frame */
    bool is_off_cpu, has_wakers, keys_come_last;

    /* The entry being read. */
    struct entry entry;
    ARRAY(location_id) keys, frames; /* the frames are leaf first */
    size_t stack_start;              /* an entry may have a stack each for kernel and user */
    bool stack_is_kernel;
};

static void aggregation_reader_deinit(struct aggregation_reader *reader)
{
    table_deinit(&reader->entries);
    table_deinit(&reader->stack_maps);
    free(reader->keys.items);
    free(reader->frames.items);
}

static bool starts_map_entry(struct span line)
{
    struct span text = span_trim(line);
    struct span value;
    return !span_is_empty(aggregation_take_map(&text)) &&
           (span_is_empty(text) || text.end[-1] == ',' || aggregation_take_value(&text, &value));
}

/* A stack of bcc or DTrace ends in an indented count, which a blank line or the end follows. */
static bool ends_stack(struct span previous, struct span line, struct span next)
{
    uint64_t number;
    struct span keys = line;
    if (!span_is_indented(line) || !span_is_empty(span_trim(next)) ||
        !span_parse_decimal(span_take_last_word(&keys), &number))
        return false;
    return span_find(previous, "`") ||
           (span_is_empty(span_trim(keys)) && span_is_indented(previous) &&
            !span_parse_hexadecimal(span_take_first_word(&previous), &number));
}

static enum tool find_tool(const struct line_reader *lines)
{
    enum { MOST_LINES = 2000 };
    struct span text = line_reader_window(lines);
    const struct span none = {text.start, text.start};
    struct span previous = none;
    struct span line = none;
    size_t stacks = 0;
    size_t folded = 0;
    bool has_modules = false;
    for (int seen = 0; seen < MOST_LINES; seen++) {
        struct span next = none;
        bool has_next = line_reader_split(lines, &text, &next);
        if (starts_map_entry(line) && !folded)
            return TOOL_BPFTRACE;
        if (perf_script_parse_header(line).has_time)
            return TOOL_NONE;
        stacks += ends_stack(previous, line, next);
        struct span stack = line;
        uint64_t count;
        folded += span_parse_decimal(span_take_last_word(&stack), &count) && span_find(stack, ";");
        has_modules |= span_find(line, "`") != NULL;
        if (!has_next)
            break;
        previous = line;
        line = next;
    }
    if (stacks <= folded)
        return TOOL_NONE;
    return has_modules ? TOOL_DTRACE : TOOL_BCC;
}

bool aggregation_recognise(const struct line_reader *lines)
{
    return find_tool(lines) != TOOL_NONE;
}

static location_id frame_location(struct profile *profile, const struct aggregation_frame *frame)
{
    AUTO_FREE char *text = xstrndup(frame->name.start, span_length(frame->name));
    string_id name = profile_string(profile, function_name_drop_arguments(text));
    if (name && span_is_empty(frame->module))
        return profile_named_location(profile, name);
    struct module module = {span_intern(frame->module, &profile->strings)};
    module.kind = module_kind_of_path(profile_text(profile, module.path));
    const struct frame named = {profile_function(profile, &(struct function){name})};
    location_id id = profile_location(profile, profile_module(profile, &module), frame->address,
                                      name ? profile_frame(profile, &named) : 0);
    /* The text does not say where the module was mapped, so no binary can name the address. */
    profile->locations.items[id].looked_up = true;
    return id;
}

static void add_frame(struct aggregation_reader *reader, struct span line)
{
    struct aggregation_frame frame = aggregation_parse_frame(line);
    array_push(&reader->frames, frame_location(reader->profile, &frame));
    reader->stack_is_kernel = aggregation_is_kernel_root(line);
}

static void add_key(struct aggregation_reader *reader, struct span key)
{
    string_id name = span_intern(span_trim(key), &reader->profile->strings);
    if (name)
        array_push(&reader->keys, profile_named_location(reader->profile, name));
}

static void reverse(location_id *items, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        location_id other = items[count - 1 - i];
        items[count - 1 - i] = items[i];
        items[i] = other;
    }
}

/* A script may print the user's stack before the kernel's, which belongs at the leaf end. */
static void end_stack(struct aggregation_reader *reader)
{
    size_t count = reader->frames.count;
    size_t moved = count - reader->stack_start;
    if (reader->stack_is_kernel && reader->stack_start) {
        reverse(reader->frames.items, count);
        reverse(reader->frames.items, moved);
        reverse(reader->frames.items + moved, count - moved);
    }
    reader->stack_start = count;
    reader->stack_is_kernel = false;
}

static void start_entry(struct aggregation_reader *reader, string_id map)
{
    reader->entry = (struct entry){map};
    reader->keys.count = reader->frames.count = reader->stack_start = 0;
    reader->stack_is_kernel = false;
}

static void drop_entry(struct aggregation_reader *reader)
{
    if (reader->frames.count)
        line_reader_skip(reader->lines, "ends a stack that has no count");
    start_entry(reader, 0);
}

static void finish_entry(struct aggregation_reader *reader, uint64_t value)
{
    struct profile *profile = reader->profile;
    struct entry *entry = &reader->entry;
    end_stack(reader);
    if (reader->frames.count)
        table_intern(&reader->stack_maps, &entry->map, sizeof entry->map);
    array_for_each (key, &reader->keys)
        entry->stack = profile_stack(profile, entry->stack, *key);
    for (size_t i = reader->frames.count; i-- > 0;)
        entry->stack = profile_stack(profile, entry->stack, reader->frames.items[i]);
    uint32_t id =
        table_intern(&reader->entries, entry, offsetof(struct entry, stack) + sizeof entry->stack);
    uint64_t *sum = &reader->entries.items[id].value;
    profile->overflowed |= __builtin_add_overflow(*sum, value, sum);
    start_entry(reader, 0);
}

static void read_bpftrace_line(struct aggregation_reader *reader, struct span line)
{
    struct span text = span_trim(line);
    bool is_first = starts_map_entry(text);
    if (is_first) {
        drop_entry(reader);
        start_entry(reader, span_intern(aggregation_take_map(&text), &reader->profile->strings));
    }
    /* Whatever else the script prints stands between the entries. */
    if (!reader->entry.map || span_is_empty(text))
        return;
    struct span value;
    bool is_last = aggregation_take_value(&text, &value);
    if (!is_first && !is_last && *text.start != ',') {
        add_frame(reader, text);
        return;
    }
    end_stack(reader);
    for (const char *comma; (comma = span_find(text, ",")); text.start = comma + 1)
        add_key(reader, (struct span){text.start, comma});
    add_key(reader, text);
    uint64_t count;
    if (is_last && span_parse_decimal(value, &count))
        finish_entry(reader, count);
    else if (is_last)
        drop_entry(reader);
}

static void read_bcc_line(struct aggregation_reader *reader, struct span line)
{
    struct profile *profile = reader->profile;
    struct span text = span_trim(line);
    struct span name;
    uint64_t count;
    uint32_t pid;
    if (!span_is_indented(line) || span_is_empty(text)) {
        reader->is_off_cpu |= span_find(line, "off-CPU time (us)") != NULL;
        drop_entry(reader);
    } else if (span_parse_decimal(text, &count)) {
        finish_entry(reader, count);
    } else if (aggregation_parse_task(text, &name, &pid)) {
        reader->entry.thread = profile_thread(
            profile, &(struct thread){pid, pid, span_intern(name, &profile->strings)});
    } else if (!span_equals(text, "--")) {
        reader->has_wakers |= span_starts_with(text, "waker:");
        add_frame(reader, text);
    }
}

/* Keys stand on a line before the stack, or after it on the line of the count. */
static void read_dtrace_keys(struct aggregation_reader *reader, struct span line)
{
    struct span keys = line;
    uint64_t count;
    bool has_number = span_parse_decimal(span_take_last_word(&keys), &count);
    bool is_alone = span_is_empty(span_trim(keys));
    bool is_count = has_number && (reader->frames.count || reader->keys_come_last ||
                                   (is_alone && span_length(line) >= DTRACE_COUNT_WIDTH));
    reader->keys_come_last |= is_count && !is_alone;
    for (keys = is_count ? keys : line; !span_is_empty(keys);)
        add_key(reader, span_take_first_word(&keys));
    if (is_count)
        finish_entry(reader, count);
}

static void read_dtrace_line(struct aggregation_reader *reader, struct span line)
{
    struct span text = span_trim(line);
    struct span rest = text;
    uint64_t number;
    bool is_frame = span_find(text, "`") || span_starts_with(text, "0x");
    if (span_is_empty(text))
        end_stack(reader);
    else if (!is_frame && (!span_is_indented(line) || aggregation_is_probe(line)))
        drop_entry(reader);
    else if (!is_frame && (span_parse_decimal(span_take_first_word(&rest), &number) ||
                           (*line.start == ' ' && text.start - line.start <= DTRACE_KEY_INDENT)))
        read_dtrace_keys(reader, (struct span){line.start, text.end});
    else
        add_frame(reader, text);
}

static metric_id map_metric(const struct aggregation_reader *reader, string_id map)
{
    struct profile *profile = reader->profile;
    if (reader->is_off_cpu)
        return profile_metric(profile, &(struct metric){profile_string(profile, "off-cpu"),
                                                        profile_string(profile, "microseconds")});
    string_id samples = profile_string(profile, "samples");
    return profile_metric(profile, &(struct metric){reader->stack_maps.count > 1 ? map : samples,
                                                    samples, .count_is_known = true});
}

static void add_entries(const struct aggregation_reader *reader)
{
    array_for_each (map, &reader->stack_maps) {
        metric_id metric = map_metric(reader, *map);
        array_for_each (entry, &reader->entries)
            if (entry->map == *map && entry->value)
                profile_add(reader->profile,
                            &(struct row){metric, entry->thread, entry->stack, 0,
                                          reader->is_off_cpu ? 0 : entry->value, entry->value});
    }
}

static struct error *check_line(const struct aggregation_reader *reader)
{
    if (reader->has_wakers)
        return error_new("bcc's offwaketime joins two threads' stacks; run it with -f, which "
                         "writes folded stacks");
    TRY(limits_check(reader->profile, reader->keys.count + reader->frames.count));
    TRY(limits_check_metrics(reader->stack_maps.count));
    return limits_check_stacks(reader->entries.count);
}

struct error *aggregation_read(struct line_reader *lines, const struct read_options *options,
                               struct profile *profile)
{
    AUTO(aggregation_reader_deinit)
    struct aggregation_reader reader = {lines, profile, find_tool(lines)};
    for (struct span line; line_reader_next(lines, &line);) {
        if (memchr(line.start, 0, span_length(line)))
            line_reader_skip(lines, "is binary data");
        else if (span_starts_with(line, "#"))
            continue;
        else if (reader.tool == TOOL_BPFTRACE)
            read_bpftrace_line(&reader, line);
        else if (reader.tool == TOOL_DTRACE)
            read_dtrace_line(&reader, line);
        else
            read_bcc_line(&reader, line);
        TRY(line_reader_place(lines, check_line(&reader)));
    }
    TRY(TAKE(lines->error));
    drop_entry(&reader);
    if (reader.tool == TOOL_BPFTRACE && !reader.stack_maps.count)
        return error_new("%s is bpftrace's output, but no map in it gives a number for a stack; "
                         "use a map such as @[ustack] = count()",
                         lines->source->name);
    add_entries(&reader);
    return line_reader_finish(lines, reader.entries.count ? lines->number - lines->skipped : 0);
}
