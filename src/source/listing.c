#include "source/listing.h"

#include <unistr.h>

#include "base/log.h"
#include "base/text.h"
#include "profile/function_choice.h"

enum {
    TAB_STOP = 8,
    WHOLE_CONTEXT_LINES = 40,
    LINES_AFTER_THE_LAST = 3,
    LINES_OF_A_HEADING = 5,
    /* Shares, as one in so many. */
    LEAST_HOT_SHARE = 1000,
    LEAST_INLINED_SHARE = 100,
};

struct lister {
    struct source_listing *listing;
    const struct line_weights *weights;
    struct source_files files;
    uint32_t context;
    size_t bytes;
    struct buffer scratch;
};

static void lister_deinit(struct lister *lister)
{
    source_files_deinit(&lister->files);
    buffer_deinit(&lister->scratch);
}

static const char *keep_scratch(struct lister *lister)
{
    struct string_table *texts = &lister->listing->texts;
    string_id id = string_table_intern(texts, buffer_text(&lister->scratch), lister->scratch.size);
    lister->bytes += lister->scratch.size;
    lister->scratch.size = 0;
    return string_table_text(texts, id);
}

static const char *keep_name(struct lister *lister, const char *name)
{
    text_append_printable(&lister->scratch, name, strlen(name));
    return keep_scratch(lister);
}

static const char *keep_code(struct lister *lister, const char *code)
{
    struct buffer *out = &lister->scratch;
    while (*code && out->size <= LONGEST_LISTED_LINE) {
        size_t size = MIN(strcspn(code, "\t\f"), (size_t)2 * LONGEST_LISTED_LINE);
        text_append_printable(out, code, size);
        code += size;
        if (*code == '\t') {
            size_t column = u8_mbsnlen((const uint8_t *)buffer_text(out), out->size);
            buffer_printf(out, "%*s", (int)(TAB_STOP - column % TAB_STOP), "");
        }
        code += *code != 0;
    }
    if (out->size > LONGEST_LISTED_LINE) {
        for (out->size = LONGEST_LISTED_LINE; (out->data[out->size] & 0xc0) == 0x80;)
            out->size--;
        buffer_append_text(out, "…");
    }
    return keep_scratch(lister);
}

static const struct source_file *file_of(struct lister *lister, const struct line_node *node)
{
    return source_files_get(&lister->files, node->file, node->module);
}

static void add_line(struct lister *lister, struct listed_function *function,
                     const struct source_file *file, struct listed_line line)
{
    bool has_text = line.number && line.number <= file->text.lines.count;
    line.text = keep_code(lister, has_text ? file->text.lines.items[line.number - 1] : "");
    lister->bytes += LISTED_LINE_BYTES;
    array_push(&function->lines, line);
}

static void add_inlined_lines(struct lister *lister, struct listed_function *function, uint32_t top)
{
    const struct line_node *nodes = lister->weights->nodes.items;
    for (uint32_t id = nodes[top].first_child; id;) {
        const struct line_node *node = &nodes[id];
        if (node->cumulative >= function->cumulative / LEAST_INLINED_SHARE) {
            const struct source_file *file = file_of(lister, node);
            add_line(lister, function, file,
                     (struct listed_line){
                         node->line, node->depth - nodes[top].depth,
                         .name = keep_name(lister, line_node_name(lister->weights, node)),
                         .path = keep_name(lister, file->path), .flat = node->flat,
                         .cumulative = node->cumulative});
            if (node->first_child) {
                id = node->first_child;
                continue;
            }
        }
        while (id != top && !nodes[id].next_sibling)
            id = nodes[id].parent;
        id = id == top ? 0 : nodes[id].next_sibling;
    }
}

/* The lines from `first` up to `end`, which have no weight. */
static void add_context(struct lister *lister, struct listed_function *function,
                        const struct source_file *file, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < MIN(end, file->text.lines.count + 1); number++)
        add_line(lister, function, file, (struct listed_line){(uint32_t)number});
}

/* The same, but of many only the first `after` and the last few. */
static void add_gap(struct lister *lister, struct listed_function *function,
                    const struct source_file *file, uint64_t first, uint64_t end, uint64_t after)
{
    uint64_t pause = MIN(first + after, end);
    add_context(lister, function, file, first, pause);
    add_context(lister, function, file, MAX(pause, end - MIN(end, lister->context)), end);
}

/* What follows a brace in the first column is another function. */
static uint64_t end_of_function(const struct source_file *file, uint64_t last)
{
    uint64_t end = last + 1;
    while (end <= last + LINES_AFTER_THE_LAST && end <= file->text.lines.count &&
           *file->text.lines.items[end - 2] != '}')
        end++;
    return end;
}

/* A profile gives the line where a function starts, but not the file, and its code may come from
 * several. */
static bool starts_in(const struct lister *lister, const struct line_node *whole,
                      const struct source_file *file, uint32_t first_weighed)
{
    size_t start = whole->start_line;
    return start && (first_weighed <= start + LINES_OF_A_HEADING ||
                     source_text_mentions(&file->text, start, start + LINES_OF_A_HEADING,
                                          line_node_plain_name(lister->weights, whole)));
}

