#include "action/files.h"

#include <glob.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/string_table.h"

#define ANY_FOLDERS "**/"

enum { DEEPEST_FOLDER = 16 };

static void add_file(struct string_table *files, const char *path)
{
    struct stat status;
    if (!stat(path, &status) && !S_ISDIR(status.st_mode))
        string_table_intern(files, path, strlen(path));
}

static void add_matches(struct string_table *files, const char *pattern)
{
    glob_t matches;
    if (glob(pattern, GLOB_BRACE, NULL, &matches))
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_file(files, matches.gl_pathv[i]);
    globfree(&matches);
}

static void add_pattern(struct string_table *files, const char *pattern)
{
    const char *any = strstr(pattern, ANY_FOLDERS);
    add_file(files, pattern);
    if (!any) {
        add_matches(files, pattern);
        return;
    }
    AUTO_BUFFER folders = {0};
    buffer_append(&folders, pattern, (size_t)(any - pattern));
    for (int depth = 0; depth <= DEEPEST_FOLDER; depth++, buffer_append_text(&folders, "*/")) {
        AUTO_FREE char *deeper =
            xasprintf("%s%s", buffer_text(&folders), any + strlen(ANY_FOLDERS));
        add_matches(files, deeper);
    }
}

struct error *find_files(const char *patterns, word_list *paths)
{
    AUTO(string_table_deinit) struct string_table files;
    string_table_init(&files);
    AUTO_FREE char *copy = xstrdup(patterns);
    for (char *rest = copy, *line; (line = strtok_r(rest, "\r\n", &rest));) {
        AUTO_FREE char *pattern = trimmed(line);
        if (*pattern && *pattern != '#')
            add_pattern(&files, pattern);
    }
    for (string_id file = 1; file < files.count; file++)
        word_list_add(paths, xstrdup(string_table_text(&files, file)));
    if (!paths->count)
        return error_usage("no file matches '%s'; give paths from 'working-directory', one a line",
                           patterns);
    return NULL;
}
