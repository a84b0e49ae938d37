/* Turns a growing profile into chunks. It remembers what the file holds, and each call encodes the
 * rest. A zeroed encoder stands at the start of a file; it serves one generation of one profile. */
#ifndef FLAME_STREAM_ENCODER_H
#define FLAME_STREAM_ENCODER_H

#include "stream/chunk.h"
#include "stream/function_starts.h"
#include "stream/section.h"

typedef ARRAY(uint32_t) field_values; /* by id */

struct encoder {
    struct chunk_writer chunks;
    size_t written[SECTION_KIND_COUNT]; /* records of each table; bytes of raw events */

    /* The file's copy of what can change in a profile. */
    field_values module_flags, compilers, location_symbols;
    ARRAY(struct name_record) names;
    struct function_starts function_starts;
    struct buffer metrics_and_settings;
    struct fact facts[FACT_COUNT];
};

void encoder_deinit(struct encoder *encoder);

/* `is_last` marks the file as whole, and nothing may follow. */
void encoder_append(struct encoder *encoder, const struct profile *profile, bool is_last,
                    struct buffer *out);

#endif
