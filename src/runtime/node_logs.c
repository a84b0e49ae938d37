#include "runtime/node_logs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

void node_logs_deinit(struct node_logs *logs)
{
    string_table_deinit(&logs->folders);
}

void node_logs_add_folder(struct node_logs *logs, const char *folder)
{
    if (!logs->folders.count)
        string_table_init(&logs->folders);
    string_table_intern(&logs->folders, folder, strlen(folder));
}

void node_logs_add_process(struct node_logs *logs, uint32_t pid)
{
    AUTO_FREE char *link = xasprintf("/proc/%u/cwd", pid);
    AUTO_FREE char *folder = realpath(link, NULL);
    if (folder)
        node_logs_add_folder(logs, folder);
}

static bool is_named_after_a_process(const char *name, const struct profile *profile)
{
    if (fnmatch("isolate-0x*-*-v8.log", name, 0))
        return false;
    unsigned long pid = strtoul(strchr(name + strlen("isolate-"), '-') + 1, NULL, 10);
    array_for_each (thread, &profile->threads)
        if (pid && thread->pid == pid)
            return true;
    return false;
}

static bool is_unasked_line(const char *line)
{
    static const char *const kinds[] = {"v8-version,", "v8-platform,",   "new,",
                                        "delete,",     "heap-capacity,", "heap-available,"};
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (text_starts_with(line, kinds[i]))
            return true;
    return false;
}

static bool is_unasked_log(int folder, const char *name, uint64_t start_time)
{
    struct stat status;
    /* File times are coarse. */
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_mtime + 1 < start_time / SECOND)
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

void node_logs_remove(const struct node_logs *logs, const struct profile *profile,
                      uint64_t start_time)
{
    for (string_id id = 1; id < logs->folders.count; id++) {
        DIR *folder = opendir(string_table_text(&logs->folders, id));
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (is_named_after_a_process(entry->d_name, profile) &&
                is_unasked_log(dirfd(folder), entry->d_name, start_time))
                unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
}
