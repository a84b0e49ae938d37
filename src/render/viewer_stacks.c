#include "render/viewer_stacks.h"

#include "profile/blocking_call.h"
#include "render/function_totals.h"
#include "render/packed.h"
#include "render/style_columns.h"

enum {
    /* For each call, callers first: CALL_FLAGS bits, below the place of its style among those that
     * its caller's style has called so far. A function calls few others, so this is mostly a byte.
     */
    COLUMN_CALLS = STYLE_COLUMNS,
    COLUMN_NEW_CALLEES, /* where that place is 0: the style, or 0 for one not used before */
    COLUMN_FUNCTIONS,   /* how many functions are not listed, and then the totals of the others */
    /* For each call with HAS_WEIGHT. */
    COLUMN_SELF,
    COLUMN_OMITTED,
    COLUMN_WAITING, /* of those two */
    COLUMN_SELF_BEFORE,
    COLUMN_OMITTED_BEFORE,
    COLUMN_STEPS_TO_BLOCKING_CALL,
    COLUMNS,
};
enum { HAS_CALLEE = 1, HAS_SIBLING = 2, HAS_WEIGHT = 4, CALL_FLAGS = 3 };

/* A pass over this many takes a browser some tens of milliseconds. */
enum { MOST_CALLS = 4000000, CALLS_FOR_EACH_FUNCTION = 4, FEWEST_FUNCTIONS = 16 };

struct callee {
    uint32_t caller, style;
    /* The key ends here. */
    uint32_t place;
};

struct encoder {
    const struct picture *picture;
    const uint32_t *styles; /* by call */
    uint32_t *places;       /* by call */
    struct buffer columns[COLUMNS];
    struct style_columns style_columns;
    TABLE(struct callee) callees;
    uint32_t *callee_counts; /* by style */
};

/* This call or the first of its later siblings that is kept; or 0. */
static call_id first_kept(const struct encoder *encoder, call_id id)
{
    while (id && encoder->places[id] == TABLE_ABSENT)
        id = encoder->picture->tree.calls.items[id].next_sibling;
    return id;
}

static uint32_t place_among_callees(struct encoder *encoder, uint32_t caller, uint32_t style)
{
    uint32_t id = table_intern(&encoder->callees, (&(struct callee){caller, style}),
                               offsetof(struct callee, place));
    struct callee *callee = &encoder->callees.items[id];
    if (callee->place)
        return callee->place;
    callee->place = ++encoder->callee_counts[caller];
    buffer_append_varint(&encoder->columns[COLUMN_NEW_CALLEES],
                         encoder->style_columns.of_styles.numbers[style]);
    style_columns_add(&encoder->style_columns, style);
    return 0;
}

/* Returns whether it has any. */
static bool add_weights(struct encoder *encoder, call_id id)
{
    const struct call_tree *tree = &encoder->picture->tree;
    const struct call *calls = tree->calls.items;
    uint64_t values[COLUMNS] = {
        [COLUMN_SELF] = calls[id].self,
        [COLUMN_WAITING] = call_own_waiting(tree, id),
        [COLUMN_SELF_BEFORE] = call_tree_extras(tree, id)->self_before,
    };
    if (values[COLUMN_WAITING])
        for (call_id at = id, end = blocking_call_of(tree, id); at != end; at = calls[at].parent)
            values[COLUMN_STEPS_TO_BLOCKING_CALL]++;
    for (call_id child = calls[id].first_child; child; child = calls[child].next_sibling) {
        if (encoder->places[child] != TABLE_ABSENT)
            continue;
        values[COLUMN_OMITTED] += calls[child].total;
        values[COLUMN_WAITING] += call_tree_extras(tree, child)->waiting;
        values[COLUMN_OMITTED_BEFORE] += call_tree_extras(tree, child)->total_before;
    }
    bool has_weight = values[COLUMN_SELF] || values[COLUMN_OMITTED] || values[COLUMN_SELF_BEFORE] ||
                      values[COLUMN_OMITTED_BEFORE];
    for (size_t column = COLUMN_SELF; has_weight && column < COLUMNS; column++)
        buffer_append_varint(&encoder->columns[column], values[column]);
    return has_weight;
}

