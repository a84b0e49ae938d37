#include "runtime/node_logs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"

void node_logs_init(struct node_logs *logs, const char *folder)
{
    *logs = (struct node_logs){time(NULL)};
    string_table_init(&logs->folders);
    string_table_intern(&logs->folders, folder, strlen(folder));
}

void node_logs_add_process(struct node_logs *logs, uint32_t pid)
{
    id_map_put(&logs->pids, pid, logs);
    AUTO_FREE char *link = xasprintf("/proc/%u/cwd", pid);
    char folder[PATH_MAX];
    ssize_t length = readlink(link, folder, sizeof folder);
    if (length > 0)
        string_table_intern(&logs->folders, folder, (size_t)length);
}

static bool is_named_after_a_process(const struct node_logs *logs, const char *name)
{
    return !fnmatch("isolate-0x*-*-v8.log", name, 0) &&
           id_map_get(&logs->pids, strtoul(strchr(name + strlen("isolate-"), '-') + 1, NULL, 10));
}

static bool is_unasked_line(const char *line)
{
    return text_starts_with_any(line, TEXTS("v8-version,", "v8-platform,", "new,", "delete,",
                                            "heap-capacity,", "heap-available,"));
}

static bool is_unasked_log(int folder, const char *name, time_t start_time)
{
    struct stat status;
    /* File times are coarse. */
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode) ||
        status.st_mtime + 1 < start_time)
        return false;
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *log = fd < 0 ? NULL : fdopen(fd, "r");
    if (!log)
        return false;
    take_descriptor(&fd); /* the stream has it now */
    bool is_unasked = true;
    /* A process that was killed leaves its last line unfinished. */
    for (char line[BUFSIZ]; is_unasked && fgets(line, sizeof line, log);)
        is_unasked = is_unasked_line(line) || feof(log);
    fclose(log);
    return is_unasked;
}

void node_logs_remove(struct node_logs *logs)
{
    for (string_id id = 1; id < logs->folders.count; id++) {
        DIR *folder = opendir(string_table_text(&logs->folders, id));
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (is_named_after_a_process(logs, entry->d_name) &&
                is_unasked_log(dirfd(folder), entry->d_name, logs->start_time))
                unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
    string_table_deinit(&logs->folders);
    id_map_deinit(&logs->pids);
}
