#include "github/comment_entry.h"

#include <fnmatch.h>

#include "github/names.h"

static const struct member entry_members[] = {
    FLAT_MEMBER(struct comment_entry, row, table_row_schema),
    ARRAY_MEMBER(struct comment_entry, parts, table_row_schema),
    TEXT_MEMBER(struct comment_entry, key),
    TEXT_MEMBER(struct comment_entry, commit),
    MEMBER(struct comment_entry, attempt),
    FLAT_MEMBER(struct comment_entry, ending, outcome_schema),
    MEMBER(struct comment_entry, note),
    MEMBER(struct comment_entry, pairing_choice),
    MEMBER(struct comment_entry, parts_note),
    MEMBER(struct comment_entry, accept_label),
    MEMBER(struct comment_entry, is_accepted),
    MEMBER(struct comment_entry, run),
    MEMBER(struct comment_entry, graph),
    MEMBER(struct comment_entry, page),
    MEMBER(struct comment_entry, difference),
    MEMBER(struct comment_entry, gallery),
    MEMBER(struct comment_entry, bundle),
    MEMBER(struct comment_entry, page_figure),
    MEMBER(struct comment_entry, difference_figure),
    MEMBER(struct comment_entry, history_figure),
    MEMBER(struct comment_entry, history_note),
    MEMBER(struct comment_entry, step_commit),
    MEMBER(struct comment_entry, history_page),
    MEMBER(struct comment_entry, preview),
    MEMBER(struct comment_entry, quiet),
    MEMBER(struct comment_entry, absorbs),
};
const struct schema comment_entry_schema = SCHEMA(struct comment_entry, entry_members);

json_t *comment_entries_to_json(const comment_entry_list *entries)
{
    json_t *stored = json_object();
    array_for_each (entry, entries)
        json_object_set_new(stored, entry->key, schema_write(&comment_entry_schema, entry));
    return stored;
}

comment_entry_list comment_entries_from_json(const json_t *stored, struct arena *arena)
{
    comment_entry_list entries = {0};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)stored, key, value) {
        struct comment_entry entry = {0};
        schema_read(&comment_entry_schema, value, arena, &entry);
        if (!strcmp(entry.key, key))
            arena_push(arena, &entries, entry);
    }
    return entries;
}

struct comment_entry *comment_entries_find(const comment_entry_list *entries, const char *key)
{
    array_for_each (entry, entries)
        if (!strcmp(entry->key, key))
            return entry;
    return NULL;
}

static uint64_t find_artifact(const struct comment_entry *entry, const char *suffix,
                              const json_t *ids)
{
    AUTO_FREE char *name = xasprintf("%s.%s%s", entry->key, entry->commit, suffix);
    return (uint64_t)json_integer_value(json_object_get(ids, name));
}

void comment_entry_link(struct comment_entry *entry, const json_t *artifact_ids)
{
    entry->graph = find_artifact(entry, GRAPH_SUFFIX, artifact_ids);
    entry->page = find_artifact(entry, PAGE_SUFFIX, artifact_ids);
    entry->difference = find_artifact(entry, DIFFERENCE_SUFFIX, artifact_ids);
    entry->gallery = find_artifact(entry, GALLERY_SUFFIX, artifact_ids);
    entry->history_page = find_artifact(entry, HISTORY_PAGE_SUFFIX, artifact_ids);
    entry->bundle = find_artifact(entry, BUNDLE_SUFFIX, artifact_ids);
}

bool comment_entry_has_news(const struct comment_entry *entry)
{
    array_for_each (part, &entry->parts)
        if (row_has_news(part))
            return true;
    return row_has_news(&entry->row);
}

bool comment_entry_is_past_limit(const struct comment_entry *entry)
{
    array_for_each (part, &entry->parts)
        if (part->past_limit)
            return true;
    return entry->row.past_limit;
}

bool comment_entry_is_newer(const struct comment_entry *entry, const struct comment_entry *other)
{
    return (COMPARE(entry->attempt, other->attempt) ?: COMPARE(entry->bundle, other->bundle)) > 0;
}

bool comment_entry_matches(const struct comment_entry *entry, const char *pattern)
{
    return !fnmatch(pattern, entry->row.name, 0) || !fnmatch(pattern, entry->key, 0);
}
