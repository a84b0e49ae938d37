#include "github/entry.h"

#include <fnmatch.h>

#include "compare/describe.h"
#include "github/names.h"
#include "github/row.h"

enum { MOST_CHANGED_FUNCTIONS = 6 };

static void write_change(const struct comparison *comparison, struct buffer *out)
{
    buffer_append_text(out, verdict_name(comparison->verdict));
    if (!verdict_is_change(comparison->verdict))
        return;
    /* A function's change would read as the test's. */
    if (comparison->whole.verdict == comparison->verdict)
        buffer_printf(out, " %+.0f%%", 100 * comparison->whole.change);
}

void entry_add_comparison(json_t *entry, const struct comparison *comparison)
{
    AUTO_BUFFER change = {0};
    AUTO_BUFFER headline = {0};
    AUTO_BUFFER changes = {0};
    write_change(comparison, &change);
    comparison_headline(comparison, true, &headline);
    comparison_write_markdown(comparison, MOST_CHANGED_FUNCTIONS, &changes);
    field_set_text(entry, "verdict", verdict_name(comparison->verdict));
    row_set_markdown(entry, "change", &change);
    row_set_markdown(entry, "headline", &headline);
    row_set_markdown(entry, "changes", &changes);
}

void entry_link(json_t *entry, const json_t *artifact_ids)
{
    static const struct {
        const char *key, *suffix;
    } links[] = {
        {"graph", GRAPH_SUFFIX},
        {"difference", DIFFERENCE_SUFFIX},
        {"gallery", GALLERY_SUFFIX},
        {"bundle", BUNDLE_SUFFIX},
    };
    for (size_t i = 0; i < LENGTH_OF(links); i++) {
        AUTO_FREE char *name = xasprintf("%s.%s%s", field_text(entry, "key"),
                                         field_text(entry, "commit"), links[i].suffix);
        json_t *id = json_object_get(artifact_ids, name);
        if (id)
            json_object_set(entry, links[i].key, id);
    }
}

bool entry_has_changed(const json_t *entry)
{
    return field_is(entry, "verdict", "slower") || field_is(entry, "verdict", "faster");
}

bool entry_is_newer(const json_t *entry, const json_t *other)
{
    int by_attempt = COMPARE(field_count(entry, "attempt"), field_count(other, "attempt"));
    return (by_attempt ?: COMPARE(field_count(entry, "bundle"), field_count(other, "bundle"))) > 0;
}

bool entry_matches(const json_t *entry, const char *pattern)
{
    return !fnmatch(pattern, field_text(entry, "name"), 0) ||
           !fnmatch(pattern, field_text(entry, "key"), 0);
}
