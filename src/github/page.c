#include "github/page.h"

#include "github/page_layout.h"

/* How much a page holds. Each count is of the most important entries. */
struct extent {
    size_t with_details, with_parts, with_all_cells, shown;
    bool has_state;
};

struct fitting {
    const struct page *page;
    comment_entry_list ranked; /* the entries that can be shown */
    comment_entry_list hidden; /* the others */
};

static int urgency(const struct comment_entry *entry)
{
    if (comment_entry_fails_gate(entry))
        return 4;
    if (row_verdict(&entry->row) == VERDICT_MORE)
        return 3;
    return entry->ending.status.value ? 2 : comment_entry_has_news(entry);
}

static int by_importance(const void *left, const void *right)
{
    const struct comment_entry *a = left;
    const struct comment_entry *b = right;
    return urgency(b) - urgency(a) ?: strverscmp(a->row.name, b->row.name);
}

static bool is_absorbed(const comment_entry_list *entries, const struct comment_entry *entry)
{
    array_for_each (other, entries)
        if (other->absorbs && comment_entry_matches(entry, other->absorbs))
            return !entry->absorbs;
    return false;
}

/* A part that is past its limit stays, since it is why the job failed. */
static struct comment_entry abridge(const struct comment_entry *entry, size_t rank,
                                    const struct extent *extent, struct arena *arena)
{
    struct comment_entry copy = *entry;
    copy.parts.count = copy.parts.capacity = 0;
    array_for_each (part, &entry->parts)
        if (rank < extent->with_parts || part->past_limit)
            arena_push(arena, &copy.parts, *part);
    if (rank >= extent->with_details) {
        copy.preview = NULL;
        row_drop_details(&copy.row);
        array_for_each (part, &copy.parts)
            row_drop_details(part);
    }
    return copy;
}

static bool fits(const struct fitting *fitting, const struct extent *extent, struct buffer *out)
{
    const struct page *page = fitting->page;
    AUTO(arena_deinit) struct arena arena = {0};
    struct layout layout = {page->run, .shown = extent->shown, extent->with_all_cells};
    for (size_t rank = 0; rank < fitting->ranked.count; rank++) {
        arena_push(&arena, &layout.entries,
                   abridge(&fitting->ranked.items[rank], rank, extent, &arena));
        layout.is_abridged |= layout.entries.items[rank].row.abridged;
    }
    out->size = 0;
    page_lay_out(&layout, out);
    if (!page->write_state || out->size > page->limit)
        return out->size <= page->limit;
    comment_entry_list state = layout.entries;
    array_for_each (entry, &fitting->hidden)
        arena_push(&arena, &state, abridge(entry, 0, &(struct extent){0}, &arena));
    page->write_state(page->run, extent->has_state ? &state : NULL, out);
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
    if (!fits(fitting, &extent, out) && !shrink(fitting, &extent, &extent.with_all_cells, out))
        shrink(fitting, &extent, &extent.shown, out);
}

void page_write(const struct page *page, struct buffer *out)
{
    AUTO(arena_deinit) struct arena arena = {0};
    struct fitting fitting = {page};
    array_for_each (entry, page->entries) {
        bool is_hidden = entry->quiet || is_absorbed(page->entries, entry);
        comment_entry_list *list = is_hidden ? &fitting.hidden : &fitting.ranked;
        arena_push(&arena, list, *entry);
    }
    array_sort(&fitting.ranked, by_importance);
    AUTO_BUFFER text = {0};
    fit(&fitting, &text);
    buffer_append(out, text.data, text.size);
}
