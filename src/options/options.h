/* Command-line options as tables, which drive parsing, `--help`, the man page and completion.
 *
 * Long names ignore letter case and may be shortened while they stay unique. A value follows after
 * `=` or as the next argument. Parsed text points into argv. */
#ifndef FLAME_OPTIONS_OPTIONS_H
#define FLAME_OPTIONS_OPTIONS_H

#include <stdint.h>

#include "base/array.h"
#include "base/buffer.h"

struct option_spec;
/* Stores `value` (null for a flag) in `field`, or returns a usage error. */
typedef struct error *option_parser(const struct option_spec *spec, const char *value, void *field);

struct option_spec {
    const char *names;      /* "frequency|F": the documented name, then aliases */
    const char *value_name; /* null for a flag; for option_choice, the choices: "auto|perf" */
    option_parser *parse;
    size_t offset; /* of the field, within the group's settings */
    const char *help;
    uint64_t least, most; /* for numbers, sizes and durations; `most` 0 sets no limit */
};

/* Options that fill one struct, `offset` bytes into a command's settings. `specs` ends with a
 * zeroed entry, and so does a list of groups. */
struct option_group {
    const char *title;
    const struct option_spec *specs;
    size_t offset;
    const char *refused; /* "pid|tid": those of a shared table that do not apply; may be null */
    const char *refusal; /* why, and what to do instead */
};

option_parser option_true;     /* bool */
option_parser option_constant; /* an enum, set to `least` */
option_parser option_text;     /* const char * */
option_parser option_append;   /* string_list */
option_parser option_choice;   /* an enum, in the order of the choices */
option_parser option_count;    /* uint64_t */
option_parser option_bytes;    /* uint64_t */
option_parser option_duration; /* uint64_t nanoseconds */
option_parser option_real;     /* double, not negative */

/* Parses argv[0..argc) into `settings` and collects the other arguments in `operands`. With
 * `stop_at_operand`, everything from the first operand on is one, as a command line to run must
 * be. `*wants_help` is set by -h or --help. */
struct error *options_parse(const struct option_group *groups, int argc, char **argv,
                            bool stop_at_operand, void *settings, string_list *operands,
                            bool *wants_help);

/* Frees the lists of option_append. */
void options_release(const struct option_group *groups, void *settings);

/* Sets one option by its name, as if it had been typed. */
struct error *options_set(const struct option_group *groups, const char *name, const char *value,
                          void *settings);

void options_describe(const struct option_group *groups, struct buffer *out);

#endif
