/* Reporting a comparison, which `flame diff` shares with `flame compare`. */
#ifndef FLAME_CLI_DIFF_H
#define FLAME_CLI_DIFF_H

#include "compare/differential.h"
#include "compare/gate.h"
#include "files/input.h"
#include "options/options.h"
#include "render/render.h"

struct diff_report_options {
    string_list outputs;
    bool as_json, as_markdown;
    enum workload workload;
    struct gate gate;
    struct differential_options folded;
    struct input_options input;
    struct render_options picture;
};

/* They fill all but the last two fields of a `struct diff_report_options`. */
extern const struct option_spec diff_report_specs[];

/* Refuses options that contradict each other, and outputs that cannot be written. */
struct error *diff_report_check(const struct diff_report_options *options);

/* With no checkouts. */
struct compare_options diff_report_compare_options(const struct diff_report_options *options);

/* Whether the name is that of a format which shows both sides. */
bool diff_report_can_write(const char *path);

/* Writes one output. */
struct error *diff_report_write(const char *path, const struct runs runs[SIDES],
                                const struct comparison *comparison,
                                const struct diff_report_options *options);

/* Compares, writes the outputs and prints the result, with `note` unless that is null. Then it
 * fails if the gate does. */
struct error *diff_report(const struct evidence *evidence, const struct compare_options *comparing,
                          const char *note, const struct diff_report_options *options);

#endif
