/* What the chunks of a `.flame` file hold. The encoder and the reader both work from these
 * layouts, and docs/file-format.md describes them. Files are promised for ever: add kinds and
 * columns at the end, and change nothing. */
#ifndef FLAME_STREAM_SECTION_H
#define FLAME_STREAM_SECTION_H

#include "profile/profile.h"
#include "stream/column.h"

enum section_kind {
    SECTION_END,
    SECTION_STRINGS,
    SECTION_MODULES,
    SECTION_MODULE_FLAGS,
    SECTION_FUNCTIONS,
    SECTION_FRAMES,
    SECTION_LOCATIONS,
    SECTION_NAMES,
    SECTION_STACKS,
    SECTION_THREADS,
    SECTION_LABELS,
    SECTION_METRICS,
    SECTION_SETTINGS,
    SECTION_ROWS,
    SECTION_WEIGHTS,
    SECTION_MOMENTS,
    SECTION_NOTES,
    SECTION_FACTS,
    SECTION_RAW_EVENTS,
    SECTION_SYMBOLS,
    SECTION_LOCATION_SYMBOLS,
    SECTION_COMPILERS,
    SECTION_FUNCTION_STARTS,
    SECTION_KIND_COUNT
};

/* The records that have no type in the profile. */

/* A new value for a module's flags or compiler, or for a location's symbol. */
struct field_record {
    uint32_t id, value;
};

struct name_record {
    location_id location;
    frame_id frame;
    bool looked_up;
};

struct function_start_record {
    location_id location;
    uint32_t offset_plus_one;
};

struct settings_record {
    metric_id default_metric;
    uint32_t default_weight;
    uint64_t time_step;
};

/* A weight, or with its time a moment. */
struct sample_record {
    uint64_t count;
    uint64_t excess; /* total - count * period, in zigzag form: nearly always 0 */
    uint64_t time;
    row_id row;
};

enum { MOST_COLUMNS = 8 };

struct column_layout {
    size_t offset, width; /* of the field in its record; a width of 0 ends the list */
    enum coding coding;
    enum section_kind table; /* whose ids the field holds; SECTION_END for plain numbers */
};

struct section_layout {
    size_t record_size; /* 0 for a section that is not made of columns */
    struct column_layout columns[MOST_COLUMNS + 1];
};

extern const struct section_layout section_layouts[SECTION_KIND_COUNT];

/* Whether the table has a record 0, for "none", that files leave out. */
static inline bool section_has_none(enum section_kind table)
{
    return table != SECTION_METRICS && table != SECTION_ROWS;
}

#endif
