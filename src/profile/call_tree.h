/* A profile as people read it: one weight per stack, and frames merged by their text at a chosen
 * granularity. Folded text, pictures, tables and comparisons all start here. A tree borrows its
 * profile, which must outlive it unchanged. */
#ifndef FLAME_PROFILE_CALL_TREE_H
#define FLAME_PROFILE_CALL_TREE_H

#include "profile/profile.h"
#include "profile/weighing.h"

typedef uint32_t call_id;

enum granularity {
    GRANULARITY_FUNCTIONS,
    GRANULARITY_FILE_FUNCTIONS,
    GRANULARITY_FILES,
    GRANULARITY_LINES,
    GRANULARITY_ADDRESSES,
};

/* The root frame of a stack that has a thread. */
enum thread_root { ROOT_THREAD_NAME, ROOT_WITH_PID, ROOT_WITH_TID, ROOT_NONE };

/* Either way the parts are told apart by their threads' `command`. */
enum split_by { SPLIT_NONE, SPLIT_BY_COMMAND, SPLIT_BY_FILE };

enum { MOST_SKIP_AFTER = 16 };

/* Zeroed options give the default view. */
struct view_options {
    enum granularity granularity;
    enum thread_root thread_root;
    const char *sample_index;    /* a metric's name or number, or "samples" */
    bool mean;                   /* each `self` is divided by its `divisor` */
    bool keep_sums;              /* with `mean`: the caller does the dividing */
    bool waits_at_blocking_call; /* see blocking_call.h; its callees may be left without weight */
    /* For people, not for scripts: what shares a name but is not the same code is told apart. */
    bool display_names;
    bool no_inline;
    bool collapse_recursion;
    bool reverse;                            /* leaves first */
    const char *skip_after[MOST_SKIP_AFTER]; /* functions whose callers are left out */
    enum split_by split;  /* each part of profile_split() gets a root frame, above its threads */
    uint64_t split_limit; /* for those who write the parts one by one */

    /* What folded text adds to the names. */
    bool no_semicolons;          /* ";" becomes ":", and a line break a space */
    bool mark_kernel, mark_jit;  /* with "_[k]" and "_[j]" */
    bool mark_source_lines;      /* "main:file.c:12" */
    bool show_unknown_addresses; /* "[libc.so.6 <7f12>]" */
};

enum call_kind {
    CALL_UNKNOWN, /* the input does not say */
    CALL_PROGRAM,
    CALL_LIBRARY,
    CALL_KERNEL,
    CALL_JIT,
    CALL_MARKER,
    CALL_THREAD,
};

enum call_kind call_kind_of_module(const struct module *module);

/* Call 0 is the root, with no name. A parent's id is smaller than its children's. */
struct call {
    call_id parent;
    string_id name; /* in the tree's `names`: the frame's text, before any escaping */
    /* The key ends here. The next four describe the first frame that had this text here. */
    frame_id frame; /* in the profile, for file and line; 0 where there is no name */
    module_id module;
    enum call_kind kind;
    bool inlined;
    call_id first_child, next_sibling; /* in byte order of their names; 0 ends the list */
    uint64_t self, total;
};

/* The weights that only some trees have. They stand apart, to keep large trees small. */
struct call_extras {
    uint64_t divisor;                   /* for a mean: how many things `self` is the sum over */
    uint64_t waiting;                   /* the part of `total` spent off the CPU */
    uint64_t self_before, total_before; /* in a differential tree */
};

struct call_tree {
    const struct profile *profile;
    struct string_table names;
    TABLE(struct call) calls;
    ARRAY(struct call_extras) extras; /* by call, up to the last that has any */
    call_id *row_calls; /* by row id; TABLE_ABSENT for a row that is not in the view or weighs 0 */

    string_id *overloads; /* see overloads.h; null without `display_names` */

    /* What the weights are. */
    metric_id metric;
    enum default_weight weight;
    enum metric_kind kind;
    const char *weight_name; /* "cycles", "wall time" */
    struct weight_scale scale;
    const char *unit;            /* "samples", "nanoseconds", "cycles" */
    uint32_t decimals;           /* weights are in units of 10^-decimals */
    double nanoseconds_per_unit; /* 0 where the weights are not time */
    bool differential;           /* the profile has a METRIC_BEFORE */
};

#define AUTO_CALL_TREE AUTO(call_tree_deinit) struct call_tree

struct error *call_tree_init(struct call_tree *tree, const struct profile *profile,
                             const struct view_options *options);
/* Accepts a zeroed tree, and one whose initialisation failed. */
void call_tree_deinit(struct call_tree *tree);

/* What a moment of a row in the view weighs, in the tree's unit. */
uint64_t call_tree_moment_weight(const struct call_tree *tree, const struct moment *moment);

/* What the view calls a function of the profile, without file or line. */
const char *call_tree_function_name(const struct call_tree *tree, function_id function);

typedef void call_visitor(void *context, call_id call);
/* Depth first, through every call but the root. */
void call_tree_walk(const struct call_tree *tree, call_visitor *enter, call_visitor *leave,
                    void *context);

/* Zeros for an id that is no call's. */
static inline const struct call_extras *call_tree_extras(const struct call_tree *tree, call_id call)
{
    static const struct call_extras none;
    return call < tree->extras.count ? &tree->extras.items[call] : &none;
}

static inline const char *call_tree_name(const struct call_tree *tree, call_id call)
{
    return string_table_text(&tree->names, tree->calls.items[call].name);
}

#endif
