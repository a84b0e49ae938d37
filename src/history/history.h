/* The record of a branch: what each commit measured. docs/history.md describes it.
 *
 * Merging is commutative and idempotent, so records may meet in any order, any number of times. A
 * history owns all of its memory. */
#ifndef FLAME_HISTORY_HISTORY_H
#define FLAME_HISTORY_HISTORY_H

#include <math.h>

#include "base/array.h"
#include "base/string_table.h"

enum { MOST_COMMITS = 10000, MOST_VALUES = 2000000, MOST_MERGED_IDS = 256 };

/* Values are kept as whole multiples of this in their natural logarithm, which is 0.024%. */
#define LOG_STEP (1.0 / 4096)
enum { LARGEST_LEVEL = 200 * 4096, LEVEL_OF_ZERO = -LARGEST_LEVEL };

/* The measure that is the sum of the samples, where that is not the run's CPU time. */
#define TOTAL_MEASURE "total"

/* These numbers are stored. */
enum series_kind { SERIES_MEASURE, SERIES_BENCHMARK, SERIES_FUNCTION, SERIES_KIND_COUNT };

/* One quantity, followed through the commits. In another unit it is another series. */
struct history_series {
    enum series_kind kind;
    bool bigger_is_better;
    const char *name, *unit;
};

/* The numbers are in units of LOG_STEP. */
struct history_value {
    uint32_t series;
    int32_t level;
    /* Against the parent on the same runner: the ratio, and half the width of its interval. A
     * margin of 0 says that the two were not paired. */
    int32_t ratio, margin;
};

struct history_commit {
    string_id id;      /* a hash, or the name of a file */
    string_id parent;  /* where the branch stood before, and so what any ratios are against */
    string_id machine; /* the runner's model; 0 where unknown */
    uint64_t order;    /* the first run of this commit */
    /* The run that the values are from: the last paired one, or else the last. */
    uint64_t run, attempt;
    uint64_t time;                      /* seconds since 1970; 0 where unknown */
    ARRAY(struct history_value) values; /* at most one for each series; the measures first */
};

struct history {
    struct string_table texts;
    string_id repository;                 /* its address on the web; may be 0 */
    ARRAY(struct history_series) series;  /* some may have no value */
    ARRAY(struct history_commit) commits; /* oldest first */
    ARRAY(uint64_t) merged_ids;           /* the newest artifacts that went into it, descending */

    struct string_table series_keys; /* private */
};

#define AUTO_HISTORY AUTO(history_deinit) struct history

void history_init(struct history *history);
/* Accepts a zeroed history. */
void history_deinit(struct history *history);

/* Null counts as empty. */
string_id history_string(struct history *history, const char *text);
/* The index of an equal series, which is added if need be. */
uint32_t history_series(struct history *history, struct history_series series);

/* Adds a commit without values after the last. The pointer holds until the next is added. */
struct history_commit *history_append(struct history *history, const char *id);
/* Gives the last commit a value, and returns it; or null if it has one of that series. */
struct history_value *history_set(struct history *history, struct history_series series,
                                  double value);
/* `low` and `high` bound a relative change against the parent. Accepts a null value. */
void history_set_paired(struct history_value *value, double change, double low, double high);

void history_merge(struct history *history, const struct history *other);

void history_note_merged(struct history *history, uint64_t artifact);
bool history_has_merged(const struct history *history, uint64_t artifact);

/* Whether a commit's first run, or the one that its values are from, has this id. */
bool history_has_run(const struct history *history, uint64_t run);
/* Whether each of the newest few commits is known to follow one that the record has. If not, a run
 * may have left a commit that is yet to be merged. */
bool history_has_recent_parents(const struct history *history);

/* The commit's address on the web, or null if it has none. The caller owns it. */
char *history_commit_url(const struct history *history, size_t index);
/* A hash cut short as GitHub shows it, or the file's name. The caller owns it. */
char *history_commit_label(const struct history *history, size_t index);

static inline const char *history_text(const struct history *history, string_id id)
{
    return string_table_text(&history->texts, id);
}

/* Minus infinity for a value of 0. */
static inline double history_logarithm(const struct history_value *value)
{
    return value->level == LEVEL_OF_ZERO ? -INFINITY : value->level * LOG_STEP;
}

static inline double history_amount(const struct history_value *value)
{
    return exp(history_logarithm(value));
}

#endif
