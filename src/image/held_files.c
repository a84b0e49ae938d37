#include "image/held_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"

/* Between two checks for deleted files. A new file has to wait only for the second of these. */
#define CHECK_INTERVAL (100 * MILLISECOND)
#define CHECK_INTERVAL_PER_FILE (500 * MICROSECOND)

enum { MOST_HELD_FILES = 4096, FREE_SPACE_DIVISOR = 8 };

struct held_file {
    char *path;                  /* null for a file that has none */
    struct file_version version; /* of the file at the path */
    int fd;                      /* -1 while it is closed */
    uint64_t copied_bytes;       /* 0 unless `fd` is a copy in memory */
    bool is_given_up;
    TAILQ_ENTRY(held_file) link;
};

void held_files_init(struct held_files *files)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *files = (struct held_files){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .most = MIN(limit.rlim_cur / 4 + 1, MOST_HELD_FILES),
        .copies.limit = COPIED_FILES_BUDGET,
    };
    TAILQ_INIT(&files->closable);
}

void held_files_deinit(struct held_files *files)
{
    pthread_mutex_destroy(&files->lock);
}

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* -1 unless the file is still at its path, unchanged. */
static int open_original(const struct held_file *file)
{
    AUTO_CLOSE int fd = file->path ? open_regular_file(file->path) : -1;
    return file_has_version(fd, &file->version) ? take_descriptor(&fd) : -1;
}

static void close_file(struct held_files *files, struct held_file *file)
{
    if (file->path && file->fd >= 0) {
        TAILQ_REMOVE(&files->closable, file, link);
        files->count--;
    }
    budget_update(&files->copies, &file->copied_bytes, 0);
    close_descriptor(&file->fd);
}

static void close_for_bound(struct held_files *files, struct held_file *file)
{
    AUTO_CLOSE int original = open_original(file);
    file->is_given_up = original < 0;
    close_file(files, file);
}

static void hold(struct held_files *files, struct held_file *file, int fd)
{
    file->fd = fd;
    if (!file->path || fd < 0)
        return;
    if (files->count == files->most)
        close_for_bound(files, TAILQ_FIRST(&files->closable));
    TAILQ_INSERT_TAIL(&files->closable, file, link);
    files->count++;
    file->is_given_up = false;
}

/* How much of the file's disk we may keep in use. */
static uint64_t disk_allowance(int fd)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) || !disk.f_blocks || disk.f_flag & ST_RDONLY)
        return UINT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize / FREE_SPACE_DIVISOR;
}

static bool is_deleted(int fd)
{
    struct stat status;
    return !fstat(fd, &status) && !status.st_nlink;
}

static void check_deleted_files(struct held_files *files, uint64_t least_interval)
{
    uint64_t now = clock_now();
    if (now - files->last_check < MAX(least_interval, files->count * CHECK_INTERVAL_PER_FILE))
        return;
    files->last_check = now;
    struct budget deleted = {0};
    for (struct held_file *older, *file = TAILQ_LAST(&files->closable, held_file_list); file;
         file = older) {
        older = TAILQ_PREV(file, held_file_list, link);
        if (file->copied_bytes || !is_deleted(file->fd))
            continue;
        deleted.limit = MIN(DELETED_FILES_BUDGET, disk_allowance(file->fd));
        if (budget_allows(&deleted, file->version.size)) {
            deleted.used += file->version.size;
        } else {
            close_file(files, file);
            file->is_given_up = true;
        }
    }
}

/* -1 if that fails, or the file changes meanwhile. */
static int copy_to_memory(const struct elf_file *source)
{
    AUTO_CLOSE int copy = memfd_create("program", MFD_CLOEXEC);
    for (off_t done = 0; (uint64_t)done < source->version.size;)
        if (sendfile(copy, source->fd, &done, source->version.size - (uint64_t)done) <= 0)
            return -1;
    return elf_file_is_intact(source) ? take_descriptor(&copy) : -1;
}

static void make_room_for_copy(struct held_files *files, uint64_t size)
{
    for (struct held_file *newer, *file = TAILQ_FIRST(&files->closable);
         file && !budget_allows(&files->copies, size); file = newer) {
        newer = TAILQ_NEXT(file, link);
        if (file->copied_bytes)
            close_for_bound(files, file);
    }
}

struct held_file *held_files_add(struct held_files *files, const struct elf_file *source,
                                 const char *path, bool may_be_deleted)
{
    struct held_file *file = xmalloc(sizeof *file);
    *file = (struct held_file){.path = path ? xstrdup(path) : NULL, .version = source->version};
    uint64_t size = source->version.size;
    bool wants_copy =
        path && may_be_deleted && size <= COPIED_FILES_BUDGET && size > disk_allowance(source->fd);
    pthread_mutex_lock(&files->lock);
    check_deleted_files(files, 0);
    if (wants_copy)
        make_room_for_copy(files, size);
    int copy = wants_copy ? copy_to_memory(source) : -1;
    hold(files, file, copy >= 0 ? copy : duplicate(source->fd));
    budget_update(&files->copies, &file->copied_bytes, copy >= 0 ? size : 0);
    pthread_mutex_unlock(&files->lock);
    return file;
}

void held_files_remove(struct held_files *files, struct held_file *file)
{
    if (!file)
        return;
    pthread_mutex_lock(&files->lock);
    close_file(files, file);
    pthread_mutex_unlock(&files->lock);
    free(file->path);
    free(file);
}

/* Leaves the file open only if it has the right contents, and as the most recently used. */
static void refresh(struct held_files *files, struct held_file *file)
{
    if (file->fd < 0) {
        hold(files, file, open_original(file));
    } else if (!file->copied_bytes && !file_has_version(file->fd, &file->version)) {
        close_file(files, file);
    } else if (file->path) {
        TAILQ_REMOVE(&files->closable, file, link);
        TAILQ_INSERT_TAIL(&files->closable, file, link);
    }
}

int held_files_open(struct held_files *files, struct held_file *file, struct file_version *version)
{
    pthread_mutex_lock(&files->lock);
    refresh(files, file);
    int fd = file->fd < 0 ? -1 : duplicate(file->fd);
    *version = file->copied_bytes ? file_version_of(fd) : file->version;
    pthread_mutex_unlock(&files->lock);
    return fd;
}

bool held_files_is_current(struct held_files *files, struct held_file *file)
{
    pthread_mutex_lock(&files->lock);
    refresh(files, file);
    AUTO_CLOSE int original = file->copied_bytes ? open_original(file) : -1;
    bool is_current = file->copied_bytes ? original >= 0 : file->fd >= 0;
    pthread_mutex_unlock(&files->lock);
    return is_current;
}

enum file_state held_files_state(struct held_files *files, const struct held_file *file)
{
    pthread_mutex_lock(&files->lock);
    check_deleted_files(files, CHECK_INTERVAL);
    enum file_state state = file->is_given_up ? FILE_GIVEN_UP : FILE_CLOSED;
    if (file->fd >= 0)
        state = FILE_HELD;
    pthread_mutex_unlock(&files->lock);
    return state;
}
