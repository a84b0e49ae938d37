/* Finds the source files that a profile names in the git work tree around the current folder. */
#ifndef FLAME_SOURCE_WORK_TREE_H
#define FLAME_SOURCE_WORK_TREE_H

#include "profile/profile.h"

struct work_tree {
    char *root;                /* null without git, or outside a work tree */
    struct string_table paths; /* from the root; those that git tracks come first */
    size_t tracked;            /* how many they are */
};

void work_tree_init(struct work_tree *tree);
void work_tree_deinit(struct work_tree *tree);

/* The path from the root of a file as a profile names it, or null unless git tracks it. The caller
 * owns it. */
char *work_tree_find(struct work_tree *tree, const char *file);

#endif
