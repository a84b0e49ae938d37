/* Where the functions without a name start. A file states each start once, with the first of its
 * locations. The other locations belong to the nearest start before them, unless a record says that
 * they have none. That keeps the profile of a stripped compiler small. */
#ifndef FLAME_STREAM_FUNCTION_STARTS_H
#define FLAME_STREAM_FUNCTION_STARTS_H

#include "stream/section.h"

struct function_start {
    uint64_t module, address;
};

/* Those that a file has stated. A zeroed one is empty. */
struct function_starts {
    TABLE(struct function_start) stated;
    ARRAY(location_id) without_start; /* only while reading */
};

void function_starts_deinit(struct function_starts *starts);

/* For a location that has just been looked up: whether the file needs a record of it. */
bool function_starts_needs_record(struct function_starts *starts, const struct profile *profile,
                                  location_id id);

void function_starts_read(struct function_starts *starts, const struct profile *profile,
                          const struct function_start_record *record);
/* After the last record: gives the locations their offsets. Only deinit may follow. */
void function_starts_apply(struct function_starts *starts, struct profile *profile);

#endif
