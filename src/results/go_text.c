#include "results/go_text.h"

#include "base/text.h"
#include "format/line_reader.h"

struct go_result {
    uint64_t name; /* a string_id */
    string_id package;
    struct span figures; /* from the count of iterations on */
    uint64_t line;
};

struct go_unit {
    uint64_t unit; /* a string_id */
    bool bigger_is_better;
};

struct go_name {
    uint64_t name;     /* a string_id */
    string_id package; /* the first that has it */
    bool is_in_several;
};

struct go_text {
    struct string_table texts;
    ARRAY(struct go_result) results;
    TABLE(struct go_unit) units; /* whose direction a line "Unit x better=higher" gave */
    TABLE(struct go_name) names;
    string_id package;
    string_id pending; /* a name that the benchmark's own output has parted from its figures */
};

static void go_text_deinit(struct go_text *go)
{
    string_table_deinit(&go->texts);
    free(go->results.items);
    table_deinit(&go->units);
    table_deinit(&go->names);
}

static bool take_line(struct span *text, struct span *line)
{
    if (!line_reader_split(&(struct line_reader){.terminator = '\n'}, text, line))
        return false;
    *line = span_trim(line_without_mark(*line));
    return true;
}

static bool parse_number(struct span word, double *value)
{
    AUTO_FREE char *text = xstrndup(word.start, span_length(word));
    char *end;
    *value = strtod(text, &end);
    return end > text && !*end;
}

/* As in Go, "Benchmarking" is none. */
static bool is_name(struct span word)
{
    return span_drop_prefix(&word, "Benchmark") &&
           (span_is_empty(word) || *word.start < 'a' || *word.start > 'z');
}

static bool starts_with_count(struct span text)
{
    return span_consists_of(span_take_first_word(&text), "0123456789");
}

/* "1000  52.1 ns/op" */
static bool starts_with_figures(struct span text)
{
    double value;
    return span_consists_of(span_take_first_word(&text), "0123456789") &&
           parse_number(span_take_first_word(&text), &value) &&
           span_find(span_take_first_word(&text), "/");
}

bool go_text_recognise(struct span text)
{
    for (struct span line; take_line(&text, &line);)
        if (span_starts_with(line, "goarch: ") ||
            (is_name(span_take_first_word(&line)) && starts_with_figures(line)))
            return true;
    return false;
}

static void add_result(struct go_text *go, uint64_t name, struct span figures, uint64_t line)
{
    array_push(&go->results, {name, go->package, figures, line});
    uint32_t id = table_intern(&go->names, (&(struct go_name){name, go->package}), sizeof name);
    go->names.items[id].is_in_several |= go->names.items[id].package != go->package;
    go->pending = 0;
}

static void read_unit_line(struct go_text *go, struct span rest)
{
    struct go_unit unit = {span_intern(span_take_first_word(&rest), &go->texts),
                           span_find(rest, "better=higher")};
    if (span_find(rest, "better="))
        (void)table_intern(&go->units, &unit, sizeof unit.unit);
}

static void read_line(struct go_text *go, struct span line, uint64_t number,
                      struct results *results)
{
    struct span rest = line;
    struct span first = span_take_first_word(&rest);
    if (is_name(first)) {
        go->pending = span_intern(first, &go->texts);
        /* What a benchmark prints follows its name, and may be a number. */
        if (starts_with_figures(rest) || (starts_with_count(rest) && span_find(rest, " ns/op")))
            add_result(go, go->pending, rest, number);
        else if (span_find(rest, "--- FAIL: "))
            results->failed++;
    } else if (go->pending && starts_with_figures(line) && span_find(line, " ns/op")) {
        add_result(go, go->pending, line, number);
    } else if (span_equals(first, "pkg:")) {
        go->package = span_intern(span_trim(rest), &go->texts);
    } else if (span_equals(first, "cpu:")) {
        results_set_machine(
            results, string_table_text(&go->texts, span_intern(span_trim(rest), &go->texts)));
    } else if (span_equals(first, "Unit")) {
        read_unit_line(go, rest);
    } else if (span_starts_with(line, "--- FAIL: Benchmark")) {
        results->failed++;
    }
}

/* False for a unit that is not compared: nothing says which way is better, or it repeats the
 * time. */
static bool find_direction(struct go_text *go, uint64_t unit, bool *bigger_is_better)
{
    const char *text = string_table_text(&go->texts, unit);
    uint32_t stated = table_find(&go->units, &unit, sizeof unit);
    *bigger_is_better = stated == TABLE_ABSENT ? unit_is_bigger_better(text)
                                               : go->units.items[stated].bigger_is_better;
    return stated != TABLE_ABSENT || text_ends_with(text, "/op") || text_starts_with(text, "ns/") ||
           (*bigger_is_better && strcmp(text, "MB/s") != 0);
}

static struct error *add_figures(struct go_text *go, const struct go_result *result,
                                 struct results *results)
{
    uint32_t id = table_find(&go->names, &result->name, sizeof result->name);
    const char *package =
        string_table_text(&go->texts, go->names.items[id].is_in_several ? result->package : 0);
    AUTO_FREE char *name = xasprintf("%s%s%s", package, *package ? "." : "",
                                     string_table_text(&go->texts, result->name));
    struct span rest = result->figures;
    struct repeat repeat = {0};
    parse_number(span_take_first_word(&rest), &repeat.iterations);
    while (!span_is_empty(rest)) {
        struct span value = span_take_first_word(&rest);
        string_id unit = span_intern(span_take_first_word(&rest), &go->texts);
        if (!unit || !parse_number(value, &repeat.value))
            return error_new("'%.*s' is no number with a unit; keep other output off the lines of "
                             "results",
                             (int)MIN(span_length(value), 40), value.start);
        if (!find_direction(go, unit, &repeat.bigger_is_better))
            continue;
        repeat.unit = string_table_text(&go->texts, unit);
        AUTO_FREE char *with_unit = xasprintf("%s (%s)", name, repeat.unit);
        repeat.name = strcmp(repeat.unit, "ns/op") ? with_unit : name;
        TRY(results_add(results, repeat));
    }
    return NULL;
}

struct error *go_text_read(struct span text, const char *name, struct results *results)
{
    AUTO(go_text_deinit) struct go_text go = {0};
    string_table_init(&go.texts);
    uint64_t number = 0;
    for (struct span line; take_line(&text, &line);)
        read_line(&go, line, ++number, results);
    array_for_each (result, &go.results)
        TRY(error_context(add_figures(&go, result, results), "%s:%ju", name,
                          (uintmax_t)result->line));
    return NULL;
}
