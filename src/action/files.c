#include "action/files.h"

#include <glob.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/string_table.h"
#include "base/text.h"

#define ANY_FOLDERS "**/"

enum { DEEPEST_FOLDER = 16 };

/* A file is known by its identity, since two patterns may spell its path differently. */
struct file {
    uint64_t device, inode;
    /* The key ends here. */
    string_id path; /* 0 once it is excluded */
};

struct selection {
    TABLE(struct file) files;
    struct string_table paths;
    bool excludes; /* the pattern at hand does */
};

static void select_file(struct selection *selection, const char *path)
{
    struct stat status;
    if (stat(path, &status) || S_ISDIR(status.st_mode))
        return;
    const struct file file = {status.st_dev, status.st_ino};
    uint32_t id = table_intern(&selection->files, &file, offsetof(struct file, path));
    selection->files.items[id].path =
        selection->excludes ? 0 : string_table_intern(&selection->paths, path, strlen(path));
}

static void select_matches(struct selection *selection, const char *pattern)
{
    glob_t matches;
    if (glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &matches))
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        select_file(selection, matches.gl_pathv[i]);
    globfree(&matches);
}

static void select_pattern(struct selection *selection, const char *given)
{
    select_file(selection, given);
    bool ends_in_any = text_ends_with(given, "**") && !strstr(given, ANY_FOLDERS);
    AUTO_FREE char *pattern = xasprintf("%s%s", given, ends_in_any ? "/*" : "");
    const char *any = strstr(pattern, ANY_FOLDERS);
    if (!any) {
        select_matches(selection, pattern);
        return;
    }
    AUTO_BUFFER folders = {0};
    buffer_append(&folders, pattern, (size_t)(any - pattern));
    for (int depth = 0; depth <= DEEPEST_FOLDER; depth++, buffer_append_text(&folders, "*/")) {
        AUTO_FREE char *deeper =
            xasprintf("%s%s", buffer_text(&folders), any + strlen(ANY_FOLDERS));
        select_matches(selection, deeper);
    }
}

struct error *find_files(const char *patterns, word_list *paths)
{
    AUTO_WORDS lines = {0};
    split_lines(patterns, &lines);
    struct selection selection = {0};
    string_table_init(&selection.paths);
    array_for_each (line, &lines) {
        selection.excludes = **line == '!';
        if (**line != '#')
            select_pattern(&selection, *line + selection.excludes);
    }
    array_for_each (file, &selection.files)
        if (file->path)
            word_list_add(paths, xstrdup(string_table_text(&selection.paths, file->path)));
    table_deinit(&selection.files);
    string_table_deinit(&selection.paths);
    if (!paths->count)
        return error_usage("no file matches '%s'; give paths from 'working-directory', one a line",
                           patterns);
    return NULL;
}
