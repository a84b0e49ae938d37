#include "github/page.h"

#include "github/entry.h"
#include "github/page_layout.h"

/* How much a page holds. Each count is of the most important entries. */
struct extent {
    size_t with_details, with_parts, with_hottest, shown;
    bool has_state;
};

struct fitting {
    const struct page *page;
    ARRAY(json_t *) ranked; /* the entries that can be shown */
    json_t *hidden;         /* the others, by key */
};

static int urgency(const json_t *entry)
{
    if (field_is(entry, "verdict", "slower"))
        return 3;
    return field_count(entry, "status") ? 2 : entry_has_changed(entry);
}

static int by_importance(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    return urgency(b) - urgency(a) ?: strverscmp(field_text(a, "name"), field_text(b, "name"));
}

static bool is_absorbed(json_t *entries, const json_t *entry)
{
    const char *key;
    json_t *other;
    json_object_foreach (entries, key, other)
        if (field(other, "absorbs") && entry_matches(entry, field_text(other, "absorbs")))
            return !field(entry, "absorbs");
    return false;
}

static void drop_details(json_t *row)
{
    if (!json_object_del(row, "details"))
        field_set_flag(row, "abridged", true);
    json_object_del(row, "changes");
    json_object_del(row, "preview");
    if (!entry_has_changed(row)) {
        json_object_del(row, "headline");
        json_object_del(row, "touched");
    }
}

static json_t *abridge(const json_t *entry, size_t rank, const struct extent *extent)
{
    json_t *copy = json_deep_copy(entry);
    if (rank >= extent->with_details) {
        drop_details(copy);
        json_for_each (part, field(copy, "parts"))
            drop_details(part);
    }
    if (rank >= extent->with_parts)
        json_object_del(copy, "parts");
    if (rank >= extent->with_hottest)
        json_object_del(copy, "hottest");
    return copy;
}

static void rank_entries(struct fitting *fitting)
{
    json_t *entries = (json_t *)fitting->page->entries;
    const char *key;
    json_t *entry;
    json_object_foreach (entries, key, entry) {
        if (field(entry, "quiet") || is_absorbed(entries, entry))
            json_object_set_new(fitting->hidden, key, abridge(entry, 0, &(struct extent){0}));
        else
            array_push(&fitting->ranked, entry);
    }
    array_sort(&fitting->ranked, by_importance);
}

static bool fits(const struct fitting *fitting, const struct extent *extent, struct buffer *out)
{
    const struct page *page = fitting->page;
    json_auto_t *entries = json_array();
    json_auto_t *state = json_copy(fitting->hidden);
    struct layout layout = {page->run, entries, extent->shown};
    for (size_t rank = 0; rank < fitting->ranked.count; rank++) {
        json_t *entry = abridge(fitting->ranked.items[rank], rank, extent);
        layout.is_abridged |= field(entry, "abridged") != NULL;
        json_array_append_new(entries, entry);
        json_object_set(state, field_text(entry, "key"), entry);
    }
    out->size = 0;
    page_lay_out(&layout, out);
    if (page->write_state && out->size <= page->limit)
        page->write_state(page->run, extent->has_state ? state : NULL, out);
    return out->size <= page->limit;
}

/* Lowers one of the extent's counts as little as will do. Returns false if even 0 does not. */
static bool shrink(const struct fitting *fitting, struct extent *extent, size_t *count,
                   struct buffer *out)
{
    size_t fitting_count = 0;
    size_t too_many = *count;
    *count = 0;
    if (!fits(fitting, extent, out))
        return false;
    while (fitting_count + 1 < too_many) {
        *count = (fitting_count + too_many) / 2;
        *(fits(fitting, extent, out) ? &fitting_count : &too_many) = *count;
    }
    *count = fitting_count;
    return fits(fitting, extent, out);
}

static void fit(const struct fitting *fitting, struct buffer *out)
{
    size_t all = fitting->ranked.count;
    struct extent extent = {all, all, all, all, .has_state = true};
    if (fits(fitting, &extent, out) || shrink(fitting, &extent, &extent.with_details, out) ||
        shrink(fitting, &extent, &extent.with_parts, out))
        return;
    extent.has_state = false;
    if (!fits(fitting, &extent, out) && !shrink(fitting, &extent, &extent.with_hottest, out))
        shrink(fitting, &extent, &extent.shown, out);
}

void page_write(const struct page *page, struct buffer *out)
{
    json_auto_t *hidden = json_object();
    struct fitting fitting = {page, .hidden = hidden};
    AUTO_BUFFER text = {0};
    rank_entries(&fitting);
    fit(&fitting, &text);
    buffer_append(out, text.data, text.size);
    free(fitting.ranked.items);
}
