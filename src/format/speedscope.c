#include "format/speedscope.h"

#include "base/json_text.h"
#include "base/units.h"
#include "base/version.h"

/* Every sample spells out its stack. Past this many frames in all, equal stacks are merged and
 * their order is lost; a browser could not load more. */
enum { MOST_FRAMES = 1 << 25 };

struct sample {
    call_id call;
    uint64_t weight;
};

/* What speedscope calls a profile. */
struct lane {
    call_id root;
    ARRAY(struct sample) samples;
};

struct call_notes {
    call_id root; /* its thread, or 0 */
    uint32_t depth;
    uint32_t lane_plus_one; /* of a root */
    json_t *stack;
};

struct speedscope_writer {
    struct call_tree tree;
    struct call_notes *notes; /* by call */
    ARRAY(struct lane) lanes;
    json_t *frames;
    json_t **frame_indices; /* by name */
};

static void speedscope_writer_deinit(struct speedscope_writer *writer)
{
    for (size_t id = 0; writer->notes && id < writer->tree.calls.count; id++)
        json_decref(writer->notes[id].stack);
    for (size_t id = 0; writer->frame_indices && id < writer->tree.names.count; id++)
        json_decref(writer->frame_indices[id]);
    array_for_each (lane, &writer->lanes)
        free(lane->samples.items);
    free(writer->lanes.items);
    free(writer->notes);
    free(writer->frame_indices);
    json_decref(writer->frames);
    call_tree_deinit(&writer->tree);
}

static void note_calls(struct speedscope_writer *writer)
{
    const struct call *calls = writer->tree.calls.items;
    writer->notes = xcalloc(writer->tree.calls.count, sizeof *writer->notes);
    for (call_id id = 1; id < writer->tree.calls.count; id++) {
        const struct call_notes *parent = &writer->notes[calls[id].parent];
        bool is_root = !calls[id].parent && calls[id].kind == CALL_THREAD;
        writer->notes[id] = (struct call_notes){is_root ? id : parent->root, parent->depth + 1};
    }
}

static void add_sample(struct speedscope_writer *writer, call_id call, uint64_t weight)
{
    call_id root = writer->notes[call].root;
    uint32_t *lane_plus_one = &writer->notes[root].lane_plus_one;
    if (!*lane_plus_one) {
        array_push(&writer->lanes, {root});
        *lane_plus_one = (uint32_t)writer->lanes.count;
    }
    struct lane *lane = &writer->lanes.items[*lane_plus_one - 1];
    if (lane->samples.count && lane->samples.items[lane->samples.count - 1].call == call)
        lane->samples.items[lane->samples.count - 1].weight += weight;
    else
        array_push(&lane->samples, {call, weight});
}

static bool fits(const struct speedscope_writer *writer)
{
    uint64_t frames = 0;
    array_for_each (lane, &writer->lanes)
        array_for_each (sample, &lane->samples)
            frames += writer->notes[sample->call].depth;
    return frames <= MOST_FRAMES;
}

static void add_in_time_order(struct speedscope_writer *writer)
{
    const struct call_tree *tree = &writer->tree;
    array_for_each (moment, &tree->profile->timeline)
        if (tree->row_calls[moment->row] != TABLE_ABSENT)
            add_sample(writer, tree->row_calls[moment->row], call_tree_moment_weight(tree, moment));
}

static void add_merged(struct speedscope_writer *writer)
{
    array_for_each (lane, &writer->lanes)
        lane->samples.count = 0;
    for (call_id id = 1; id < writer->tree.calls.count; id++)
        if (writer->tree.calls.items[id].self)
            add_sample(writer, id, writer->tree.calls.items[id].self);
}

