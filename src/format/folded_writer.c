#include "format/folded_writer.h"

#include "base/file.h"
#include "base/units.h"
#include "profile/weighing.h"

/* Each line repeats its callers, so the text can be quadratic in the size of the tree. */
#define MOST_BYTES (UINT64_C(2) << 30)

enum { PRINTED_BLOCK = 64 << 10 };

/* A call's own line, or all the lines beneath it. These sort apart: "a" < "a.b" < "a;b". */
struct step {
    const struct interned_string *name;
    size_t path_length;
    call_id call;
    bool descends;
};

typedef ARRAY(struct step) step_stack;

static int byte_at(const struct step *step, size_t position)
{
    if (position < step->name->length)
        return (unsigned char)step->name->text[position];
    return step->descends ? ';' : 0;
}

static int compare_last_first(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;
    size_t shared = MIN(a->name->length, b->name->length);
    return memcmp(b->name->text, a->name->text, shared) ?: byte_at(b, shared) - byte_at(a, shared);
}

static bool has_line(const struct call_tree *tree, call_id call)
{
    return tree->calls.items[call].self || call_tree_extras(tree, call)->self_before;
}

static void push_children(step_stack *steps, const struct call_tree *tree, call_id parent,
                          size_t path_length)
{
    const struct call *calls = tree->calls.items;
    size_t first = steps->count;
    for (call_id id = calls[parent].first_child; id; id = calls[id].next_sibling) {
        const struct interned_string *name = &tree->names.items[calls[id].name];
        if (has_line(tree, id))
            array_push(steps, {name, path_length, id, false});
        if (calls[id].first_child)
            array_push(steps, {name, path_length, id, true});
    }
    if (steps->count - first > 1)
        qsort(steps->items + first, steps->count - first, sizeof *steps->items, compare_last_first);
}

static void append_count(struct buffer *out, const struct call_tree *tree, uint64_t weight)
{
    buffer_append_byte(out, ' ');
    buffer_append_text(out, format_weight(weight, tree->decimals).text);
}

static void append_line(struct buffer *out, const struct buffer *path, const struct call_tree *tree,
                        call_id call)
{
    /* The space tells a reader that this is no comment. */
    if (path->size && path->data[0] == '#')
        buffer_append_byte(out, ' ');
    buffer_append(out, path->data, path->size);
    if (tree->differential)
        append_count(out, tree, call_tree_extras(tree, call)->self_before);
    append_count(out, tree, tree->calls.items[call].self);
    buffer_append_byte(out, '\n');
}

static struct error *check_size(const struct call_tree *tree)
{
    AUTO_FREE uint64_t *lengths = xcalloc(tree->calls.count, sizeof *lengths);
    uint64_t size = 0;
    for (call_id id = 1; id < tree->calls.count && size <= MOST_BYTES; id++) {
        const struct call *call = &tree->calls.items[id];
        lengths[id] = lengths[call->parent] + tree->names.items[call->name].length + 1;
        size += has_line(tree, id) ? lengths[id] : 0;
    }
    if (size > MOST_BYTES)
        return error_new("the folded text would pass %s; narrow it with --focus, or shorten it "
                         "with --collapse-recursion",
                         format_bytes(MOST_BYTES).text);
    return NULL;
}

static struct error *print_block(struct buffer *block)
{
    TRY(file_write_all(STDOUT_FILENO, "standard output", block->data, block->size));
    block->size = 0;
    return NULL;
}

static struct error *write_lines(const struct profile *profile, const struct view_options *view,
                                 bool prints, struct buffer *out)
{
    struct view_options folded_view = *view;
    folded_view.no_semicolons = true;
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &folded_view));
    TRY(check_size(&tree));

    AUTO_BUFFER path = {0};
    AUTO_FREE step_stack steps = {0};
    push_children(&steps, &tree, 0, 0);
    while (steps.count) {
        struct step step = steps.items[--steps.count];
        path.size = step.path_length;
        buffer_append(&path, step.name->text, step.name->length);
        if (step.descends) {
            buffer_append_byte(&path, ';');
            push_children(&steps, &tree, step.call, path.size);
        } else {
            append_line(out, &path, &tree, step.call);
        }
        if (prints && out->size >= PRINTED_BLOCK)
            TRY(print_block(out));
    }
    return NULL;
}

struct error *folded_write(const struct profile *profile, const struct view_options *view,
                           struct buffer *out)
{
    return write_lines(profile, view, false, out);
}

struct error *folded_print(const struct profile *profile, const struct view_options *view)
{
    AUTO_BUFFER block = {0};
    return write_lines(profile, view, true, &block) ?: print_block(&block);
}
