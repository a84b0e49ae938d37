#include "files/own_parts.h"

#include "runtime/advice.h"

static void keep_own_time(struct profile *part)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    array_for_each (moment, &part->timeline) {
        bool lasts = row_traits(part, &part->rows.items[moment->row])->is_interval;
        start = MIN(start, moment->time);
        end = MAX(end, moment->time + (lasts ? moment->total : 0));
    }
    /* Folded text has an order, but no times. */
    if (end <= start)
        return;
    array_for_each (moment, &part->timeline)
        moment->time -= start;
    profile_set_fact(part, FACT_WALL_TIME, end - start);
}

/* Adds the advice that the part's runtimes could have caused. */
static void collect_runtime_notes(struct profile *part, struct string_table *notes)
{
    /* Only the recorder knew which processes lacked frame pointers, so any may have. */
    AUTO(id_map_deinit) struct id_map processes = {0};
    array_for_each (thread, &part->threads)
        if (thread->pid)
            id_map_put(&processes, thread->pid, part);
    __auto_type recorded = part->notes;
    memset(&part->notes, 0, sizeof part->notes);
    profile_add_possible_runtime_notes(part, &processes);
    array_for_each (note, &part->notes)
        string_table_intern(notes, profile_text(part, *note), strlen(profile_text(part, *note)));
    free(part->notes.items);
    part->notes = recorded;
}

static bool holds(const struct string_table *notes, const char *note)
{
    for (string_id id = 1; id < notes->count; id++)
        if (!strcmp(string_table_text(notes, id), note))
            return true;
    return false;
}

static void keep_own_notes(struct profile *part, const struct string_table *of_any_runtime)
{
    AUTO(string_table_deinit) struct string_table own;
    string_table_init(&own);
    collect_runtime_notes(part, &own);
    size_t kept = 0;
    array_for_each (note, &part->notes) {
        const char *text = profile_text(part, *note);
        if (holds(&own, text) || !holds(of_any_runtime, text))
            part->notes.items[kept++] = *note;
    }
    part->notes.count = kept;
}

profile_parts profile_split_into_own_parts(const struct profile *profile,
                                           const struct view_options *view)
{
    profile_parts parts = profile_split(profile, view);
    AUTO(string_table_deinit) struct string_table of_any_runtime;
    string_table_init(&of_any_runtime);
    array_for_each (part, &parts)
        collect_runtime_notes(part, &of_any_runtime);
    array_for_each (part, &parts) {
        keep_own_notes(part, &of_any_runtime);
        keep_own_time(part);
    }
    return parts;
}
