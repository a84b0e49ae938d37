#include "source/work_tree.h"

#include "base/git.h"
#include "base/text.h"

void work_tree_init(struct work_tree *tree)
{
    *tree = (struct work_tree){git_line(".", GIT_WORDS("rev-parse", "--show-toplevel"))};
    string_table_init(&tree->paths);
    if (!tree->root)
        return;
    AUTO_BUFFER listing = {0};
    error_destroy(git_run(
        &(struct git_call){tree->root, .words = GIT_WORDS("ls-files", "-z"), .output = &listing}));
    const char *path = buffer_text(&listing);
    for (; path < listing.data + listing.size; path += strlen(path) + 1)
        string_table_intern(&tree->paths, path, strlen(path));
    tree->tracked = tree->paths.count;
}

void work_tree_deinit(struct work_tree *tree)
{
    free(tree->root);
    string_table_deinit(&tree->paths);
}

/* A relative name is taken from the root, as -ffile-prefix-map and Cargo leave it. Guessing from a
 * name's ending would link a dependency's src/lib.rs to ours. */
char *work_tree_find(struct work_tree *tree, const char *file)
{
    const char *root = tree->root;
    if (!root)
        return NULL;
    AUTO_FREE char *joined = *file == '/' ? xstrdup(file) : xasprintf("%s/%s", root, file);
    AUTO_FREE char *real = realpath(joined, NULL);
    if (!real || !text_starts_with(real, root) || real[strlen(root)] != '/')
        return NULL;
    const char *path = real + strlen(root) + 1;
    return string_table_intern(&tree->paths, path, strlen(path)) < tree->tracked ? xstrdup(path)
                                                                                 : NULL;
}
