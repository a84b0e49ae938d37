#include "compare/part_matching.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/copy.h"
#include "results/stored.h"

#define TEMPORARY_FOLDER "/tmp/"
/* A part with less may have had no sample on the other side by chance. */
#define LEAST_WAITING (10 * MILLISECOND)
enum { FEWEST_SAMPLES = 10 };

struct known_part {
    const char *name;    /* as a profile has it */
    bool is_name[SIDES]; /* the key is the whole name of a part of that side */
    bool is_in[SIDES], counts_in[SIDES];
};

static string_id intern(struct part_matching *matching, struct buffer *key)
{
    string_id id = string_table_intern(&matching->keys, buffer_text(key), key->size);
    while (matching->parts.count <= id)
        array_push(&matching->parts, {0});
    return id;
}

/* One checkout may lie inside the other, so the longer one counts. */
static size_t checkout_at(const struct part_matching *matching, const char *text)
{
    size_t longest = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        const char *folder = matching->checkouts[side];
        if (folder && text_starts_with(text, folder) && strchr("/ ", text[strlen(folder)]))
            longest = MAX(longest, strlen(folder));
    }
    return longest;
}

static string_id exact_key(struct part_matching *matching, const char *name)
{
    AUTO_BUFFER key = {0};
    while (*name) {
        size_t length = checkout_at(matching, name);
        buffer_append(&key, length ? "." : name, 1);
        name += length ?: 1;
    }
    return intern(matching, &key);
}

/* The action's own scripts are <its folder>/base.sh and <its folder>/head.sh, or the like. */
static bool is_own_script(const char *word)
{
    const char *name = path_base_name(word);
    return strstr(word, "/flame-") && strcspn(name, ".") == strlen("head") &&
           (text_starts_with(name, "head") || text_starts_with(name, "base"));
}

static void append_loosely(struct buffer *key, const char *word)
{
    const char *temporary = strstr(word, TEMPORARY_FOLDER);
    if (!key->size) {
        buffer_append_text(key, path_base_name(word));
    } else if (is_own_script(word)) {
        buffer_append_text(key, "*");
    } else if (temporary) {
        temporary += strlen(TEMPORARY_FOLDER);
        buffer_printf(key, "%.*s*%s", (int)(temporary - word), word, strchrnul(temporary, '/'));
    } else {
        buffer_append_text(key, word);
    }
    buffer_append_byte(key, '\n');
}

static string_id key_of(struct part_matching *matching, const char *name)
{
    string_id exact = exact_key(matching, name);
    const bool *is_name = matching->parts.items[exact].is_name;
    if (is_name[BASE] && is_name[HEAD])
        return exact;
    AUTO_FREE char *words = xstrdup(string_table_text(&matching->keys, exact));
    AUTO_BUFFER key = {0};
    for (char *rest = words; rest;)
        append_loosely(&key, strsep(&rest, " "));
    return intern(matching, &key);
}

/* Returns whether the side was recorded with `split`. */
static bool note_names(struct part_matching *matching, enum side side)
{
    bool has_commands = false;
    for (size_t run = 0; run < matching->runs[side].count; run++) {
        const struct profile *profile = &matching->runs[side].items[run];
        for (thread_id thread = 0; thread < profile->threads.count; thread++) {
            string_id key = exact_key(matching, split_part_name(profile, thread));
            matching->parts.items[key].is_name[side] = true;
            has_commands |= profile->threads.items[thread].command != 0;
        }
    }
    return has_commands;
}

static void find_keys(struct part_matching *matching, enum side side)
{
    for (size_t run = 0; run < matching->runs[side].count; run++) {
        const struct profile *profile = &matching->runs[side].items[run];
        string_id *keys = xcalloc(profile->threads.count, sizeof *keys);
        for (thread_id thread = 0; thread < profile->threads.count; thread++) {
            keys[thread] = key_of(matching, split_part_name(profile, thread));
            matching->parts.items[keys[thread]].name = split_part_name(profile, thread);
        }
        array_push(&matching->thread_keys[side], keys);
    }
}

struct part_size {
    bool exists;
    double samples; /* or what stands for as many */
};

