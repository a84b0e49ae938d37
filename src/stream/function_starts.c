#include "stream/function_starts.h"

void function_starts_deinit(struct function_starts *starts)
{
    table_deinit(&starts->stated);
    free(starts->without_start.items);
}

static bool is_unnamed_code(const struct profile *profile, const struct location *location)
{
    enum module_kind kind = profile->modules.items[location->module].kind;
    return location->looked_up && !location->frame &&
           (kind == MODULE_PROGRAM || kind == MODULE_LIBRARY);
}

/* Returns whether it is new. */
static bool add_start(struct function_starts *starts, const struct location *location)
{
    const struct function_start start = {location->module, location_function_start(location)};
    size_t known = starts->stated.count;
    return table_intern(&starts->stated, &start, sizeof start) == known;
}

bool function_starts_needs_record(struct function_starts *starts, const struct profile *profile,
                                  location_id id)
{
    const struct location *location = &profile->locations.items[id];
    return is_unnamed_code(profile, location) &&
           (!location->offset_plus_one || add_start(starts, location));
}

void function_starts_read(struct function_starts *starts, const struct profile *profile,
                          const struct function_start_record *record)
{
    struct location location = profile->locations.items[record->location];
    location.offset_plus_one = record->offset_plus_one;
    if (location.offset_plus_one)
        add_start(starts, &location);
    else
        array_push(&starts->without_start, record->location);
}

static int compare_starts(const void *left, const void *right)
{
    const struct function_start *a = left;
    const struct function_start *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->address, b->address);
}

static uint32_t find_offset_plus_one(const struct function_starts *starts,
                                     const struct location *location)
{
    const struct function_start wanted = {location->module, location->address};
    size_t low = 0;
    for (size_t high = starts->stated.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_starts(&starts->stated.items[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || starts->stated.items[low - 1].module != location->module)
        return 0;
    uint64_t offset = location->address - starts->stated.items[low - 1].address;
    return offset < UINT32_MAX ? (uint32_t)offset + 1 : 0;
}

void function_starts_apply(struct function_starts *starts, struct profile *profile)
{
    array_sort(&starts->stated, compare_starts);
    array_for_each (location, &profile->locations)
        if (is_unnamed_code(profile, location))
            location->offset_plus_one = find_offset_plus_one(starts, location);
    array_for_each (id, &starts->without_start)
        profile->locations.items[*id].offset_plus_one = 0;
}
