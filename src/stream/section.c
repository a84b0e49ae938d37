#include "stream/section.h"

/* clang-format off */
#define COLUMN(type, field, coding, table) \
    {offsetof(struct type, field), sizeof((struct type *)0)->field, coding, table}
#define NUMBER(type, field) COLUMN(type, field, CODING_PLAIN, SECTION_END)
#define SERIES(type, field) COLUMN(type, field, CODING_DELTA, SECTION_END)
#define ID(type, field, table) COLUMN(type, field, CODING_FRESH, SECTION_##table)
#define RISING_ID(type, field, table) COLUMN(type, field, CODING_DELTA, SECTION_##table)

const struct section_layout section_layouts[SECTION_KIND_COUNT] = {
    [SECTION_MODULES] = {sizeof(struct module), {
        ID(module, path, STRINGS),
        ID(module, build_id, STRINGS),
        NUMBER(module, identity),
        NUMBER(module, start),
        NUMBER(module, limit),
        NUMBER(module, file_offset),
        NUMBER(module, kind),
    }},
    [SECTION_MODULE_FLAGS] = {sizeof(struct field_record), {
        RISING_ID(field_record, id, MODULES),
        NUMBER(field_record, value),
    }},
    [SECTION_FUNCTIONS] = {sizeof(struct function), {
        ID(function, name, STRINGS),
        ID(function, linkage_name, STRINGS),
        ID(function, file, STRINGS),
        NUMBER(function, start_line),
    }},
    [SECTION_FRAMES] = {sizeof(struct frame), {
        ID(frame, function, FUNCTIONS),
        NUMBER(frame, line),
        ID(frame, inlined_into, FRAMES),
    }},
    [SECTION_LOCATIONS] = {sizeof(struct location), {
        ID(location, module, MODULES),
        NUMBER(location, address),
        ID(location, stated_frame, FRAMES),
    }},
    [SECTION_NAMES] = {sizeof(struct name_record), {
        RISING_ID(name_record, location, LOCATIONS),
        ID(name_record, frame, FRAMES),
        NUMBER(name_record, looked_up),
    }},
    [SECTION_STACKS] = {sizeof(struct stack), {
        ID(stack, caller, STACKS),
        ID(stack, location, LOCATIONS),
    }},
    [SECTION_THREADS] = {sizeof(struct thread), {
        SERIES(thread, pid),
        SERIES(thread, tid),
        ID(thread, name, STRINGS),
        ID(thread, executable, STRINGS),
        ID(thread, command, STRINGS),
    }},
    [SECTION_LABELS] = {sizeof(struct labels), {
        ID(labels, key, STRINGS),
        ID(labels, text, STRINGS),
        SERIES(labels, number),
        ID(labels, unit, STRINGS),
        ID(labels, next, LABELS),
    }},
    [SECTION_METRICS] = {sizeof(struct metric), {
        ID(metric, name, STRINGS),
        ID(metric, unit, STRINGS),
        NUMBER(metric, role),
        NUMBER(metric, decimals),
        NUMBER(metric, period),
        NUMBER(metric, count_is_known),
    }},
    [SECTION_SETTINGS] = {sizeof(struct settings_record), {
        ID(settings_record, default_metric, METRICS),
        NUMBER(settings_record, default_weight),
        NUMBER(settings_record, time_step),
    }},
    [SECTION_ROWS] = {sizeof(struct row), {
        ID(row, metric, METRICS),
        ID(row, thread, THREADS),
        ID(row, stack, STACKS),
        ID(row, labels, LABELS),
    }},
    [SECTION_WEIGHTS] = {sizeof(struct sample_record), {
        RISING_ID(sample_record, row, ROWS),
        NUMBER(sample_record, count),
        NUMBER(sample_record, excess),
    }},
    [SECTION_MOMENTS] = {sizeof(struct sample_record), {
        ID(sample_record, row, ROWS),
        NUMBER(sample_record, count),
        NUMBER(sample_record, excess),
        SERIES(sample_record, time),
    }},
    [SECTION_NOTES] = {sizeof(string_id), {
        {0, sizeof(string_id), CODING_FRESH, SECTION_STRINGS},
    }},
    [SECTION_SYMBOLS] = {sizeof(struct symbol), {
        ID(symbol, module, MODULES),
        NUMBER(symbol, start),
        NUMBER(symbol, size),
        NUMBER(symbol, code_hash),
    }},
    [SECTION_LOCATION_SYMBOLS] = {sizeof(struct field_record), {
        RISING_ID(field_record, id, LOCATIONS),
        ID(field_record, value, SYMBOLS),
    }},
    [SECTION_COMPILERS] = {sizeof(struct field_record), {
        RISING_ID(field_record, id, MODULES),
        NUMBER(field_record, value),
    }},
    [SECTION_FUNCTION_STARTS] = {sizeof(struct function_start_record), {
        RISING_ID(function_start_record, location, LOCATIONS),
        NUMBER(function_start_record, offset_plus_one),
    }},
};
/* clang-format on */