/* By key. The caller owns it. */
static struct part_size *measure_parts(const struct part_matching *matching, enum side side,
                                       size_t run)
{
    const struct profile *profile = &matching->runs[side].items[run];
    const string_id *keys = matching->thread_keys[side].items[run];
    struct part_size *sizes = xcalloc(matching->parts.count, sizeof *sizes);
    for (thread_id thread = 0; thread < profile->threads.count; thread++)
        sizes[keys[thread]].exists = true;
    array_for_each (row, &profile->rows) {
        const struct metric *metric = &profile->metrics.items[row->metric];
        double *samples = &sizes[keys[row->thread]].samples;
        if (metric->role == METRIC_WAITING)
            *samples += FEWEST_SAMPLES * (double)row->total / (double)LEAST_WAITING;
        else if (row->metric == profile->default_metric)
            *samples += metric->count_is_known ? (double)row->count : FEWEST_SAMPLES;
    }
    return sizes;
}

static bool has_parts_of_newest(const struct part_matching *matching, size_t run)
{
    AUTO_FREE struct part_size *newest = measure_parts(matching, BASE, 0);
    AUTO_FREE struct part_size *older = measure_parts(matching, BASE, run);
    for (string_id key = 0; key < matching->parts.count; key++)
        if (newest[key].exists != older[key].exists &&
            newest[key].samples + older[key].samples >= FEWEST_SAMPLES)
            return false;
    return true;
}

static void note_presence(struct part_matching *matching, enum side side)
{
    for (size_t run = 0; run < matching->runs[side].count; run++) {
        AUTO_FREE struct part_size *sizes = measure_parts(matching, side, run);
        for (string_id key = 0; key < matching->parts.count; key++) {
            matching->parts.items[key].is_in[side] |= sizes[key].exists;
            matching->parts.items[key].counts_in[side] |= sizes[key].samples >= FEWEST_SAMPLES;
        }
    }
}

static bool is_shared(const struct known_part *part)
{
    return part->is_in[BASE] && part->is_in[HEAD];
}

static bool counts(const struct known_part *part)
{
    return part->counts_in[BASE] || part->counts_in[HEAD];
}

static bool is_one_sided(const struct known_part *part)
{
    return counts(part) && !is_shared(part);
}

void part_matching_init(struct part_matching *matching, const struct evidence *evidence,
                        const char *const checkouts[SIDES])
{
    *matching = (struct part_matching){{evidence->profiles[BASE], evidence->profiles[HEAD]},
                                       .checkouts = {checkouts[BASE], checkouts[HEAD]}};
    string_table_init(&matching->keys);
    if (note_names(matching, BASE) != note_names(matching, HEAD))
        return;
    find_keys(matching, BASE);
    find_keys(matching, HEAD);
    for (size_t run = evidence_current_base(evidence).count; run < matching->runs[BASE].count;
         run++)
        if (!has_parts_of_newest(matching, run))
            matching->runs[BASE].count = run;
    note_presence(matching, BASE);
    note_presence(matching, HEAD);
    array_for_each (part, &matching->parts)
        matching->has_shared_part |= is_shared(part) && counts(part);
    array_for_each (part, &matching->parts)
        if (matching->has_shared_part && is_one_sided(part))
            array_push(&matching->only_in[part->is_in[HEAD] ? HEAD : BASE], part->name);
}

void part_matching_deinit(struct part_matching *matching)
{
    for (enum side side = BASE; side < SIDES; side++) {
        array_for_each (keys, &matching->thread_keys[side])
            free(*keys);
        free(matching->thread_keys[side].items);
        free(matching->only_in[side].items);
    }
    free(matching->parts.items);
    string_table_deinit(&matching->keys);
}

static void forget_whole_command(struct profile *profile)
{
    for (enum fact_id fact = 0; fact < FACT_COUNT; fact++)
        if (fact_definitions[fact].merge == FACT_ADD || fact == FACT_PEAK_MEMORY ||
            fact == FACT_RESULTS)
            profile->facts[fact] = (struct fact){0};
}

