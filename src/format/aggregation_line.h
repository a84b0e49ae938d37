/* The grammar of the lines that bpftrace, bcc and DTrace print for stacks. The results point into
 * the line.
 *
 *   @name[               |     work                  |     app`work+0x1
 *       work+12          |     main                  |     app`main+0x20
 *       main+40          |     -          app (70)   |        30
 *   , app]: 30           |         30                |
 */
#ifndef FLAME_FORMAT_AGGREGATION_LINE_H
#define FLAME_FORMAT_AGGREGATION_LINE_H

#include "format/span.h"

struct aggregation_frame {
    struct span name, module; /* empty where unknown */
    uint64_t address;         /* of a frame without a name; else 0 */
};

struct aggregation_frame aggregation_parse_frame(struct span line);

/* Whether a stack with this outermost frame is the kernel's. */
bool aggregation_is_kernel_root(struct span line);

/* Takes bpftrace's "@name[" off the start, and returns "@name"; empty if it is not there. */
struct span aggregation_take_map(struct span *text);
/* Takes bpftrace's "]: value" off the end. False if it is not there. */
bool aggregation_take_value(struct span *text, struct span *value);

/* bcc's "-   name (70)" and "name [70]". */
bool aggregation_parse_task(struct span line, struct span *name, uint32_t *pid);

/* What DTrace prints when a probe fires: "  0  64091   :tick-60s". */
bool aggregation_is_probe(struct span line);

#endif
