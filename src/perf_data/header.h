/* What a `perf.data` file says about its records: the events, and facts about the machine. File
 * mode has it in sections and pipe mode in records, with the same contents. A zeroed header is
 * empty. */
#ifndef FLAME_PERF_DATA_HEADER_H
#define FLAME_PERF_DATA_HEADER_H

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/id_map.h"
#include "profile/profile.h"

enum { PERF_EVENT_TYPE_SIZE = 72, PERF_BUILD_ID_SIZE = 20 };

struct perf_file_event {
    struct perf_event_attr attributes;
    char *name;       /* null where the file has none */
    metric_id metric; /* TABLE_ABSENT until the profile has one */
};

struct perf_build_id {
    uint8_t bytes[PERF_BUILD_ID_SIZE];
    uint8_t size;
};

struct perf_header {
    ARRAY(struct perf_file_event *) events;
    struct id_map events_by_id;
    struct string_table paths;                /* of the files that have a build ID */
    ARRAY(struct perf_build_id) build_ids;    /* by the path's id */
    char *release, *architecture, *cpu_model; /* null where unknown */
    bool is_directory, has_hardware_trace;
};

void perf_header_deinit(struct perf_header *header);

struct error *perf_header_add_event(struct perf_header *header, struct cursor attributes,
                                    struct cursor ids);
void perf_header_name_event(struct perf_header *header, uint64_t id, struct cursor name);
/* How perf named events before 3.2. */
void perf_header_add_event_type(struct perf_header *header, struct cursor type);
/* A build ID record, from its perf_event_header on. */
void perf_header_add_build_id(struct perf_header *header, struct cursor record);

bool perf_header_wants_feature(uint64_t feature);
/* What a damaged feature would have said stays unknown. */
void perf_header_add_feature(struct perf_header *header, uint64_t feature, struct cursor contents);

/* The event that wrote a kernel record; null if there is none. */
struct perf_file_event *perf_header_event_of(const struct perf_header *header,
                                             const struct perf_event_header *record);
/* Null where the file has none for this path. */
const struct perf_build_id *perf_header_build_id(struct perf_header *header, const char *path);

#endif
