/* Under `split`: which part of base is the same as which part of head.
 *
 * Parts are the same if their names are, apart from the folders of the two checkouts. Failing that,
 * they are the same if only the program's folder or the names of temporary files differ. */
#ifndef FLAME_COMPARE_PART_MATCHING_H
#define FLAME_COMPARE_PART_MATCHING_H

#include "base/units.h"
#include "compare/evidence.h"
#include "profile/split.h"

/* Borrows the profiles and the folders. */
struct part_matching {
    /* Older baselines end before the first whose parts are not those of the newest. */
    struct runs runs[SIDES];
    /* The names of the parts that count and that the other side lacks. There are none where the
     * sides have nothing in common, as when the command was renamed. */
    ARRAY(const char *) only_in[SIDES];

    const char *checkouts[SIDES];
    bool has_shared_part;
    struct string_table keys;              /* equal for parts that are the same */
    ARRAY(struct known_part) parts;        /* by key */
    ARRAY(string_id *) thread_keys[SIDES]; /* by run, then by thread */
};

void part_matching_init(struct part_matching *matching, const struct evidence *evidence,
                        const char *const checkouts[SIDES]);
void part_matching_deinit(struct part_matching *matching);

/* Adds a copy of each run, without the parts in `only_in`. Such copies, here and below, lack the
 * facts that measure the whole command. */
void parts_select_shared(const struct part_matching *matching, profile_parts runs[SIDES]);

/* The same, but each part is one function that calls nothing. */
void parts_as_functions(const struct part_matching *matching, profile_parts runs[SIDES]);

struct part_runs {
    profile_parts runs[SIDES]; /* both empty unless both sides have the part */
    bool is_new;
    struct short_text function; /* its name in parts_as_functions() */
};

/* One of the parts of head that profile_split() named. MARKER_OTHER is all that the rest are not.
 */
struct part_runs parts_select(struct part_matching *matching, const char *const *names,
                              size_t count, size_t index);
void part_runs_deinit(struct part_runs *part);

#endif
