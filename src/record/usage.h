/* What a command and its descendants used of the machine. Times are nanoseconds, and
 *
 *   elapsed = running + cpu_wait + blocked
 *
 * where `running` is how long the CPU time takes when no other program competes for the CPUs. */
#ifndef FLAME_RECORD_USAGE_H
#define FLAME_RECORD_USAGE_H

#include <stdbool.h>
#include <stdint.h>

struct usage {
    uint64_t cpu, elapsed;
    uint64_t peak_memory; /* resident bytes of the largest process; 0 where unknown */
    bool knows_waiting;   /* else the next two are 0 */
    uint64_t cpu_wait;    /* lost because other programs had the CPUs */
    uint64_t blocked;     /* no thread wanted a CPU */
};

#endif