static struct listed_function list_function(struct lister *lister, const struct line_node *whole)
{
    const struct line_node *nodes = lister->weights->nodes.items;
    const struct source_file *file = file_of(lister, whole);
    struct listed_function function = {
        .name = keep_name(lister, line_node_name(lister->weights, whole)),
        .path = keep_name(lister, file->path),
        .node = (uint32_t)(whole - nodes),
        .state = file->state,
        .newer_than = source_file_newer_than(file, lister->files.profile, whole->module),
        .flat = whole->flat,
        .cumulative = whole->cumulative,
    };
    uint64_t last = 0;
    for (uint32_t id = whole->first_child; id; id = nodes[id].next_sibling) {
        uint32_t number = nodes[id].line;
        if (last)
            add_gap(lister, &function, file, last + 1, number, lister->context);
        else if (starts_in(lister, whole, file, number))
            add_gap(lister, &function, file, MIN(whole->start_line, number), number,
                    lister->context);
        else if (number)
            add_gap(lister, &function, file, number - MIN(number - 1, PAGE_CONTEXT_LINES), number,
                    0);
        add_line(lister, &function, file,
                 (struct listed_line){number, .flat = nodes[id].flat,
                                      .cumulative = nodes[id].cumulative});
        add_inlined_lines(lister, &function, id);
        last = number;
    }
    if (last)
        add_context(lister, &function, file, last + 1, end_of_function(file, last));
    return function;
}

static void lister_init(struct lister *lister, const struct source_search *search)
{
    const struct call_tree *tree = &lister->weights->tree;
    *lister->listing = (struct source_listing){.total = tree->calls.items[0].total};
    string_table_init(&lister->listing->texts);
    source_files_init(&lister->files, tree->profile, search);
}

struct error *listing_of_hot_functions(struct source_listing *listing,
                                       const struct profile *profile,
                                       const struct view_options *view,
                                       const struct source_search *search)
{
    enum { MOST_FILES = 5000 };
    AUTO(line_weights_deinit) struct line_weights weights = {0};
    TRY(line_weights_init(&weights, profile, view));
    AUTO(lister_deinit) struct lister lister = {listing, &weights, .context = PAGE_CONTEXT_LINES};
    lister_init(&lister, search);
    const struct line_node *nodes = weights.nodes.items;
    for (uint32_t id = nodes[0].first_child; id; id = nodes[id].next_sibling) {
        if (nodes[id].cumulative < listing->total / LEAST_HOT_SHARE ||
            listing->functions.count == PAGE_MOST_FUNCTIONS ||
            lister.files.files.count > MOST_FILES)
            break;
        if (file_of(&lister, &nodes[id])->state != SOURCE_READ)
            continue;
        size_t bytes = lister.bytes;
        struct listed_function function = list_function(&lister, &nodes[id]);
        if (lister.bytes <= PAGE_MOST_BYTES) {
            array_push(&listing->functions, function);
        } else {
            free(function.lines.items);
            lister.bytes = bytes;
        }
    }
    return NULL;
}

struct error *listing_of_matches(struct source_listing *listing, const struct line_weights *weights,
                                 const struct source_search *search, const char *text)
{
    const struct line_node *nodes = weights->nodes.items;
    AUTO_FREE function_options options = {0};
    for (uint32_t id = nodes[0].first_child; id; id = nodes[id].next_sibling)
        array_push(&options, {line_node_name(weights, &nodes[id]),
                              line_node_plain_name(weights, &nodes[id]), id});
    TRY(function_options_choose(&options, text));
    AUTO(lister_deinit) struct lister lister = {listing, weights, .context = WHOLE_CONTEXT_LINES};
    lister_init(&lister, search);
    array_for_each (option, &options)
        array_push(&listing->functions, list_function(&lister, &nodes[option->id]));
    return NULL;
}

void listing_deinit(struct source_listing *listing)
{
    array_for_each (function, &listing->functions)
        free(function->lines.items);
    free(listing->functions.items);
    string_table_deinit(&listing->texts);
    *listing = (struct source_listing){0};
}

static void warn_of_file(const struct listed_function *function)
{
    const char *path = function->path;
    /* Python's "<string>" is no file. */
    if (*path == '<')
        return;
    if (function->state == SOURCE_MISSING)
        log_warning("cannot find the source file %s; name its folder with --source-path", path);
    else if (function->state != SOURCE_READ)
        log_warning("cannot read the source file %s; it must be text of at most 16 MiB, and not "
                    "UTF-16",
                    path);
    else if (function->newer_than)
        log_warning("%s is newer than %s, so its lines may have moved; build and record again",
                    path, function->newer_than);
}

void listing_warn(const struct source_listing *listing)
{
    AUTO(string_table_deinit) struct string_table seen;
    string_table_init(&seen);
    array_for_each (function, &listing->functions) {
        size_t known = seen.count;
        if (string_table_intern(&seen, function->path, strlen(function->path)) == known)
            warn_of_file(function);
    }
}
