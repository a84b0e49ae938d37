#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"

enum { READ_SIZE = 1 << 16, MOST_LINKS = 40 };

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

struct error *file_write_all(int fd, const char *path, const void *data, size_t size)
{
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

static bool is_stream(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* Where a write to `path` would go, even if no file is there yet. Null if the links never end. */
static char *follow_links(const char *path)
{
    AUTO_FREE char *target = xstrdup(path);
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char link[PATH_MAX];
        int length = (int)readlink(target, link, sizeof link);
        if (length <= 0)
            return TAKE(target);
        AUTO_FREE char *previous = target;
        int folder_length = *link == '/' ? 0 : (int)(path_base_name(previous) - previous);
        target = xasprintf("%.*s%.*s", folder_length, previous, length, link);
    }
    return NULL;
}

static char *draft_prefix(const char *target, pid_t writer)
{
    return xasprintf("%.*s.flame-%d-", (int)(path_base_name(target) - target), target, writer);
}

static struct error *draft_open(struct draft *draft, const char *path)
{
    struct stat status;
    int code = stat(path, &status) ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    /* This includes a link that the kernel refuses to follow (fs.protected_symlinks). */
    if (code && code != ENOENT)
        return write_error(code, path);
    if (is_stream(path)) {
        draft->fd = open(path, O_WRONLY | O_CLOEXEC);
        return draft->fd < 0 ? write_error(errno, path) : NULL;
    }
    if (!(draft->target = follow_links(path)))
        return write_error(ELOOP, path);
    AUTO_FREE char *prefix = draft_prefix(draft->target, getpid());
    draft->temporary = xasprintf("%s%llx.tmp", prefix, (unsigned long long)clock_now());
    draft->fd = open(draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->fd < 0 || (owner_user != (uid_t)-1 && fchown(draft->fd, owner_user, owner_group)))
        return write_error(errno, path);
    return NULL;
}

struct error *file_replace(const char *path, const void *data, size_t size, int *fd)
{
    AUTO(draft_deinit) struct draft draft = {.fd = -1};
    TRY(draft_open(&draft, path));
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
    AUTO_FREE char *folder = xasprintf("%.*s.", (int)(name - prefix), prefix);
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
    /* Opening a pipe would wait for its reader, and closing it would end the reader's input. */
    if (is_stream(path))
        return access(path, W_OK) ? write_error(errno, path) : NULL;
    AUTO(draft_deinit) struct draft draft = {.fd = -1};
    return draft_open(&draft, path);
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
