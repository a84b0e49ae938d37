/* A comparison under `split`: of the whole, and of each part with the same part of the base. The
 * commands and the action both go through this. */
#ifndef FLAME_COMPARE_PARTS_H
#define FLAME_COMPARE_PARTS_H

#include "compare/compare.h"
#include "compare/part_matching.h"

/* Borrows the evidence's profiles and timings, and must not be moved. */
struct split_evidence {
    /* Where the two sides have different parts, this has only the parts of both. */
    struct evidence whole;
    char *note; /* a sentence that names the parts which only one side has, or null */
    struct part_matching matching;
    profile_parts shared[SIDES];
    size_t current_base; /* runs, without the older baselines */
    struct timings untimed;
    const struct timings *of_parts;
};

/* With `keeps_whole`, the whole keeps the parts that only one side has. */
void split_evidence_init(struct split_evidence *split, const struct evidence *evidence,
                         const char *const checkouts[SIDES], bool keeps_whole);
/* Accepts a zeroed one. */
void split_evidence_deinit(struct split_evidence *split);

/* Valid while the visitor runs. */
struct compared_part {
    size_t index;
    bool is_new;
    const struct comparison *comparison; /* null unless both sides have the part */
    struct runs runs[SIDES];             /* what that compared */
};

typedef struct error *part_visitor(void *context, const struct compared_part *part);

/* `names` are parts of head as profile_split() named them, and `whole` is the comparison of
 * `split->whole`. Neither that nor `options` has a split view. */
struct error *parts_compare(struct split_evidence *split, const struct compare_options *options,
                            const struct comparison *whole, const string_list *names,
                            part_visitor *visit, void *context);

/* Such as the shell that started the tests. */
bool part_is_negligible(const struct profile *part, const struct profile *whole);

/* Test runners give a program's whole path, and it is the arguments that tell tests apart. Returns
 * an end of `name`. */
const char *part_short_name(const char *name);

#endif
