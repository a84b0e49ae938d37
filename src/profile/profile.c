#include "profile/profile.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    string_table_init(&profile->strings);
    profile_module(profile, &(struct module){0});
    profile_symbol(profile, &(struct symbol){0});
    profile_function(profile, &(struct function){0});
    profile_frame(profile, &(struct frame){0});
    profile_location(profile, 0, 0, 0);
    profile_thread(profile, &(struct thread){0});
    profile_labels(profile, &(struct labels){0});
    /* Outside the index, so that a stack of one unknown location is not the empty stack. */
    array_push(&profile->stacks, {0});
}

void profile_deinit(struct profile *profile)
{
    string_table_deinit(&profile->strings);
    table_deinit(&profile->modules);
    table_deinit(&profile->symbols);
    table_deinit(&profile->functions);
    table_deinit(&profile->frames);
    table_deinit(&profile->locations);
    table_deinit(&profile->stacks);
    table_deinit(&profile->threads);
    table_deinit(&profile->labels);
    table_deinit(&profile->rows);
    free(profile->metrics.items);
    free(profile->timeline.items);
    free(profile->notes.items);
    buffer_deinit(&profile->raw_events);
    *profile = (struct profile){0};
}

string_id profile_string(struct profile *profile, const char *text)
{
    return text ? string_table_intern(&profile->strings, text, strlen(text)) : 0;
}

module_id profile_module(struct profile *profile, const struct module *module)
{
    return table_intern(&profile->modules, module, offsetof(struct module, flags));
}

symbol_id profile_symbol(struct profile *profile, const struct symbol *symbol)
{
    return table_intern(&profile->symbols, symbol, sizeof *symbol);
}

function_id profile_function(struct profile *profile, const struct function *function)
{
    return table_intern(&profile->functions, function, sizeof *function);
}

frame_id profile_frame(struct profile *profile, const struct frame *frame)
{
    return table_intern(&profile->frames, frame, sizeof *frame);
}

thread_id profile_thread(struct profile *profile, const struct thread *thread)
{
    return table_intern(&profile->threads, thread, sizeof *thread);
}

labels_id profile_labels(struct profile *profile, const struct labels *labels)
{
    return table_intern(&profile->labels, labels, sizeof *labels);
}

location_id profile_location(struct profile *profile, module_id module, uint64_t address,
                             frame_id frame)
{
    const struct location location = {address, module, frame, frame, .looked_up = frame != 0};
    return table_intern(&profile->locations, &location, offsetof(struct location, frame));
}

location_id profile_marker(struct profile *profile, const char *name)
{
    const struct function function = {.name = profile_string(profile, name)};
    const struct frame frame = {.function = profile_function(profile, &function)};
    module_id module = profile_module(profile, &(struct module){.kind = MODULE_MARKER});
    return profile_location(profile, module, 0, profile_frame(profile, &frame));
}

const struct metric_traits *metric_traits(const struct metric *metric)
{
    static const struct metric_traits by_role[] = {
        [METRIC_PLAIN] = {.is_event = true},
        [METRIC_WAITING] = {.is_interval = true, .is_off_cpu = true},
        [METRIC_BEFORE] = {.is_baseline = true},
        [METRIC_MEMORY] = {.is_memory = true},
        [METRIC_PEAK] = {.is_memory = true, .is_peak = true},
    };
    return &by_role[metric->role];
}

metric_id profile_metric(struct profile *profile, const struct metric *metric)
{
    array_for_each (known, &profile->metrics)
        if (known->name == metric->name && known->unit == metric->unit &&
            known->role == metric->role)
            return (metric_id)(known - profile->metrics.items);
    struct metric empty = *metric;
    empty.count = empty.total = 0;
    array_push(&profile->metrics, empty);
    return (metric_id)profile->metrics.count - 1;
}

static void add_checked(struct profile *profile, uint64_t *sum, uint64_t amount)
{
    if (__builtin_add_overflow(*sum, amount, sum)) {
        *sum = UINT64_MAX;
        profile->overflowed = true;
    }
}

row_id profile_add(struct profile *profile, const struct row *row)
{
    const struct row added = *row;
    const struct row empty = {row->metric, row->thread, row->stack, row->labels, 0, 0};
    row_id id = table_intern(&profile->rows, &empty, offsetof(struct row, count));
    struct metric *metric = &profile->metrics.items[added.metric];
    add_checked(profile, &profile->rows.items[id].count, added.count);
    add_checked(profile, &profile->rows.items[id].total, added.total);
    add_checked(profile, &metric->count, added.count);
    add_checked(profile, &metric->total, added.total);
    return id;
}

row_id profile_add_at(struct profile *profile, const struct row *row, uint64_t time)
{
    struct moment moment = {.time = time, .count = (uint32_t)row->count, .total = row->total};
    profile->overflowed |= row->count > UINT32_MAX;
    moment.row = profile_add(profile, row);
    array_push(&profile->timeline, moment);
    return moment.row;
}

void profile_set_fact(struct profile *profile, enum fact_id fact, uint64_t value)
{
    profile->facts[fact] = (struct fact){true, value};
}

void profile_set_text_fact(struct profile *profile, enum fact_id fact, const char *text)
{
    profile_set_fact(profile, fact, profile_string(profile, text));
}

void profile_add_note(struct profile *profile, const char *note)
{
    string_id id = profile_string(profile, note);
    array_for_each (known, &profile->notes)
        if (*known == id)
            return;
    array_push(&profile->notes, id);
}
