#include "format/limits.h"

#include "base/units.h"

static struct error *too_many(const char *things, uint64_t limit)
{
    return error_new("more than the limit of %s %s; profile a shorter run, or divide the file",
                     format_count(limit).text, things);
}

struct error *limits_check_metrics(size_t count)
{
    return count > MOST_METRICS ? too_many("events or sample types", MOST_METRICS) : NULL;
}

struct error *limits_check_stacks(size_t count)
{
    return count > MOST_RECORDS ? too_many("distinct stacks", MOST_RECORDS) : NULL;
}

struct error *limits_check_moments(size_t count)
{
    return count > MOST_MOMENTS ? too_many("samples in time order", MOST_MOMENTS) : NULL;
}

struct error *limits_check(const struct profile *profile, size_t depth)
{
    if (depth > MOST_STACK_DEPTH)
        return error_new("a stack is deeper than the limit of %s frames; shorten it",
                         format_count(MOST_STACK_DEPTH).text);
    TRY(limits_check_metrics(profile->metrics.count));
    TRY(limits_check_stacks(MAX(profile->stacks.count, profile->rows.count)));
    if (profile->frames.count > MOST_RECORDS || profile->locations.count > MOST_RECORDS ||
        profile->labels.count > MOST_RECORDS || profile->strings.count > MOST_RECORDS)
        return too_many("distinct names, addresses or labels", MOST_RECORDS);
    if (profile->strings.arena.bytes > MOST_NAME_BYTES)
        return too_many("bytes of names", MOST_NAME_BYTES);
    return limits_check_moments(profile->timeline.count);
}
