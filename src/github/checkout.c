#include "github/checkout.h"

#include "base/file.h"
#include "base/git.h"
#include "base/text.h"

enum { LARGEST_SOURCE = 16 << 20, FARTHEST_MOVE = 1000 };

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

/* A relative name is taken from the root, as -ffile-prefix-map and Cargo leave it. Guessing from a
 * name's ending would link a dependency's src/lib.rs to ours. */
static char *path_from_root(const char *root, const char *file)
{
    AUTO_FREE char *joined = *file == '/' ? xstrdup(file) : xasprintf("%s/%s", root, file);
    AUTO_FREE char *real = realpath(joined, NULL);
    bool is_inside = real && text_starts_with(real, root) && real[strlen(root)] == '/';
    return is_inside ? xstrdup(real + strlen(root) + 1) : NULL;
}

static void add_sources(const struct profile *profile, const char *root, const json_t *tracked,
                        json_t *sources)
{
    AUTO_FREE bool *seen = xcalloc(profile->strings.count, sizeof *seen);
    array_for_each (function, &profile->functions) {
        if (!function->file || seen[function->file])
            continue;
        seen[function->file] = true;
        const char *file = profile_text(profile, function->file);
        AUTO_FREE char *path = path_from_root(root, file);
        if (path && json_object_get(tracked, path))
            json_object_set_new(sources, file, json_string(path));
    }
}

json_t *checkout_sources(const struct profile *profiles, size_t count)
{
    json_t *sources = json_object();
    AUTO_FREE char *root = checkout_root();
    AUTO_BUFFER listing = {0};
    if (!root || !ask_git(root, "ls-files", "-z", NULL, &listing))
        return sources;
    json_auto_t *tracked = json_object();
    for (const char *path = buffer_text(&listing); *path; path += strlen(path) + 1)
        field_set_flag(tracked, path, true);

    for (size_t i = 0; i < count; i++)
        add_sources(&profiles[i], root, tracked, sources);
    return sources;
}

/* The number of the line with this text that is nearest to `number`, or else `number`. */
static size_t nearest_line(char *const *lines, size_t count, size_t number, const char *text)
{
    for (size_t distance = 0; distance < FARTHEST_MOVE; distance++) {
        const size_t candidates[] = {number + distance, number - distance};
        for (size_t i = 0; i < LENGTH_OF(candidates); i++)
            if (candidates[i] - 1 < count && !strcmp(lines[candidates[i] - 1], text))
                return candidates[i];
    }
    return number;
}

static json_t *find_lines(const char *path, json_t *changed)
{
    AUTO_BUFFER source = {0};
    error_destroy(file_read(path, LARGEST_SOURCE, &source));
    AUTO_ARRAY(char *) lines = {0};
    for (char *rest = buffer_text(&source); rest;)
        array_push(&lines, strsep(&rest, "\n"));
    json_t *found = json_object();
    const char *number;
    json_t *text;
    json_object_foreach (changed, number, text) {
        AUTO_FREE char *key =
            xasprintf("%zu", nearest_line(lines.items, lines.count, strtoul(number, NULL, 10),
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
