#include "github/checkout.h"

#include "base/git.h"
#include "base/text.h"
#include "source/source_text.h"
#include "source/work_tree.h"

/* Appends what git prints, and returns whether it succeeded. */
static bool ask_git(const char *folder, const char *command, const char *option,
                    const char *operand, struct buffer *answer)
{
    struct error *error = git_run(
        &(struct git_call){folder, .words = GIT_WORDS(command, option, operand), .output = answer});
    bool succeeded = !error;
    error_destroy(error);
    return succeeded;
}

static char *ask_git_for_line(const char *argument)
{
    return git_line(".", GIT_WORDS("rev-parse", argument));
}

char *checkout_commit(void)
{
    return ask_git_for_line("HEAD");
}

char *checkout_root(void)
{
    return ask_git_for_line("--show-toplevel");
}

/* From the commit's own text, because a shallow clone hides parents from rev-parse. */
char *checkout_merged_into(const char *commit)
{
    static const char marker[] = "\nparent ";
    AUTO_BUFFER text = {0};
    if (!ask_git(".", "cat-file", "commit", commit, &text))
        return NULL;
    const char *parent = strchrnul(buffer_text(&text), '\n');
    if (!text_starts_with(parent, marker))
        return NULL;
    parent += strlen(marker);
    size_t length = strcspn(parent, "\n");
    return text_starts_with(parent + length, marker) ? xstrndup(parent, length) : NULL;
}

static void add_sources(const struct profile *profile, struct work_tree *tree, json_t *sources)
{
    AUTO_FREE bool *seen = xcalloc(profile->strings.count, sizeof *seen);
    array_for_each (function, &profile->functions) {
        if (!function->file || seen[function->file])
            continue;
        seen[function->file] = true;
        const char *file = profile_text(profile, function->file);
        AUTO_FREE char *path = work_tree_find(tree, file);
        if (path)
            json_object_set_new(sources, file, json_string(path));
    }
}

json_t *checkout_sources(const struct profile *profiles, size_t count)
{
    json_t *sources = json_object();
    AUTO(work_tree_deinit) struct work_tree tree;
    work_tree_init(&tree);
    for (size_t i = 0; i < count; i++)
        add_sources(&profiles[i], &tree, sources);
    return sources;
}

static json_t *find_lines(const char *path, json_t *changed)
{
    AUTO(source_text_deinit) struct source_text source = {0};
    error_destroy(source_text_read(&source, path));
    json_t *found = json_object();
    const char *number;
    json_t *text;
    json_object_foreach (changed, number, text) {
        AUTO_FREE char *key =
            xasprintf("%zu", source_text_nearest_line(&source, strtoul(number, NULL, 10),
                                                      json_string_value(text)));
        json_object_set(found, key, text);
    }
    return found;
}

void checkout_find_lines(const json_t *sources, json_t *changed_lines)
{
    AUTO_FREE char *root = checkout_root();
    json_auto_t *found = json_object();
    const char *file;
    json_t *source;
    json_object_foreach ((json_t *)sources, file, source) {
        const char *path = json_string_value(source);
        json_t *changed = json_object_get(changed_lines, path);
        if (root && changed) {
            AUTO_FREE char *whole_path = xasprintf("%s/%s", root, path);
            json_object_set_new(found, path, find_lines(whole_path, changed));
        }
    }
    json_object_update(changed_lines, found);
}