static json_t *frame_index(struct speedscope_writer *writer, call_id id)
{
    const struct profile *profile = writer->tree.profile;
    const struct call *call = &writer->tree.calls.items[id];
    json_t **index = &writer->frame_indices[call->name];
    if (*index)
        return *index;
    const struct frame *source = &profile->frames.items[call->frame];
    const struct function *function = &profile->functions.items[source->function];
    uint32_t line = function->start_line ?: source->line;
    json_t *frame = json_pack("{s:o}", "name", json_printable(call_tree_name(&writer->tree, id)));
    if (function->file)
        json_object_set_new(frame, "file", json_printable(profile_text(profile, function->file)));
    if (line)
        json_object_set_new(frame, "line", json_integer(line));
    *index = json_integer((json_int_t)json_array_size(writer->frames));
    json_array_append_new(writer->frames, frame);
    return *index;
}

static json_t *stack_of(struct speedscope_writer *writer, call_id leaf)
{
    struct call_notes *notes = &writer->notes[leaf];
    if (notes->stack)
        return notes->stack;
    AUTO_ARRAY(call_id) path = {0};
    for (call_id id = leaf; id != notes->root; id = writer->tree.calls.items[id].parent)
        array_push(&path, id);
    if (!path.count) /* samples without frames */
        array_push(&path, leaf);
    notes->stack = json_array();
    while (path.count)
        json_array_append(notes->stack, frame_index(writer, path.items[--path.count]));
    return notes->stack;
}

static const char *unit_of(const struct call_tree *tree)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds",
                                        "bytes"};
    for (size_t i = 0; i < LENGTH_OF(units); i++)
        if (!strcmp(tree->unit, units[i]))
            return units[i];
    return "none";
}

static json_t *lane_json(struct speedscope_writer *writer, const struct lane *lane,
                         const char *name)
{
    const struct call_tree *tree = &writer->tree;
    json_t *samples = json_array();
    json_t *weights = json_array();
    uint64_t total = 0;
    array_for_each (sample, &lane->samples) {
        json_array_append(samples, stack_of(writer, sample->call));
        json_array_append_new(weights, json_weight(sample->weight, tree->decimals));
        total += sample->weight;
    }
    return json_pack("{s:s, s:o, s:s, s:i, s:o, s:o, s:o}", "type", "sampled", "name",
                     json_printable(lane->root ? call_tree_name(tree, lane->root) : name), "unit",
                     unit_of(tree), "startValue", 0, "endValue", json_weight(total, tree->decimals),
                     "samples", samples, "weights", weights);
}

static int compare_lanes(const void *left, const void *right, void *tree)
{
    const struct call *calls = ((const struct call_tree *)tree)->calls.items;
    call_id a = ((const struct lane *)left)->root;
    call_id b = ((const struct lane *)right)->root;
    return COMPARE(calls[b].total, calls[a].total) ?: COMPARE(a, b);
}

struct error *speedscope_write(const struct profile *profile, const struct view_options *view,
                               struct buffer *out)
{
    AUTO(speedscope_writer_deinit) struct speedscope_writer writer = {0};
    TRY(call_tree_init(&writer.tree, profile, view));
    note_calls(&writer);
    if (!view->mean && !writer.tree.differential)
        add_in_time_order(&writer);
    if (!writer.lanes.count || !fits(&writer))
        add_merged(&writer);
    if (!fits(&writer))
        return error_new("the stacks hold more than %s frames; narrow them with --focus",
                         format_count(MOST_FRAMES).text);
    if (!writer.lanes.count)
        array_push(&writer.lanes, {0});
    qsort_r(writer.lanes.items, writer.lanes.count, sizeof *writer.lanes.items, compare_lanes,
            &writer.tree);

    const char *name = profile_text_fact(profile, FACT_NAME) ?: "profile";
    writer.frames = json_array();
    writer.frame_indices = xcalloc(writer.tree.names.count, sizeof(json_t *));
    json_t *profiles = json_array();
    array_for_each (lane, &writer.lanes)
        json_array_append_new(profiles, lane_json(&writer, lane, name));
    json_auto_t *file = json_pack("{s:s, s:s, s:o, s:{s:O}, s:o}", "$schema",
                                  "https://www.speedscope.app/file-format-schema.json", "exporter",
                                  "flame@" FLAME_VERSION, "name", json_printable(name), "shared",
                                  "frames", writer.frames, "profiles", profiles);
    json_append_line(out, file, JSON_COMPACT);
    return NULL;
}
