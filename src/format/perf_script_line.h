/* The grammar of the lines that `perf script` prints, whichever fields were asked for. The results
 * point into the line. */
#ifndef FLAME_FORMAT_PERF_SCRIPT_LINE_H
#define FLAME_FORMAT_PERF_SCRIPT_LINE_H

#include "format/span.h"

/* Where the words alone are ambiguous, the widths that perf pads them to decide. Each includes the
 * blank before the field. */
enum { PERIOD_WIDTH = 11, ADDRESS_WIDTH = 17 };

/* comm pid/tid [cpu] misc time: period event: details ip symbol (module)
 * Every field is optional, and `comm` may look like any of them. */
struct sample_header {
    struct span comm, event;
    struct span rest;    /* what follows the last field above `details`, blanks included */
    struct span numbers; /* the time and the period, if it has a time */
    uint32_t pid, tid;
    uint64_t time, period;
    bool has_time, has_period;
    /* It has a time, or an id and an event. Any line of text is a header without those. */
    bool is_certain;
};

struct sample_header perf_script_parse_header(struct span line);

/* For a line that differs from a header's only in its `numbers`: updates the time and period. */
bool perf_script_parse_numbers(struct span numbers, struct sample_header *header);

/* The "ip symbol (module)" in the rest of a header, which is there when no call chain follows;
 * empty if there is none. */
struct span perf_script_find_frame(struct span rest);

/* Whether it holds the columns that follow a call chain, in place of the blank line that would end
 * the sample: `-F +brstack,+uregs,+phys_addr` and their like. */
bool perf_script_is_columns(struct span line);

/* Comments, and what `-F +srccode,+uregs,+insn,+brstackinsn` print after a call chain. */
bool perf_script_is_remark(struct span line);

/* Whether it can only be a frame or a source line. */
static inline bool perf_script_is_chain_line(struct span line)
{
    return span_starts_with(line, "\t") &&
           (line.end[-1] == ')' ||
            !(span_is_empty(span_trim(line)) || perf_script_is_remark(line)));
}

/* address symbol+offset (module) */
struct frame_line {
    uint64_t address;
    struct span symbol, module; /* empty where unknown */
    bool inlined;
};

bool perf_script_parse_frame(struct span line, struct frame_line *frame);

/* What `-F +srcline` prints under a frame: "file.c:12" or, for want of that, "module[address]". */
struct source_line {
    struct span file; /* empty where unknown */
    uint32_t number;
    bool inlined;
};

bool perf_script_parse_source(struct span line, struct source_line *source);

#endif
