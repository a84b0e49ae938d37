#include "base/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

enum {
    LARGEST_FILE = 256 << 20,
    LONGEST_COMMAND_LINE = 1000,
    TASK_IS_EXITING = 0x4, /* PF_EXITING */
    STAT_PARENT = 4,       /* fields of /proc/<pid>/stat, as proc(5) counts them */
    STAT_FLAGS = 9,
};

static bool read_whole(const char *path, struct buffer *contents)
{
    struct error *error = file_read(path, LARGEST_FILE, contents);
    bool succeeded = !error;
    error_destroy(error);
    return succeeded;
}

char *procfs_read(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_BUFFER contents = {0};
    return read_whole(path, &contents) ? buffer_take_text(&contents) : NULL;
}

char *procfs_field(const char *text, const char *name)
{
    for (const char *line = text; line && *line; line += *line == '\n') {
        const char *rest = text_starts_with(line, name) ? line + strlen(name) : "";
        rest += strspn(rest, " \t");
        line = strchrnul(line, '\n');
        if (*rest == ':') {
            rest += 1 + strspn(rest + 1, " \t");
            return xstrndup(rest, (size_t)(line - rest));
        }
    }
    return NULL;
}

long procfs_status_number(pid_t tid, const char *name)
{
    AUTO_FREE char *status = procfs_read("/proc/%d/status", tid);
    AUTO_FREE char *value = procfs_field(status, name);
    return value ? strtol(value, NULL, 10) : -1;
}

int64_t procfs_stat_field(const char *text, int field)
{
    /* The second field is the name, which may hold spaces and parentheses. */
    const char *next = text ? strrchr(text, ')') : NULL;
    for (int passed = 2; next && passed < field; passed++)
        next = strchr(next + 1, ' ');
    return next ? strtoll(next, NULL, 10) : -1;
}

static int64_t stat_field(pid_t tid, int field)
{
    AUTO_FREE char *text = procfs_read("/proc/%d/stat", tid);
    return procfs_stat_field(text, field);
}

bool procfs_shows_our_namespace(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static void list_numbers(const char *path, pid_list *numbers)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (isdigit((unsigned char)*entry->d_name))
            array_push(numbers, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    closedir(directory);
}

void procfs_list_processes(pid_list *pids)
{
    list_numbers("/proc", pids);
}

void procfs_list_threads(pid_t pid, pid_list *tids)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    list_numbers(path, tids);
}

void procfs_list_descriptors(pid_list *fds)
{
    list_numbers("/proc/self/fd", fds);
}

void procfs_list_descendants(pid_t ancestor, pid_list *pids)
{
    AUTO_FREE pid_list all = {0};
    AUTO_FREE pid_list parents = {0};
    procfs_list_processes(&all);
    array_for_each (pid, &all)
        array_push(&parents, (pid_t)stat_field(*pid, STAT_PARENT));
    for (size_t next = pids->count;; ancestor = pids->items[next++]) {
        for (size_t i = 0; i < parents.count; i++) {
            if (parents.items[i] == ancestor) {
                array_push(pids, all.items[i]);
                parents.items[i] = -1; /* a reused pid could otherwise close a loop */
            }
        }
        if (next == pids->count)
            return;
    }
}

bool procfs_is_alive(pid_t tid)
{
    int64_t flags = stat_field(tid, STAT_FLAGS);
    return flags >= 0 && !(flags & TASK_IS_EXITING);
}

bool procfs_append_words(pid_t pid, const char *name, struct buffer *words)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    size_t before = words->size;
    return read_whole(path, words) && words->size > before;
}

char *procfs_command_line(pid_t pid)
{
    AUTO_BUFFER line = {0};
    if (!procfs_append_words(pid, "cmdline", &line))
        return NULL;
    line.size = MIN(line.size - !line.data[line.size - 1], LONGEST_COMMAND_LINE);
    for (size_t i = 0; i < line.size; i++)
        if (!line.data[i])
            line.data[i] = ' ';
    return buffer_take_text(&line);
}
