/* Several patterns, of which any may match, tried once on each of a profile's strings. */
#ifndef FLAME_PROFILE_PATTERN_LIST_H
#define FLAME_PROFILE_PATTERN_LIST_H

#include "profile/profile.h"

enum { MOST_PATTERNS = 16 };

/* A bit for each pattern of a list. */
typedef uint16_t pattern_set;

struct pattern_list {
    const struct profile *profile;
    struct pattern *items[MOST_PATTERNS];
    size_t count;
    struct cached_match *cache; /* by string id */
};

/* `texts` has MOST_PATTERNS entries, or ends at a null. `list` is zeroed beforehand, and needs
 * pattern_list_deinit() even after a failure. Only the strings that the profile has now can be
 * asked about. */
struct error *pattern_list_init(struct pattern_list *list, const char *const *texts,
                                const struct profile *profile);
void pattern_list_deinit(struct pattern_list *list);

/* Each returns the patterns that match. None matches the empty string. */
pattern_set pattern_list_match(struct pattern_list *list, string_id string);
/* For code without a name, which filters know as "[libc.so.6]". */
pattern_set pattern_list_match_unnamed(struct pattern_list *list, const struct module *module);

/* See pattern_failure(). */
struct error *pattern_list_failure(const struct pattern_list *list);

#endif
