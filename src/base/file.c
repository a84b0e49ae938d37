#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"

enum { READ_SIZE = 1 << 16, MOST_LINKS = 40, POLL_MILLISECONDS = 20 };

/* How long a named pipe may lack a reader: at the start, since `cat pipe &` may be a little behind
 * us, and once there is a result to lose. */
#define READER_WAIT_AT_CHECK (1 * SECOND)
#define READER_WAIT_AT_WRITE (5 * SECOND)
/* How long a slow reader may hold us up after we were asked to stop. */
#define READER_WAIT_AFTER_STOP (1 * SECOND)

static uid_t owner_user = (uid_t)-1;
static gid_t owner_group = (gid_t)-1;

struct error *file_read_descriptor(int fd, const char *path, size_t limit, struct buffer *contents)
{
    for (size_t start = contents->size; contents->size - start <= limit;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(contents, READ_SIZE), READ_SIZE));
        if (size < 0)
            return error_system(errno, "cannot read %s", path);
        if (size == 0)
            return NULL;
        contents->size += (size_t)size;
    }
    return error_new("%s is larger than the limit of %zu bytes", path, limit);
}

struct error *file_read(const char *path, size_t limit, struct buffer *contents)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(errno, "cannot open %s", path);
    return file_read_descriptor(fd, path, limit, contents);
}

static struct error *write_error(int code, const char *path)
{
    struct error *error = error_system(code, "cannot write %s", path);
    if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        return error_remedy(error, "free some space or choose another path");
    if (code == ENOENT)
        return error_remedy(error, "create its folder or choose another path");
    if (code == EACCES || code == EPERM || code == EROFS || code == EISDIR || code == ENOTDIR ||
        code == ELOOP)
        return error_remedy(error, "choose a file in a folder that you can write to");
    return error;
}

bool file_stop_is_pending(void)
{
    sigset_t pending;
    return !sigpending(&pending) &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}

/* Whether a wait for a reader may go on. A pending signal brings the deadline forward. */
static bool may_wait(uint64_t *deadline)
{
    if (file_stop_is_pending())
        *deadline = MIN(*deadline, clock_now() + READER_WAIT_AFTER_STOP);
    return clock_now() < *deadline;
}

/* The descriptor may be shared with others, so it cannot be made non-blocking. But a pipe that has
 * room takes PIPE_BUF bytes at once. */
static struct error *write_to_stream(int fd, const char *path, const char *data, size_t size)
{
    uint64_t deadline = NEVER;
    for (size_t done = 0; done < size;) {
        if (!may_wait(&deadline))
            return error_new("gave up writing %s after a signal; its reader was too slow", path);
        if (poll(&(struct pollfd){fd, POLLOUT}, 1, POLL_MILLISECONDS) == 0)
            continue;
        ssize_t written = write(fd, data + done, MIN(size - done, PIPE_BUF));
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return write_error(errno, path);
        done += (size_t)MAX(written, 0);
    }
    return NULL;
}

struct error *file_write_all(int fd, const char *path, const void *data, size_t size)
{
    struct stat status;
    if (!fstat(fd, &status) && !S_ISREG(status.st_mode))
        return write_to_stream(fd, path, data, size);
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return write_error(errno, path);
        done += (size_t)written;
    }
    return NULL;
}

/* Where the bytes for a path go first. */
struct draft {
    int fd;
    char *target;
    char *temporary; /* null when the target is written directly, or once it is renamed */
};

static void draft_deinit(struct draft *draft)
{
    if (draft->temporary && draft->fd >= 0)
        unlink(draft->temporary);
    close_descriptor(&draft->fd);
    free(draft->temporary);
    free(draft->target);
}

static char *folder_of(const char *path)
{
    return xasprintf("%.*s.", (int)(path_base_name(path) - path), path);
}

/* A link such as /proc/self/fd/3 stands for a file that is open, not for the name that it shows. */
static bool is_in_proc(const char *path)
{
    AUTO_FREE char *folder = folder_of(path);
    struct statfs status;
    return !statfs(folder, &status) && status.f_type == PROC_SUPER_MAGIC;
}

/* Where a write to `path` would go, even if no file is there yet. Null if the links never end. */
static char *follow_links(const char *path)
{
    AUTO_FREE char *target = xstrdup(path);
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char link[PATH_MAX];
        int length = (int)readlink(target, link, sizeof link);
        if (length <= 0 || is_in_proc(target))
            return TAKE(target);
        AUTO_FREE char *previous = target;
        int folder_length = *link == '/' ? 0 : (int)(path_base_name(previous) - previous);
        target = xasprintf("%.*s%.*s", folder_length, previous, length, link);
    }
    return NULL;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Standard output or standard error, if it writes to this file; else -1. */