static void add_calls(struct encoder *encoder)
{
    const struct call *calls = encoder->picture->tree.calls.items;
    AUTO_ARRAY(call_id) pending = {0};
    array_push(&pending, 0);
    for (uint32_t count = 0; pending.count; count++) {
        call_id id = pending.items[--pending.count];
        call_id callee = first_kept(encoder, calls[id].first_child);
        call_id sibling = first_kept(encoder, calls[id].next_sibling);
        uint64_t place = place_among_callees(encoder, id ? encoder->styles[calls[id].parent] : 0,
                                             encoder->styles[id]);
        unsigned flags = (callee ? HAS_CALLEE : 0) | (sibling ? HAS_SIBLING : 0) |
                         (add_weights(encoder, id) ? HAS_WEIGHT : 0);
        buffer_append_varint(&encoder->columns[COLUMN_CALLS], place << CALL_FLAGS | flags);
        encoder->places[id] = count;
        if (sibling)
            array_push(&pending, sibling);
        if (callee)
            array_push(&pending, callee);
    }
}

static void add_functions(struct encoder *encoder, const function_totals_list *functions,
                          size_t most)
{
    struct buffer *out = &encoder->columns[COLUMN_FUNCTIONS];
    size_t count = MIN(functions->count, most);
    buffer_append_varint(out, functions->count - count);
    for (size_t i = 0; i < count; i++) {
        const struct function_totals *function = &functions->items[i];
        const uint64_t record[] = {
            style_columns_add(&encoder->style_columns, encoder->styles[function->call]),
            function->self, function->total, function->self_before, function->total_before};
        for (size_t k = 0; k < LENGTH_OF(record); k++)
            buffer_append_varint(out, record[k]);
    }
}

/* Takes a copy of an encoder that has only its picture, styles and places. */
static void encode(struct encoder encoder, const function_totals_list *functions,
                   size_t most_functions, struct buffer *out)
{
    const struct styles *styles = &encoder.picture->styles;
    style_columns_init(&encoder.style_columns, styles, encoder.columns);
    encoder.callee_counts = xcalloc(styles->table.count, sizeof(uint32_t));
    add_calls(&encoder);
    add_functions(&encoder, functions, most_functions);
    packed_write("stacks", encoder.picture->number, encoder.columns, COLUMNS, out);
    style_columns_deinit(&encoder.style_columns);
    table_deinit(&encoder.callees);
    free(encoder.callee_counts);
}

/* By call. Lower for heavier calls and, among equals, for shallower ones: so lower for a caller. */
static uint64_t *rank_calls(const struct call_tree *tree)
{
    uint64_t *ranks = xcalloc(tree->calls.count, sizeof *ranks);
    for (call_id id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        uint64_t weight = MAX(call->total, call_tree_extras(tree, id)->total_before);
        uint32_t depth = (uint32_t)ranks[call->parent] + 1;
        ranks[id] = (uint64_t)(WIDTH_RANKS - width_rank((double)weight)) << 32 | depth;
    }
    return ranks;
}

/* `most` is less than the number of calls. */
static void encode_heaviest(struct encoder encoder, size_t most, size_t limit, struct buffer *out)
{
    const struct call_tree *tree = &encoder.picture->tree;
    AUTO_FREE function_totals_list functions = function_totals_of(tree);
    AUTO_FREE uint64_t *ranks = rank_calls(tree);
    AUTO_FREE uint64_t *sorted = xcalloc(tree->calls.count, sizeof *sorted);
    memcpy(sorted, ranks, tree->calls.count * sizeof *ranks);
    qsort(sorted, tree->calls.count, sizeof *sorted, ascending_uint64s);
    for (size_t start = out->size;; out->size = start) {
        for (size_t id = 0; id < tree->calls.count; id++)
            encoder.places[id] = ranks[id] < sorted[most] ? 0 : TABLE_ABSENT;
        encode(encoder, &functions, MAX(most / CALLS_FOR_EACH_FUNCTION, FEWEST_FUNCTIONS), out);
        if (out->size - start <= limit || most == 1)
            return;
        most = MAX(count_within_limit(most, out->size - start, limit), 1);
    }
}

uint32_t *viewer_stacks_write(struct picture *picture, size_t limit, struct buffer *out)
{
    size_t calls = picture->tree.calls.count;
    size_t start = out->size;
    AUTO_FREE uint32_t *styles = styles_of_calls(&picture->styles);
    const struct encoder encoder = {picture, styles, xcalloc(calls, sizeof(uint32_t))};
    size_t most = MOST_CALLS;
    if (calls <= MOST_CALLS || !picture_is_bounded(picture)) {
        encode(encoder, &(function_totals_list){0}, 0, out);
        if (out->size - start <= limit || !picture_is_bounded(picture))
            return encoder.places;
        most = MAX(count_within_limit(calls, out->size - start, limit), 1);
        out->size = start;
    }
    encode_heaviest(encoder, most, limit, out);
    return encoder.places;
}
