/* The sample types of `flame record --memory`, under pprof's names where it has them. A row's total
 * is an estimate, and its count is the number of samples behind it. Where blocks had different
 * chances, that is the number of equal samples that would be as precise, so one large block counts
 * as many. */
#ifndef FLAME_PROFILE_MEMORY_METRICS_H
#define FLAME_PROFILE_MEMORY_METRICS_H

#include "base/text.h"

#define METRIC_NAME_ALLOC_SPACE "alloc_space"       /* bytes asked for */
#define METRIC_NAME_ALLOC_OBJECTS "alloc_objects"   /* calls; the unit is "count" */
#define METRIC_NAME_INUSE_SPACE "inuse_space"       /* bytes left at exit */
#define METRIC_NAME_PEAK_SPACE "peak_space"         /* bytes live when the heap was largest */
#define METRIC_NAME_RESIDENT_SPACE "resident_space" /* bytes that page faults made resident */
#define MEMORY_METRIC_NAMES                                                               \
    TEXTS(METRIC_NAME_RESIDENT_SPACE, METRIC_NAME_ALLOC_SPACE, METRIC_NAME_ALLOC_OBJECTS, \
          METRIC_NAME_INUSE_SPACE, METRIC_NAME_PEAK_SPACE)

/* The leaf of a CPU sample that fell in our own library. */
#define FRAME_OF_HEAP_RECORDING "[flame --memory]"

#endif
