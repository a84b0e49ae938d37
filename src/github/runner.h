/* Talking to the Actions runner: annotations, and the files that a step appends to. Text stays
 * text: nothing passed here can become a workflow command or a second output. */
#ifndef FLAME_GITHUB_RUNNER_H
#define FLAME_GITHUB_RUNNER_H

#include "base/buffer.h"

/* The variable's value, or "". */
const char *runner_variable(const char *name);
/* The same as a number, or 0. */
uint64_t runner_count(const char *name);

void runner_notice(const char *format, ...) PRINTF_LIKE(1);
void runner_warning(const char *format, ...) PRINTF_LIKE(1);
/* Each shows the error, destroys it, and returns whether there was one. */
bool runner_warn_of(struct error *error);
bool runner_error(struct error *error);

/* Prints lines that may hold names from a profile. */
void runner_print(const char *lines);

struct error *runner_set_output(const char *name, const char *value);
struct error *runner_add_path(const char *folder);
struct error *runner_add_summary(const struct buffer *markdown);

#endif
