#include "profile/copy.h"

#define ELLIPSIS "..."

static uint32_t *id_list_create(size_t count)
{
    uint32_t *ids = xreallocarray(NULL, count, sizeof *ids);
    for (size_t id = 0; id < count; id++)
        ids[id] = id ? TABLE_ABSENT : 0;
    return ids;
}

void copier_init(struct copier *copier, struct profile *to, const struct profile *from)
{
    *copier = (struct copier){
        .to = to,
        .from = from,
        .strings = id_list_create(from->strings.count),
        .modules = id_list_create(from->modules.count),
        .symbols = id_list_create(from->symbols.count),
        .functions = id_list_create(from->functions.count),
        .frames = id_list_create(from->frames.count),
        .locations = id_list_create(from->locations.count),
        .stacks = id_list_create(from->stacks.count),
        .threads = id_list_create(from->threads.count),
        .labels = id_list_create(from->labels.count),
    };
}

void copier_deinit(struct copier *copier)
{
    free(copier->strings);
    free(copier->modules);
    free(copier->symbols);
    free(copier->functions);
    free(copier->frames);
    free(copier->locations);
    free(copier->stacks);
    free(copier->threads);
    free(copier->labels);
    free(copier->pending.items);
    *copier = (struct copier){0};
}

string_id copier_string(struct copier *copier, string_id id)
{
    if (copier->strings[id] != TABLE_ABSENT)
        return copier->strings[id];
    struct interned_string string = copier->from->strings.items[id];
    AUTO_BUFFER shortened = {0};
    if (copier->longest_string && string.length > copier->longest_string + strlen(ELLIPSIS)) {
        buffer_append(&shortened, string.text, copier->longest_string);
        buffer_append_text(&shortened, ELLIPSIS);
        string = (struct interned_string){shortened.data, shortened.size};
    }
    copier->strings[id] = string_table_intern(&copier->to->strings, string.text, string.length);
    return copier->strings[id];
}

module_id copier_module(struct copier *copier, module_id id)
{
    if (copier->modules[id] == TABLE_ABSENT) {
        struct module module = copier->from->modules.items[id];
        module.path = copier_string(copier, module.path);
        module.build_id = copier_string(copier, module.build_id);
        copier->modules[id] = profile_module(copier->to, &module);
        struct module *copy = &copier->to->modules.items[copier->modules[id]];
        copy->flags |= module.flags;
        copy->compiler = copy->compiler ?: module.compiler;
    }
    return copier->modules[id];
}

static symbol_id copier_symbol(struct copier *copier, symbol_id id)
{
    if (copier->symbols[id] == TABLE_ABSENT) {
        struct symbol symbol = copier->from->symbols.items[id];
        symbol.module = copier_module(copier, symbol.module);
        copier->symbols[id] = profile_symbol(copier->to, &symbol);
    }
    return copier->symbols[id];
}

function_id copier_function(struct copier *copier, function_id id)
{
    if (copier->functions[id] == TABLE_ABSENT) {
        struct function function = copier->from->functions.items[id];
        function.name = copier_string(copier, function.name);
        function.linkage_name = copier_string(copier, function.linkage_name);
        function.file = copier_string(copier, function.file);
        copier->functions[id] = profile_function(copier->to, &function);
    }
    return copier->functions[id];
}

static frame_id copier_frame(struct copier *copier, frame_id id)
{
    const struct frame *frames = copier->from->frames.items;
    size_t base = copier->pending.count;
    for (frame_id link = id; copier->frames[link] == TABLE_ABSENT; link = frames[link].inlined_into)
        array_push(&copier->pending, link);
    while (copier->pending.count > base) {
        frame_id link = copier->pending.items[--copier->pending.count];
        struct frame frame = frames[link];
        frame.function = copier_function(copier, frame.function);
        frame.inlined_into = copier->frames[frame.inlined_into];
        copier->frames[link] = profile_frame(copier->to, &frame);
    }
    return copier->frames[id];
}

location_id copier_attach_symbol(struct copier *copier, location_id copy, symbol_id id)
{
    struct profile *to = copier->to;
    symbol_id symbol = copier_symbol(copier, id);
    const struct location found = to->locations.items[copy];
    if (!symbol || found.symbol == symbol)
        return copy;
    /* One source function can be several symbols, such as `parse` and `parse.cold`. */
    if (found.symbol && !found.address && found.frame)
        copy = profile_location(to, found.module, to->symbols.items[symbol].start, found.frame);
    struct location *location = &to->locations.items[copy];
    if (!to->symbols.items[location->symbol].code_hash)
        location->symbol = symbol;
    return copy;
}

