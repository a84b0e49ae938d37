#include "heap/ledger.h"

#include "track/tasks.h"

/* Threads with further names count under the first. */
enum { MOST_THREAD_NAMES = 256 };

struct block {
    struct heap_site *site;
    struct heap_estimate bytes;
};

/* With their share of a hash table, and the allocator's own overhead. */
enum { BLOCK_BYTES = 96, SITE_BYTES = sizeof(struct heap_site) + 64, LEDGER_BYTES = 2048 };

static size_t site_bytes(size_t depth)
{
    return SITE_BYTES + depth * sizeof(struct code_address);
}

struct heap_ledger *ledger_create(struct budget *budget, struct batch *batch)
{
    struct heap_ledger *ledger = xmalloc(sizeof *ledger);
    *ledger = (struct heap_ledger){budget, batch};
    budget->used += LEDGER_BYTES;
    return ledger;
}

static void destroy_site(struct heap_ledger *ledger, struct heap_site *site)
{
    ledger->budget->used -= site_bytes(site->depth);
    free(site);
}

void ledger_destroy(struct heap_ledger *ledger)
{
    if (!ledger)
        return;
    ledger->budget->used -=
        LEDGER_BYTES + (ledger->blocks.count + ledger->mappings.count) * BLOCK_BYTES;
    for (size_t i = 0; i < ledger->blocks.capacity; i++)
        free(ledger->blocks.slots[i].value);
    array_for_each (site, &ledger->sites)
        destroy_site(ledger, *site);
    array_for_each (series, &ledger->series)
        array_push(&ledger->batch->ended_series, *series);
    id_map_deinit(&ledger->blocks);
    id_map_deinit(&ledger->sites_by_hash);
    free(ledger->sites.items);
    free(ledger->series.items);
    free(ledger->mappings.items);
    free(ledger);
}

static struct sample_series *find_series(struct heap_ledger *ledger, const struct task *task)
{
    array_for_each (series, &ledger->series)
        if (!strcmp((*series)->name ?: "", task->name ?: ""))
            return *series;
    if (ledger->series.count == MOST_THREAD_NAMES)
        return ledger->series.items[0];
    struct sample_series *series = series_create(task, SERIES_OF_SEVERAL_METRICS);
    series->tid = 0;
    array_push(&ledger->series, series);
    return series;
}

struct heap_site *ledger_site(struct heap_ledger *ledger, const struct unwound_stack *stack)
{
    struct sample_series *series = find_series(ledger, stack->task);
    size_t frame_bytes = stack->depth * sizeof *stack->frames;
    uint64_t hash =
        hash_mix(hash_bytes(stack->frames, frame_bytes), (uintptr_t)series + stack->truncated);
    struct heap_site *site = id_map_get(&ledger->sites_by_hash, hash);
    if (!budget_allows(ledger->budget, BLOCK_BYTES + (site ? 0 : site_bytes(stack->depth))))
        return NULL;
    if (site)
        return site;
    site = xmalloc(sizeof *site + frame_bytes);
    *site = (struct heap_site){series, .peak_number = ledger->peak_number, .hash = hash,
                               .truncated = stack->truncated, .depth = stack->depth};
    memcpy(site->frames, stack->frames, frame_bytes);
    ledger->budget->used += site_bytes(site->depth);
    id_map_put(&ledger->sites_by_hash, hash, site);
    array_push(&ledger->sites, site);
    return site;
}

void ledger_note_peak(struct heap_ledger *ledger, int64_t peak)
{
    ledger->peak_number += peak > ledger->peak;
    ledger->peak = MAX(ledger->peak, peak);
}

static void settle_site(const struct heap_ledger *ledger, struct heap_site *site)
{
    if (site->peak_number != ledger->peak_number)
        site->estimates[HEAP_PEAK_SPACE] = site->estimates[HEAP_INUSE_SPACE];
    site->peak_number = ledger->peak_number;
}

void ledger_settle_peak(struct heap_ledger *ledger)
{
    array_for_each (site, &ledger->sites)
        settle_site(ledger, *site);
}

