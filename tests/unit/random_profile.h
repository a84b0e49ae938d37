/* Seeded profiles that use every field of the model, and a way to compare profiles by content. */
#ifndef FLAME_TESTS_RANDOM_PROFILE_H
#define FLAME_TESTS_RANDOM_PROFILE_H

#include "unit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "profile/profile.h"

static inline string_id random_string(struct profile *profile, uint64_t *seed)
{
    char text[12];
    size_t length = random_below(seed, sizeof text);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(1 + random_below(seed, 255));
    return string_table_intern(&profile->strings, text, length);
}

/* Of any magnitude. */
static inline uint64_t random_number(uint64_t *seed)
{
    return random_below(seed, UINT64_MAX) >> random_below(seed, 64);
}

#define random_id(seed, table) ((uint32_t)random_below(seed, (table).count))

static inline void add_random_code(struct profile *profile, uint64_t *seed)
{
    profile_module(profile,
                   &(struct module){random_string(profile, seed), random_string(profile, seed),
                                    random_number(seed), random_number(seed), random_number(seed),
                                    random_number(seed), random_below(seed, MODULE_MARKER),
                                    random_below(seed, 8), random_below(seed, COMPILER_GO + 1)});
    profile_function(profile,
                     &(struct function){random_string(profile, seed), random_string(profile, seed),
                                        random_string(profile, seed), random_number(seed)});
    profile_frame(profile, &(struct frame){random_id(seed, profile->functions), random_number(seed),
                                           random_id(seed, profile->frames)});
    profile_location(profile, random_id(seed, profile->modules), random_number(seed),
                     random_below(seed, 2) ? random_id(seed, profile->frames) : 0);

    struct location *old = &profile->locations.items[random_id(seed, profile->locations)];
    if (old->module && !old->looked_up) {
        old->frame = random_id(seed, profile->frames);
        old->looked_up = true;
        profile->modules.items[old->module].flags |= MODULE_HAS_SYMBOLS;
        profile->modules.items[old->module].compiler = random_below(seed, COMPILER_GO + 1);
        old->symbol =
            profile_symbol(profile, &(struct symbol){old->module, random_number(seed),
                                                     random_number(seed), random_number(seed)});
    }
}

/* Adds `count` samples and what they need. Without a `clock` they get no times. */
static inline void add_random_samples(struct profile *profile, uint64_t *seed, size_t count,
                                      uint64_t *clock)
{
    profile_metric(profile, &(struct metric){profile_string(profile, "cpu-clock"),
                                             profile_string(profile, "nanoseconds"), METRIC_PLAIN,
                                             0, MILLISECOND, .count_is_known = true});
    profile_metric(profile, &(struct metric){profile_string(profile, "waiting"), 0, METRIC_WAITING,
                                             .decimals = 2});
    for (size_t i = 0; i < count; i++) {
        if (!random_below(seed, 8)) {
            add_random_code(profile, seed);
            profile_thread(profile, &(struct thread){random_number(seed), random_number(seed),
                                                     random_string(profile, seed),
                                                     random_id(seed, profile->strings),
                                                     random_id(seed, profile->strings)});
            profile_labels(profile, &(struct labels){-(int64_t)(random_number(seed) / 2),
                                                     random_string(profile, seed),
                                                     random_id(seed, profile->strings),
                                                     random_id(seed, profile->strings),
                                                     random_id(seed, profile->labels)});
        }
        profile_stack(profile, random_id(seed, profile->stacks),
                      random_id(seed, profile->locations));
        struct row row = {random_id(seed, profile->metrics), random_id(seed, profile->threads),
                          random_id(seed, profile->stacks),  random_id(seed, profile->labels),
                          1 + random_below(seed, 3),         random_below(seed, SECOND)};
        if (profile->rows.count && random_below(seed, 2))
            memcpy(&row, &profile->rows.items[random_id(seed, profile->rows)],
                   offsetof(struct row, count));
        if (clock)
            profile_add_at(profile, &row, *clock += random_below(seed, 2 * MILLISECOND));
        else
            profile_add(profile, &row);
    }
    profile_set_fact(profile, FACT_LOST, random_below(seed, 1000));
    profile_set_text_fact(profile, FACT_NAME, profile_text(profile, random_string(profile, seed)));
    profile_add_note(profile, profile_text(profile, random_string(profile, seed)));
}

static inline void spell_location(const struct profile *profile, location_id id, struct buffer *out)
{
    const struct location *location = &profile->locations.items[id];
    const struct module *module = &profile->modules.items[location->module];
    buffer_printf(out,
                  "|%" PRIx64 " %d %s %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %u %u",
                  location->address, location->looked_up, profile_text(profile, module->path),
                  profile_text(profile, module->build_id), module->identity, module->start,
                  module->limit, module->file_offset, module->kind, module->flags);
    const struct symbol *symbol = &profile->symbols.items[location->symbol];
    buffer_printf(out, " %u %u %" PRIx64 " %" PRIx64, module->compiler, symbol->size, symbol->start,
                  symbol->code_hash);
    for (frame_id link = location->frame; link; link = profile->frames.items[link].inlined_into) {
        const struct frame *frame = &profile->frames.items[link];
        const struct function *function = &profile->functions.items[frame->function];
        buffer_printf(out, "<%s %s %s %u %u", profile_text(profile, function->name),
                      profile_text(profile, function->linkage_name),
                      profile_text(profile, function->file), function->start_line, frame->line);
    }
}

/* A hash of all that a row stands for, whatever the ids. */
static inline uint64_t hash_of_row(const struct profile *profile, const struct row *row)
{
    AUTO_BUFFER text = {0};
    const struct thread *thread = &profile->threads.items[row->thread];
    buffer_printf(
        &text, "%s %u %u %s %s %s", profile_text(profile, profile->metrics.items[row->metric].name),
        thread->pid, thread->tid, profile_text(profile, thread->name),
        profile_text(profile, thread->executable), profile_text(profile, thread->command));
    for (labels_id id = row->labels; id; id = profile->labels.items[id].next) {
        const struct labels *label = &profile->labels.items[id];
        buffer_printf(&text, ",%s %s %" PRId64 " %s", profile_text(profile, label->key),
                      profile_text(profile, label->text), label->number,
                      profile_text(profile, label->unit));
    }
    for (stack_id id = row->stack; id; id = profile->stacks.items[id].caller)
        spell_location(profile, profile->stacks.items[id].location, &text);
    return hash_bytes(text.data, text.size);
}

/* Of two merged profiles it is the sum. */
static inline uint64_t checksum_of_rows(const struct profile *profile)
{
    uint64_t sum = 0;
    array_for_each (row, &profile->rows)
        sum += hash_of_row(profile, row) * (row->count * 1000003 + row->total);
    return sum;
}

static inline void assert_timeline_is_sound(const struct profile *profile)
{
    AUTO_FREE struct row *sums = xcalloc(profile->rows.count, sizeof *sums);
    AUTO_FREE uint64_t *latest =
        xcalloc(profile->threads.count * profile->metrics.count, sizeof *latest);
    array_for_each (moment, &profile->timeline) {
        const struct row *row = &profile->rows.items[moment->row];
        uint64_t *time = &latest[row->thread * profile->metrics.count + row->metric];
        assert_true(*time <= moment->time);
        *time = moment->time;
        sums[moment->row].count += moment->count;
        sums[moment->row].total += moment->total;
    }
    for (row_id id = 0; id < profile->rows.count; id++) {
        assert_int_equal(sums[id].count, profile->rows.items[id].count);
        assert_int_equal(sums[id].total, profile->rows.items[id].total);
    }
}

#endif
