#include "github/entry.h"

#include <fnmatch.h>

#include "github/names.h"

static const struct member entry_members[] = {
    FLAT_MEMBER(struct entry, row, table_row_schema),
    ARRAY_MEMBER(struct entry, parts, table_row_schema),
    TEXT_MEMBER(struct entry, key),
    TEXT_MEMBER(struct entry, commit),
    MEMBER(struct entry, attempt),
    FLAT_MEMBER(struct entry, ending, outcome_schema),
    MEMBER(struct entry, note),
    MEMBER(struct entry, pairing_choice),
    MEMBER(struct entry, parts_note),
    MEMBER(struct entry, accept_label),
    MEMBER(struct entry, is_accepted),
    MEMBER(struct entry, run),
    MEMBER(struct entry, graph),
    MEMBER(struct entry, difference),
    MEMBER(struct entry, gallery),
    MEMBER(struct entry, bundle),
    MEMBER(struct entry, difference_figure),
    MEMBER(struct entry, preview),
    MEMBER(struct entry, quiet),
    MEMBER(struct entry, absorbs),
};
const struct schema entry_schema = SCHEMA(struct entry, entry_members);

json_t *entries_to_json(const entry_list *entries)
{
    json_t *stored = json_object();
    array_for_each (entry, entries)
        json_object_set_new(stored, entry->key, schema_write(&entry_schema, entry));
    return stored;
}

entry_list entries_from_json(const json_t *stored, struct arena *arena)
{
    entry_list entries = {0};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)stored, key, value) {
        struct entry entry = {0};
        schema_read(&entry_schema, value, arena, &entry);
        if (!strcmp(entry.key, key))
            arena_push(arena, &entries, entry);
    }
    return entries;
}

struct entry *entries_find(const entry_list *entries, const char *key)
{
    array_for_each (entry, entries)
        if (!strcmp(entry->key, key))
            return entry;
    return NULL;
}

static uint64_t find_artifact(const struct entry *entry, const char *suffix, const json_t *ids)
{
    AUTO_FREE char *name = xasprintf("%s.%s%s", entry->key, entry->commit, suffix);
    return (uint64_t)json_integer_value(json_object_get(ids, name));
}

void entry_link(struct entry *entry, const json_t *artifact_ids)
{
    entry->graph = find_artifact(entry, GRAPH_SUFFIX, artifact_ids);
    entry->difference = find_artifact(entry, DIFFERENCE_SUFFIX, artifact_ids);
    entry->gallery = find_artifact(entry, GALLERY_SUFFIX, artifact_ids);
    entry->bundle = find_artifact(entry, BUNDLE_SUFFIX, artifact_ids);
}

bool entry_has_news(const struct entry *entry)
{
    array_for_each (part, &entry->parts)
        if (row_has_news(part))
            return true;
    return row_has_news(&entry->row);
}

bool entry_is_past_limit(const struct entry *entry)
{
    array_for_each (part, &entry->parts)
        if (part->past_limit)
            return true;
    return entry->row.past_limit;
}

bool entry_is_newer(const struct entry *entry, const struct entry *other)
{
    return (COMPARE(entry->attempt, other->attempt) ?: COMPARE(entry->bundle, other->bundle)) > 0;
}

bool entry_matches(const struct entry *entry, const char *pattern)
{
    return !fnmatch(pattern, entry->row.name, 0) || !fnmatch(pattern, entry->key, 0);
}
