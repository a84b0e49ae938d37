/* Copies records from one profile into another, each once and only when asked for. Merging,
 * filtering and coarsening are all a copy. A copier borrows both profiles, and `from` must not
 * change meanwhile. */
#ifndef FLAME_PROFILE_COPY_H
#define FLAME_PROFILE_COPY_H

#include "profile/profile.h"

struct copier {
    struct profile *to;
    const struct profile *from;
    size_t longest_string; /* longer ones are cut short; 0 sets no limit */

    /* By id in `from`: the id in `to`, or TABLE_ABSENT. */
    uint32_t *strings, *modules, *symbols, *functions, *frames, *locations;
    uint32_t *stacks, *threads, *labels;
    ARRAY(uint32_t) pending; /* links of a chain that wait for the rest of it */
};

#define AUTO_COPIER AUTO(copier_deinit) struct copier

void copier_init(struct copier *copier, struct profile *to, const struct profile *from);
void copier_deinit(struct copier *copier);

/* Each takes an id of `from` and returns one of `to`. */
string_id copier_string(struct copier *copier, string_id id);
module_id copier_module(struct copier *copier, module_id id);
function_id copier_function(struct copier *copier, function_id id);
location_id copier_location(struct copier *copier, location_id id);
thread_id copier_thread(struct copier *copier, thread_id id);
labels_id copier_labels(struct copier *copier, labels_id id);

/* Gives a location of `to` a symbol of `from`. Returns that location, or one like it if it has lost
 * its address and stands for another symbol already. */
location_id copier_attach_symbol(struct copier *copier, location_id copy, symbol_id id);

/* A row of `from` in the ids of `to`, for profile_add() or profile_add_at(). Its metric id, count
 * and total are left as they are. */
struct row copier_row(struct copier *copier, const struct row *row);

/* Gives a `to` without metrics those of `from`, under the same ids and with sums of zero, and the
 * same default. */
void copier_metrics(struct copier *copier);
/* Gives an empty `to` all that is neither samples nor raw events: the metrics, the time step, the
 * facts and the notes. */
void copier_describe(struct copier *copier);

/* Puts `rebuilt` in the place of `profile`, as its next generation, and leaves it zeroed. The raw
 * events stay with `profile`. */
void profile_replace(struct profile *profile, struct profile *rebuilt);

#endif