static struct heap_estimate estimate_of(double amount, double chance)
{
    double weight = amount / chance;
    return chance < 1 ? (struct heap_estimate){0, weight, weight * weight * (1 - chance)}
                      : (struct heap_estimate){amount};
}

static void add_estimate(struct heap_estimate *sum, struct heap_estimate part, double sign)
{
    sum->certain += sign * part.certain;
    sum->by_chance += sign * part.by_chance;
    sum->variance += sign * part.variance;
}

/* `blocks` is how many more of them the site has, or fewer. */
static void change_live(struct heap_ledger *ledger, struct heap_site *site,
                        struct heap_estimate bytes, double sign, int blocks)
{
    settle_site(ledger, site);
    add_estimate(&site->estimates[HEAP_INUSE_SPACE], bytes, sign);
    site->live_blocks += (size_t)blocks;
    ledger->budget->used += (uint64_t)blocks * BLOCK_BYTES;
    if (!site->live_blocks) /* whatever is left is from rounding */
        site->estimates[HEAP_INUSE_SPACE] = (struct heap_estimate){0};
}

static struct heap_estimate count_block(struct heap_ledger *ledger, struct heap_site *site,
                                        uint64_t size, double chance)
{
    struct heap_estimate bytes = estimate_of((double)size, chance);
    add_estimate(&site->estimates[HEAP_ALLOC_SPACE], bytes, 1);
    add_estimate(&site->estimates[HEAP_ALLOC_OBJECTS], estimate_of(1, chance), 1);
    change_live(ledger, site, bytes, 1, 1);
    return bytes;
}

void ledger_allocate(struct heap_ledger *ledger, struct heap_site *site, uint64_t address,
                     uint64_t size, double chance)
{
    ledger_free(ledger, address); /* in case the record of that was lost */
    struct block *block = xmalloc(sizeof *block);
    *block = (struct block){site, count_block(ledger, site, size, chance)};
    id_map_put(&ledger->blocks, address, block);
}

void ledger_free(struct heap_ledger *ledger, uint64_t address)
{
    AUTO_FREE struct block *block = id_map_remove(&ledger->blocks, address);
    if (block)
        change_live(ledger, block->site, block->bytes, -1, -1);
}

void ledger_map(struct heap_ledger *ledger, struct heap_site *site, uint64_t start, uint64_t size)
{
    count_block(ledger, site, size, 1);
    array_push(&ledger->mappings, {start, start + size, site});
}

void ledger_unmap(struct heap_ledger *ledger, uint64_t start, uint64_t size)
{
    uint64_t end = roundup(start + size, (uint64_t)getpagesize());
    for (size_t i = ledger->mappings.count; i-- > 0;) {
        const struct heap_mapping mapping = ledger->mappings.items[i];
        if (mapping.start >= end || mapping.end <= start)
            continue;
        bool keeps_head = mapping.start < start;
        bool keeps_tail = mapping.end > end;
        ledger->mappings.items[i] = ledger->mappings.items[--ledger->mappings.count];
        if (keeps_head)
            array_push(&ledger->mappings, {mapping.start, start, mapping.site});
        if (keeps_tail)
            array_push(&ledger->mappings, {end, mapping.end, mapping.site});
        uint64_t bytes = MIN(mapping.end, end) - MAX(mapping.start, start);
        change_live(ledger, mapping.site, estimate_of((double)bytes, 1), -1,
                    keeps_head + keeps_tail - 1);
        if (bytes == end - start)
            return;
    }
}

void ledger_forget_allocations(struct heap_ledger *ledger)
{
    size_t kept = 0;
    for (size_t i = 0; i < ledger->sites.count; i++) {
        struct heap_site *site = ledger->sites.items[i];
        settle_site(ledger, site);
        site->estimates[HEAP_ALLOC_SPACE] = (struct heap_estimate){0};
        site->estimates[HEAP_ALLOC_OBJECTS] = (struct heap_estimate){0};
        const struct heap_estimate *peak = &site->estimates[HEAP_PEAK_SPACE];
        if (site->live_blocks || peak->certain + peak->by_chance > 0)
            ledger->sites.items[kept++] = site;
        else
            destroy_site(ledger, id_map_remove(&ledger->sites_by_hash, site->hash));
    }
    ledger->sites.count = kept;
}
