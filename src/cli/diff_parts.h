/* The parts of `flame diff` and `flame compare` under `--split`. */
#ifndef FLAME_CLI_DIFF_PARTS_H
#define FLAME_CLI_DIFF_PARTS_H

#include "cli/diff.h"
#include "compare/parts.h"

/* For `--split file`: each file is a part. Files of the two sides are the same part if they have
 * one name, in whichever folder, or else if they have one place in their lists. A name that comes
 * again begins another run. A side's only file keeps the parts that it has. No list is empty. */
struct error *diff_parts_load_files(const struct input_options *options,
                                    const string_list *const paths[SIDES],
                                    profile_parts *const runs[SIDES]);

/* What is said of the parts, in the form that the options ask for. */
struct parts_report {
    struct buffer text;
    json_t *json;          /* an array; null unless JSON was asked for */
    struct buffer failure; /* of the gate */
};

/* `report` is zeroed beforehand. Also writes each part's own outputs. */
struct error *diff_parts_report(struct split_evidence *split,
                                const struct compare_options *comparing,
                                const struct comparison *whole,
                                const struct diff_report_options *options,
                                struct parts_report *report);
void parts_report_deinit(struct parts_report *report);

#endif
