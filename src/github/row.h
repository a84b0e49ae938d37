/* What the comment and the summary say about one profile, as figures and plain text. A row's text
 * and arrays live in an arena, so it can be copied freely. Shares are parts of 1. */
#ifndef FLAME_GITHUB_ROW_H
#define FLAME_GITHUB_ROW_H

#include "compare/compare.h"
#include "github/schema.h"

struct source_place {
    const char *path; /* in the repository; null for code that is not there */
    uint32_t line;    /* 0 where unknown */
};

struct top_function {
    const char *name;
    double self, total;
    struct source_place place;
};

struct hottest_function {
    const char *name; /* null where there is none */
    double share;
    bool waits; /* the share is spent waiting, in what it calls */
};

struct hot_line {
    struct source_place place;
    double share;
};

/* What the pull request changed of a place. */
enum edit { EDITED_NOTHING, EDITED_FUNCTION, EDITED_LINE };

struct row_cause {
    struct source_place place;
    enum edit edit;
};

/* Release 1.0 stored rows as Markdown, and a comment or a bundle may still hold them. Each piece is
 * shown as it is. All are null in a row that is made now. */
struct rendered_row {
    const char *verdict;
    const char *change, *wall, *cpu, *hottest, *outcome; /* cells */
    const char *headline, *touched;                      /* lines */
    const char *changes, *details;                       /* blocks */
};

struct table_row {
    const char *name;
    uint64_t figure; /* where its graph is in the gallery, or 0 */
    struct fact wall_time, cpu_time;
    struct hottest_function hottest_function;
    ARRAY(struct hot_line) hot_lines; /* that the pull request changed */

    /* The details. */
    ARRAY(struct top_function) top;
    const char *hot_path; /* hot_path_write() */
    const char *quality;  /* quality_describe(); null once the details are dropped */
    ARRAY(const char *) advice;
    bool abridged; /* they were dropped, for want of room */

    bool is_compared;
    bool is_new;                    /* a part that the base does not have */
    struct comparison comparison;   /* comparison_excerpt(); not for comparison_deinit() */
    ARRAY(struct row_cause) causes; /* of its first functions */
    const char *past_limit;         /* gate_describe_failure(), or null */

    struct rendered_row rendered;
};

extern const struct schema table_row_schema;

/* VERDICT_INCONCLUSIVE too for a row that was not compared. */
enum verdict row_verdict(const struct table_row *row);
bool row_was_compared(const struct table_row *row);
/* Whether it is slower or faster, takes more or less memory, or is past a limit. */
bool row_has_news(const struct table_row *row);
/* VERDICT_MORE or VERDICT_LESS where a measure of memory changed by enough to be told. */
enum verdict row_memory_verdict(const struct table_row *row);

/* Leaves the cells, and what leads the page. */
void row_drop_details(struct table_row *row);

#endif