location_id copier_location(struct copier *copier, location_id id)
{
    if (copier->locations[id] != TABLE_ABSENT)
        return copier->locations[id];
    struct profile *to = copier->to;
    const struct location *location = &copier->from->locations.items[id];
    module_id module = copier_module(copier, location->module);
    frame_id stated_frame = copier_frame(copier, location->stated_frame);
    frame_id frame = copier_frame(copier, location->frame);

    size_t known = to->locations.count;
    location_id copy = profile_location(to, module, location->address, stated_frame);
    if (copy >= known) {
        to->locations.items[copy].frame = frame;
        to->locations.items[copy].looked_up = location->looked_up;
        to->locations.items[copy].offset_plus_one = location->offset_plus_one;
    } else if (frame && frame != to->locations.items[copy].frame) {
        /* Two runs had different code at one address, as JIT compilers do. */
        copy = profile_location(to, module, location->address, frame);
    }
    copier->locations[id] = copier_attach_symbol(copier, copy, location->symbol);
    return copier->locations[id];
}

static stack_id copier_stack(struct copier *copier, stack_id id)
{
    const struct stack *stacks = copier->from->stacks.items;
    size_t base = copier->pending.count;
    for (stack_id link = id; copier->stacks[link] == TABLE_ABSENT; link = stacks[link].caller)
        array_push(&copier->pending, link);
    while (copier->pending.count > base) {
        stack_id link = copier->pending.items[--copier->pending.count];
        copier->stacks[link] = profile_stack(copier->to, copier->stacks[stacks[link].caller],
                                             copier_location(copier, stacks[link].location));
    }
    return copier->stacks[id];
}

thread_id copier_thread(struct copier *copier, thread_id id)
{
    if (copier->threads[id] == TABLE_ABSENT) {
        struct thread thread = copier->from->threads.items[id];
        thread.name = copier_string(copier, thread.name);
        thread.executable = copier_string(copier, thread.executable);
        thread.command = copier_string(copier, thread.command);
        copier->threads[id] = profile_thread(copier->to, &thread);
    }
    return copier->threads[id];
}

labels_id copier_labels(struct copier *copier, labels_id id)
{
    const struct labels *lists = copier->from->labels.items;
    size_t base = copier->pending.count;
    for (labels_id link = id; copier->labels[link] == TABLE_ABSENT; link = lists[link].next)
        array_push(&copier->pending, link);
    while (copier->pending.count > base) {
        labels_id link = copier->pending.items[--copier->pending.count];
        struct labels labels = lists[link];
        labels.key = copier_string(copier, labels.key);
        labels.text = copier_string(copier, labels.text);
        labels.unit = copier_string(copier, labels.unit);
        labels.next = copier->labels[labels.next];
        copier->labels[link] = profile_labels(copier->to, &labels);
    }
    return copier->labels[id];
}

struct row copier_row(struct copier *copier, const struct row *row)
{
    struct row copy = *row;
    copy.thread = copier_thread(copier, row->thread);
    copy.stack = copier_stack(copier, row->stack);
    copy.labels = copier_labels(copier, row->labels);
    return copy;
}

void copier_metrics(struct copier *copier)
{
    struct profile *to = copier->to;
    const struct profile *from = copier->from;
    array_for_each (metric, &from->metrics) {
        struct metric copy = *metric;
        copy.name = copier_string(copier, metric->name);
        copy.unit = copier_string(copier, metric->unit);
        copy.count = copy.total = 0;
        array_push(&to->metrics, copy);
    }
    to->default_metric = from->default_metric;
    to->default_weight = from->default_weight;
}

void copier_describe(struct copier *copier)
{
    struct profile *to = copier->to;
    const struct profile *from = copier->from;
    copier_metrics(copier);
    to->time_step = from->time_step;
    to->overflowed = from->overflowed;
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        to->facts[id] = from->facts[id];
        if (from->facts[id].known && fact_definitions[id].is_text)
            to->facts[id].value = copier_string(copier, (string_id)from->facts[id].value);
    }
    array_for_each (note, &from->notes)
        array_push(&to->notes, copier_string(copier, *note));
}

void profile_replace(struct profile *profile, struct profile *rebuilt)
{
    struct profile old = *profile;
    *profile = *rebuilt;
    *rebuilt = (struct profile){0};
    profile->generation = old.generation + 1;
    struct buffer unused = profile->raw_events;
    profile->raw_events = old.raw_events;
    old.raw_events = unused;
    profile_deinit(&old);
}
