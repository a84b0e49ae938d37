#include "github/row.h"

#include "github/stored_comparison.h"

static const char *const edits[] = {
    [EDITED_NOTHING] = "nothing", [EDITED_FUNCTION] = "function", [EDITED_LINE] = "line", NULL};

static const struct member place_members[] = {
    MEMBER(struct source_place, path),
    MEMBER(struct source_place, line),
};
static const struct schema place_schema = SCHEMA(struct source_place, place_members);

static const struct member top_members[] = {
    TEXT_MEMBER(struct top_function, name),
    MEMBER(struct top_function, self),
    MEMBER(struct top_function, total),
    STRUCT_MEMBER(struct top_function, place, place_schema),
};
static const struct schema top_schema = SCHEMA(struct top_function, top_members);

static const struct member hottest_members[] = {
    MEMBER(struct hottest_function, name),
    MEMBER(struct hottest_function, share),
    MEMBER(struct hottest_function, waits),
};
static const struct schema hottest_schema = SCHEMA(struct hottest_function, hottest_members);

static const struct member hot_line_members[] = {
    STRUCT_MEMBER(struct hot_line, place, place_schema),
    MEMBER(struct hot_line, share),
};
static const struct schema hot_line_schema = SCHEMA(struct hot_line, hot_line_members);

static const struct member cause_members[] = {
    STRUCT_MEMBER(struct row_cause, place, place_schema),
    CHOICE_MEMBER(struct row_cause, edit, edits),
};
static const struct schema cause_schema = SCHEMA(struct row_cause, cause_members);

static const struct member rendered_members[] = {
    MEMBER(struct rendered_row, verdict),  MEMBER(struct rendered_row, change),
    MEMBER(struct rendered_row, wall),     MEMBER(struct rendered_row, cpu),
    MEMBER(struct rendered_row, hottest),  MEMBER(struct rendered_row, outcome),
    MEMBER(struct rendered_row, headline), MEMBER(struct rendered_row, touched),
    MEMBER(struct rendered_row, changes),  MEMBER(struct rendered_row, details),
};
static const struct schema rendered_schema = SCHEMA(struct rendered_row, rendered_members);

static const struct member table_row_members[] = {
    TEXT_MEMBER(struct table_row, name),
    MEMBER(struct table_row, figure),
    MEMBER(struct table_row, wall_time),
    MEMBER(struct table_row, cpu_time),
    STRUCT_MEMBER(struct table_row, hottest_function, hottest_schema),
    ARRAY_MEMBER(struct table_row, hot_lines, hot_line_schema),
    ARRAY_MEMBER(struct table_row, top, top_schema),
    MEMBER(struct table_row, hot_path),
    MEMBER(struct table_row, quality),
    ARRAY_MEMBER(struct table_row, advice, text_schema),
    MEMBER(struct table_row, abridged),
    MEMBER(struct table_row, is_compared),
    MEMBER(struct table_row, is_new),
    STRUCT_MEMBER(struct table_row, comparison, comparison_schema),
    ARRAY_MEMBER(struct table_row, causes, cause_schema),
    MEMBER(struct table_row, past_limit),
    FLAT_MEMBER(struct table_row, rendered, rendered_schema),
};
const struct schema table_row_schema = SCHEMA(struct table_row, table_row_members);

enum verdict row_verdict(const struct table_row *row)
{
    for (enum verdict verdict = VERDICT_SAME; row->rendered.verdict && verdict <= VERDICT_LESS;
         verdict++)
        if (!strcmp(row->rendered.verdict, verdict_name(verdict)))
            return verdict;
    return row->comparison.verdict;
}

bool row_was_compared(const struct table_row *row)
{
    return row->is_compared || row->rendered.change;
}

enum verdict row_memory_verdict(const struct table_row *row)
{
    return comparison_memory_verdict(&row->comparison);
}

bool row_has_news(const struct table_row *row)
{
    return verdict_is_change(row_verdict(row)) || verdict_is_change(row_memory_verdict(row)) ||
           row->past_limit;
}

void row_drop_details(struct table_row *row)
{
    row->abridged |= row->quality || row->rendered.details;
    row->top.count = row->advice.count = row->comparison.notes.count = 0;
    row->hot_path = row->quality = row->rendered.details = row->rendered.changes = NULL;
    if (!row_has_news(row)) {
        row->hot_lines.count = row->causes.count = 0;
        row->rendered.headline = row->rendered.touched = NULL;
    }
    row->comparison.benchmarks.count = MIN(row->comparison.benchmarks.count, 1);
    row->comparison.functions.count = MIN(row->comparison.functions.count, row->causes.count);
}
