/* Every run of both sides on one call tree, with matched names and in one unit. */
#ifndef FLAME_COMPARE_PATHS_H
#define FLAME_COMPARE_PATHS_H

#include "compare/run_trees.h"

typedef uint32_t path_id;
typedef double side_weights[SIDES];

/* How near code is to the user. Theirs is the nearest that the profiles have. */
enum origin { ORIGIN_KERNEL, ORIGIN_LIBRARY, ORIGIN_PROGRAM, ORIGIN_CHECKOUT };

/* Path 0 is the root. A parent's id is smaller than its children's. */
struct path {
    path_id parent;
    string_id name;
    /* The key ends here. */
    enum origin origin;
    uint32_t depth;
    bool inlined;
    bool gets_pages;    /* within the kernel's page allocator */
    bool awaits_others; /* for a child or for a CPU, which only mirrors another task's time */
    bool outermost;     /* no caller has the same name */

    /* Set by paths_assign_owners(). */
    string_id owner;     /* the nearest function of the user's that both sides have */
    string_id unmatched; /* the first below that which only one side has, or 0 */
    string_id
        external_call; /* the library call or system call below those, in `external_calls`; or 0 */
};

struct path_weight {
    path_id path;
    double weight;
};

struct path_run {
    enum side side;
    bool is_older; /* it is not part of its side's mean */
    double total;
    double sample_weight; /* what one sample weighs */
    ARRAY(struct path_weight) weights;
};

struct paths {
    struct string_table names, external_calls;
    TABLE(struct path) tree;
    side_weights *self;          /* by path: the mean of each side's runs */
    side_weights total;          /* their sum */
    side_weights sample_weights; /* what one sample adds to that mean */
    ARRAY(struct path_run) runs; /* those of base first */
    size_t run_counts[SIDES];    /* less the older ones */
    bool *is_own;                /* by name; set by paths_assign_owners() */

    const char *unit; /* borrowed from a profile, or static */
    enum metric_kind kind;
    bool has_waiting; /* the weights include time off the CPU */
    bool is_cpu_time; /* the inputs say so */
};

static inline double sum_of_sides(const side_weights weights)
{
    return weights[BASE] + weights[HEAD];
}

static inline const char *paths_name(const struct paths *paths, string_id name)
{
    return string_table_text(&paths->names, name);
}

/* `paths` is zeroed beforehand, and needs paths_deinit() even after a failure. */
struct error *paths_init(struct paths *paths, const struct evidence *evidence,
                         const struct compare_options *options);
void paths_deinit(struct paths *paths);

/* How many samples these weights stand for, on the side that has fewer. */
double paths_count_samples(const struct paths *paths, const side_weights weights);

#endif