static struct profile copy_selected(const struct profile *run, const string_id *keys,
                                    const bool *is_selected)
{
    struct profile copy;
    profile_init(&copy);
    AUTO_COPIER copier;
    copier_init(&copier, &copy, run);
    copier_describe(&copier);
    array_for_each (moment, &run->timeline) {
        if (!is_selected[keys[run->rows.items[moment->row].thread]])
            continue;
        struct row row = copier_row(&copier, &run->rows.items[moment->row]);
        row.count = moment->count;
        row.total = moment->total;
        profile_add_at(&copy, &row, moment->time);
    }
    array_for_each (original, &run->rows) {
        if (run->timeline.count || !is_selected[keys[original->thread]])
            continue;
        const struct row row = copier_row(&copier, original);
        profile_add(&copy, &row);
    }
    forget_whole_command(&copy);
    return copy;
}

static void select_keys(const struct part_matching *matching, const bool *is_selected,
                        profile_parts runs[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t run = 0; run < matching->runs[side].count; run++)
            array_push(&runs[side],
                       copy_selected(&matching->runs[side].items[run],
                                     matching->thread_keys[side].items[run], is_selected));
}

/* By key. The caller owns it. */
static bool *all_but_one_sided(const struct part_matching *matching)
{
    bool *is_selected = xcalloc(matching->parts.count, sizeof *is_selected);
    for (string_id key = 0; key < matching->parts.count; key++)
        is_selected[key] = !is_one_sided(&matching->parts.items[key]);
    return is_selected;
}

void parts_select_shared(const struct part_matching *matching, profile_parts runs[SIDES])
{
    AUTO_FREE bool *is_selected = all_but_one_sided(matching);
    select_keys(matching, is_selected, runs);
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t run = 0; run < runs[side].count; run++)
            error_destroy(results_join(&runs[side].items[run], &matching->runs[side].items[run]));
}

static struct short_text function_name(string_id key)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, "part%u", key);
    return name;
}

static struct profile copy_as_functions(const struct part_matching *matching, enum side side,
                                        size_t run)
{
    const struct profile *original = &matching->runs[side].items[run];
    struct profile copy;
    profile_init(&copy);
    AUTO_COPIER copier;
    copier_init(&copier, &copy, original);
    copier_describe(&copier);
    forget_whole_command(&copy);
    array_for_each (row, &original->rows) {
        string_id key = matching->thread_keys[side].items[run][row->thread];
        if (is_one_sided(&matching->parts.items[key]))
            continue;
        const struct function function = {profile_string(&copy, function_name(key).text)};
        frame_id frame = profile_frame(&copy, &(struct frame){profile_function(&copy, &function)});
        stack_id stack = profile_stack(&copy, 0, profile_location(&copy, 0, 0, frame));
        profile_add(&copy, &(struct row){row->metric, .stack = stack, .count = row->count,
                                         .total = row->total});
    }
    return copy;
}

void parts_as_functions(const struct part_matching *matching, profile_parts runs[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t run = 0; run < matching->runs[side].count; run++)
            array_push(&runs[side], copy_as_functions(matching, side, run));
}

struct part_runs parts_select(struct part_matching *matching, const char *const *names,
                              size_t count, size_t index)
{
    struct part_runs part = {0};
    if (!matching->has_shared_part)
        return part;
    AUTO_FREE string_id *keys = xcalloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(matching, names[i]);
    AUTO_FREE bool *is_selected = all_but_one_sided(matching);
    if (!strcmp(names[index], MARKER_OTHER)) {
        for (size_t i = 0; i < count; i++)
            is_selected[keys[i]] = false;
    } else {
        for (string_id key = 0; key < matching->parts.count; key++)
            is_selected[key] = key == keys[index];
        part.function = function_name(keys[index]);
        part.is_new = is_one_sided(&matching->parts.items[keys[index]]);
    }
    bool has_both = false;
    for (string_id key = 0; key < matching->parts.count; key++)
        has_both |= is_selected[key] && is_shared(&matching->parts.items[key]);
    if (has_both)
        select_keys(matching, is_selected, part.runs);
    return part;
}

void part_runs_deinit(struct part_runs *part)
{
    profile_parts_deinit(&part->runs[BASE]);
    profile_parts_deinit(&part->runs[HEAD]);
}
