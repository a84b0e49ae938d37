#include "record/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/procfs.h"

void descriptors_occupy_standard(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_descriptor(&fd);
}

static bool is_named_by(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return path && !fstat(fd, &opened) && !stat(path, &named) && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

static bool is_output(int fd, const struct record_options *options)
{
    for (char *const *path = options->later_outputs; path && *path; path++)
        if (is_named_by(fd, *path))
            return true;
    return is_named_by(fd, options->profile_path);
}

/* A lock from fcntl() survives exec but not fork, so we must hold it for the command. */
static bool holds_process_lock(int fd)
{
    AUTO_FREE char *description = procfs_read("/proc/self/fdinfo/%d", fd);
    return description && strstr(description, " POSIX ");
}

void descriptors_release(const struct record_options *options)
{
    AUTO_FREE pid_list fds = {0};
    procfs_list_descriptors(&fds);
    array_for_each (fd, &fds) {
        bool is_inherited = !fcntl(*fd, F_GETFD); /* all of our own close on exec */
        if (!is_inherited || *fd == STDERR_FILENO || is_output(*fd, options) ||
            holds_process_lock(*fd))
            continue;
        if (*fd > STDERR_FILENO) {
            close(*fd);
        } else {
            AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
            dup3(nothing, *fd, O_CLOEXEC);
        }
    }
}
