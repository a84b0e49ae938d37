/* Messages for the person at the terminal, one line each on stderr, starting with "flame: ".
 * Control characters are replaced, so a name from a profile cannot start a line of its own or move
 * the cursor. */
#ifndef FLAME_BASE_LOG_H
#define FLAME_BASE_LOG_H

#include <stdint.h>

#include "base/error.h"

/* Leaves only errors. */
void log_set_quiet(bool quiet);
bool log_is_quiet(void);

void log_note(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
/* Prints the error and destroys it. Returns whether there was one. */
bool log_error(struct error *error);

/* Call as often as is convenient. On a terminal, once the work has taken a second, it keeps a
 * status line up to date; `total` is 0 where it is unknown. */
void log_progress(const char *activity, uint64_t done_bytes, uint64_t total_bytes);
void log_progress_end(void);

#endif
