/* A user's regular expression, matched within limits of time and memory. The syntax is POSIX
 * extended with GNU's extensions, on bytes; a leading "(?i)" ignores letter case. */
#ifndef FLAME_PROFILE_PATTERN_H
#define FLAME_PROFILE_PATTERN_H

#include "base/error.h"

struct pattern;

/* `text` must outlive the pattern, which needs pattern_destroy() even after a failure. Its time
 * starts now: a second of this thread's CPU time, and a little more for each byte that it reads. */
struct error *pattern_create(const char *text, struct pattern **created);
void pattern_destroy(struct pattern *pattern);

/* Whether it matches anywhere in `name`. Once a limit is passed, it matches nothing. */
bool pattern_matches(struct pattern *pattern, const char *name);

/* A usage error if a limit was passed, so that the answers cannot be trusted. */
struct error *pattern_failure(const struct pattern *pattern);

#endif
