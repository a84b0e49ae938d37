#include "history/shared_steps.h"

/* What the steps of all series say for one commit. */
struct support {
    size_t ranges; /* that hold it */
    double votes;  /* of the steps that fit best there; a narrow range counts for more */
};

static bool is_stronger(struct support a, struct support b)
{
    return a.ranges != b.ranges ? a.ranges > b.ranges : a.votes > b.votes;
}

static void add_support(const struct change_point *step, struct support *support)
{
    for (size_t commit = step->earliest; commit <= step->latest; commit++)
        support[commit].ranges++;
    support[step->commit].votes += 1.0 / (step->latest - step->earliest + 1);
}

static void move_steps(struct series_trend *series, const struct support *support)
{
    const struct point *points = series->points.items;
    struct change_point *steps = series->fit.steps.items;
    size_t at = 0;
    for (size_t i = 0; i < series->fit.steps.count; i++) {
        struct change_point *step = &steps[i];
        uint32_t first = MAX(step->earliest, i ? steps[i - 1].commit + 1 : 0);
        uint32_t end =
            MIN(step->latest + 1, i + 1 < series->fit.steps.count ? step[1].commit : UINT32_MAX);
        while (at < series->points.count && points[at].commit < first)
            at++;
        for (size_t next = at; next < series->points.count && points[next].commit < end; next++)
            if (is_stronger(support[points[next].commit], support[step->commit]))
                step->commit = points[next].commit;
    }
}

void move_steps_to_shared_commits(struct trend *trend)
{
    AUTO_FREE struct support *support = xcalloc(trend->history->commits.count + 1, sizeof *support);
    array_for_each (series, &trend->series)
        array_for_each (step, &series->fit.steps)
            add_support(step, support);
    array_for_each (series, &trend->series)
        move_steps(series, support);
}