static int standard_descriptor_of(const struct stat *file)
{
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (!fstat(fd, &status) && is_same_inode(file, &status) &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

bool file_is_stream(const char *path)
{
    struct stat status;
    if (stat(path, &status) || S_ISDIR(status.st_mode))
        return false;
    AUTO_FREE char *target = follow_links(path);
    return !S_ISREG(status.st_mode) || standard_descriptor_of(&status) >= 0 ||
           (target && is_in_proc(target));
}

bool file_is_same(const char *path, const char *other)
{
    struct stat status[2];
    if (!stat(path, &status[0]) && !stat(other, &status[1]))
        return S_ISREG(status[0].st_mode) && is_same_inode(&status[0], &status[1]);
    AUTO_FREE char *target = follow_links(path);
    AUTO_FREE char *other_target = follow_links(other);
    if (!target || !other_target ||
        strcmp(path_base_name(target), path_base_name(other_target)) != 0)
        return false;
    AUTO_FREE char *folder = folder_of(target);
    AUTO_FREE char *other_folder = folder_of(other_target);
    return !stat(folder, &status[0]) && !stat(other_folder, &status[1]) &&
           is_same_inode(&status[0], &status[1]);
}

static struct error *open_stream(const char *path, const struct stat *status, uint64_t reader_wait,
                                 int *fd)
{
    /* A copy shares the position, so what the command has printed there stays. */
    int standard = standard_descriptor_of(status);
    if (standard >= 0) {
        *fd = fcntl(standard, F_DUPFD_CLOEXEC, 0);
        return *fd < 0 ? write_error(errno, path) : NULL;
    }
    if (S_ISSOCK(status->st_mode) || S_ISBLK(status->st_mode))
        return error_new("cannot write %s: it is a %s; choose a file or a pipe", path,
                         S_ISBLK(status->st_mode) ? "block device" : "socket");
    uint64_t deadline = clock_now() + reader_wait;
    while ((*fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0) {
        if (errno != ENXIO || !S_ISFIFO(status->st_mode))
            return write_error(errno, path);
        if (!may_wait(&deadline))
            return error_new("cannot write %s: nothing reads this pipe; start its reader first",
                             path);
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return NULL;
}

/* Only root can give a file away, and others only to a group of their own. A group that cannot be
 * kept passes no more rights on than everyone has. Some file systems have neither owners nor modes.
 */
static void keep_permissions(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, (uid_t)-1, old->st_gid))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(fd, mode);
}

static char *draft_prefix(const char *target, pid_t writer)
{
    return xasprintf("%.*s.flame-%d-", (int)(path_base_name(target) - target), target, writer);
}

static struct error *draft_open(struct draft *draft, const char *path, uint64_t reader_wait)
{
    struct stat status;
    int code = stat(path, &status) ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    /* This includes a link that the kernel refuses to follow (fs.protected_symlinks). */
    if (code && code != ENOENT)
        return write_error(code, path);
    bool exists = !code;
    if (exists && file_is_stream(path))
        return open_stream(path, &status, reader_wait, &draft->fd);
    if (!(draft->target = follow_links(path)))
        return write_error(ELOOP, path);
    AUTO_FREE char *prefix = draft_prefix(draft->target, getpid());
    draft->temporary = xasprintf("%s%llx.tmp", prefix, (unsigned long long)clock_now());
    draft->fd = open(draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (draft->fd < 0 || (owner_user != (uid_t)-1 && fchown(draft->fd, owner_user, owner_group)))
        return write_error(errno, path);
    if (exists)
        keep_permissions(draft->fd, &status);
    return NULL;
}

struct error *file_replace(const char *path, const void *data, size_t size, int *fd)
{
    AUTO(draft_deinit) struct draft draft = {.fd = -1};
    TRY(draft_open(&draft, path, READER_WAIT_AT_WRITE));
    TRY(file_write_all(draft.fd, path, data, size));
    if (draft.temporary && rename(draft.temporary, draft.target))
        return write_error(errno, path);
    free(TAKE(draft.temporary));
    if (fd)
        *fd = take_descriptor(&draft.fd);
    return NULL;
}

void file_remove_drafts(const char *path, pid_t writer)
{
    AUTO_FREE char *target = follow_links(path) ?: xstrdup(path);
    AUTO_FREE char *prefix = draft_prefix(target, writer);
    const char *name = path_base_name(prefix);
    AUTO_FREE char *folder = folder_of(prefix);
    DIR *directory = opendir(folder);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!strncmp(entry->d_name, name, strlen(name)))
            unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
}

struct error *file_check_writable(const char *path)
{
    AUTO(draft_deinit) struct draft draft = {.fd = -1};
    TRY(draft_open(&draft, path, READER_WAIT_AT_CHECK));
    /* Closing a pipe would end its reader's input. */
    struct stat status;
    if (!fstat(draft.fd, &status) && S_ISFIFO(status.st_mode) &&
        standard_descriptor_of(&status) < 0)
        draft.fd = -1;
    return NULL;
}

void file_set_owner(uid_t user, gid_t group)
{
    owner_user = user;
    owner_group = group;
}

const char *file_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

struct error *file_open_scratch(int *fd)
{
    AUTO_FREE char *path = xasprintf("%s/flame-XXXXXX", file_temporary_directory());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0 || unlink(path))
        return error_remedy(
            error_system(errno, "cannot create a file in %s", file_temporary_directory()),
            "set TMPDIR to a folder that you can write to");
    return NULL;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
