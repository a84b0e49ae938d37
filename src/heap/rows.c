#include "heap/rows.h"

#include <math.h>

#include "track/tasks.h"

/* A few samples must not be stretched over memory that they know nothing of. */
#define LARGEST_SCALE 1.5
/* Amounts that are certain count as samples too, and these are the most that they make. */
#define MOST_SAMPLES 4096.0

static struct heap_estimate sum_estimates(const ledger_list *ledgers, enum heap_metric metric)
{
    struct heap_estimate sum = {0};
    array_for_each (ledger, ledgers) {
        array_for_each (site, &(*ledger)->sites) {
            const struct heap_estimate *part = &(*site)->estimates[metric];
            sum.certain += part->certain;
            sum.by_chance += fmax(part->by_chance, 0);
            sum.variance += fmax(part->variance, 0);
        }
    }
    return sum;
}

void heap_rows_add(struct heap_rows *rows, enum heap_metric metric, const ledger_list *ledgers,
                   struct heap_target target)
{
    const struct heap_estimate sum = sum_estimates(ledgers, metric);
    double amount = (double)target.amount;
    double certain_scale =
        target.includes_certain && sum.certain > amount ? amount / sum.certain : 1;
    double left = target.includes_certain ? fmax(amount - sum.certain, 0) : amount;
    double scale = sum.by_chance > 0 ? fmin(left / sum.by_chance, LARGEST_SCALE) : 0;
    /* Chances differ, so a row's count is that of equal samples that would be as precise. */
    double one_sample = fmax(sum.by_chance > 0 ? sum.variance / sum.by_chance : 0,
                             fmax((sum.certain + sum.by_chance) / MOST_SAMPLES, 1));
    double running = 0;
    uint64_t added = 0;
    array_for_each (ledger, ledgers) {
        array_for_each (each, &(*ledger)->sites) {
            const struct heap_site *site = *each;
            const struct heap_estimate *estimate = &site->estimates[metric];
            running += estimate->certain * certain_scale + fmax(estimate->by_chance, 0) * scale;
            uint64_t total = (uint64_t)llround(running) - added;
            if (!total)
                continue;
            added += total;
            uint32_t count = (uint32_t)fmax(round((double)total / one_sample), 1);
            series_set_frames(site->series, site->frames, site->depth, site->truncated);
            batch_add_sample(rows->batch, site->series, rows->time,
                             (struct sample_value){rows->ids[metric], count, total});
        }
    }
    rows->added[metric] += added;
    rows->added_by_chance[metric] += (uint64_t)llround(sum.by_chance * scale);
}

void heap_rows_complete(struct heap_rows *rows, enum heap_metric metric, uint64_t total)
{
    if (total <= rows->added[metric])
        return;
    static char name[] = "[unsampled]";
    const struct task nobody = {.process = &(struct process){0}, .name = name};
    struct sample_series *series = series_create(&nobody, SERIES_OF_SEVERAL_METRICS);
    batch_add_sample(rows->batch, series, rows->time,
                     (struct sample_value){rows->ids[metric], 1, total - rows->added[metric]});
    array_push(&rows->batch->ended_series, series);
    rows->added[metric] = total;
}
