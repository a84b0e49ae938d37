#include "symbol/perf_map_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/procfs.h"
#include "image/elf_file.h"
#include "symbol/perf_map.h"

#define READ_INTERVAL (10 * MILLISECOND)
#define CLOCK_TOLERANCE SECOND /* file times and start times are both coarse */
#define ANY_USER ((uid_t)-1)

enum { READ_SIZE = 64 << 10, TAIL_SIZE = 64 };

struct perf_map_file {
    struct perf_map_pool *pool;
    TAILQ_ENTRY(perf_map_file) link; /* while `memory` is not 0 */
    uint64_t memory;
    bool is_partial;  /* entries that were read have been dropped */
    bool was_partial; /* at any time */

    int directory; /* AT_FDCWD, or another mount namespace's /tmp */
    char *path;
    uid_t user;          /* who may own it, besides root and ourselves */
    uint64_t not_before; /* CLOCK_REALTIME */
    enum reused_address reused;

    struct perf_map map;
    uint64_t last_look;
    struct file_version version;
    off_t size_read;
    uint64_t tail_hash; /* of the last bytes read, to tell growth from a new text */
};

void perf_map_pool_init(struct perf_map_pool *pool, uint64_t limit)
{
    *pool = (struct perf_map_pool){{.limit = limit}};
    TAILQ_INIT(&pool->holders);
}

/* Charges the pool for the file's present size, and makes it the most recently used. */
static void account(struct perf_map_file *file, uint64_t memory)
{
    if (file->memory)
        TAILQ_REMOVE(&file->pool->holders, file, link);
    budget_update(&file->pool->budget, &file->memory, memory);
    if (file->memory)
        TAILQ_INSERT_TAIL(&file->pool->holders, file, link);
}

static void enforce_budget(struct perf_map_pool *pool)
{
    while (budget_is_exceeded(&pool->budget)) {
        struct perf_map_file *oldest = TAILQ_FIRST(&pool->holders);
        perf_map_drop_entries(&oldest->map);
        oldest->is_partial = oldest->was_partial = true;
        account(oldest, 0);
    }
}

struct perf_map_file *perf_map_file_in(struct perf_map_pool *pool, const char *directory,
                                       uint32_t pid)
{
    struct perf_map_file *file = xmalloc(sizeof *file);
    *file = (struct perf_map_file){
        .pool = pool,
        .directory = AT_FDCWD,
        .path = xasprintf("%s/perf-%u.map", directory, pid),
        .user = ANY_USER,
        .reused = REUSED_TAKE_NONE,
    };
    return file;
}

void perf_map_file_destroy(struct perf_map_file *file)
{
    if (!file)
        return;
    account(file, 0);
    close_descriptor(&file->directory);
    perf_map_deinit(&file->map);
    free(file->path);
    free(file);
}

/* The last number of a field of /proc/PID/status. */
static uint64_t status_number(const char *status, const char *name, uint64_t fallback)
{
    AUTO_FREE char *numbers = procfs_field(status, name);
    return numbers ? strtoull(strrchr(numbers, '\t') ?: numbers, NULL, 10) : fallback;
}

/* By CLOCK_REALTIME; 0 if the process has gone. */
static uint64_t process_start_time(uint32_t pid)
{
    enum { STAT_START_TICKS = 22 };
    AUTO_FREE char *text = procfs_read("/proc/%u/stat", pid);
    int64_t ticks = procfs_stat_field(text, STAT_START_TICKS);
    if (ticks < 0)
        return 0;
    uint64_t since_boot = (uint64_t)ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

/* -1 where the process's /tmp is ours, or out of reach. */
static int open_other_tmp(uint32_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/root/tmp", pid);
    struct stat theirs;
    struct stat ours;
    if (!stat(path, &theirs) && !stat("/tmp", &ours) && theirs.st_dev == ours.st_dev &&
        theirs.st_ino == ours.st_ino)
        return -1;
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct perf_map_file *perf_map_file_of_process(struct perf_map_pool *pool, uint32_t pid,
                                               uint64_t recording_start)
{
    AUTO_FREE char *status = procfs_read("/proc/%u/status", pid);
    uint64_t start = process_start_time(pid);
    int other_tmp = open_other_tmp(pid);
    struct perf_map_file *file = perf_map_file_in(pool, other_tmp < 0 ? "/tmp" : ".",
                                                  (uint32_t)status_number(status, "NSpid", pid));
    if (other_tmp >= 0)
        file->directory = other_tmp;
    file->user = (uid_t)status_number(status, "Uid", ANY_USER);
    file->not_before = (start ?: recording_start) - CLOCK_TOLERANCE;
    if (start)
        file->reused = REUSED_TAKE_LATEST;
    return file;
}

/* Anybody can put anything into /tmp. */
static int open_if_trusted(const struct perf_map_file *file)
{
    struct stat status;
    if (fstatat(file->directory, file->path, &status, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(status.st_mode) || (uint64_t)status.st_mtime * SECOND + SECOND < file->not_before)
        return -1;
    if (file->user != ANY_USER && status.st_uid != file->user && status.st_uid != 0 &&
        status.st_uid != geteuid())
        return -1;
    return openat(file->directory, file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static uint64_t hash_tail(int fd, off_t end)
{
    char tail[TAIL_SIZE];
    off_t start = MAX(end - TAIL_SIZE, 0);
    ssize_t size = pread(fd, tail, (size_t)(end - start), start);
    return hash_bytes(tail, (size_t)MAX(size, 0));
}

static void start_over(struct perf_map_file *file)
{
    const struct range_map *wanted = file->map.wanted;
    perf_map_deinit(&file->map);
    file->map.wanted = wanted;
    account(file, 0);
    file->size_read = 0;
    file->is_partial = false;
}

/* A single line can take megabytes, so the budget is checked after each. */
static void add_text(struct perf_map_file *file, const char *text, size_t size)
{
    while (size) {
        const char *end = memchr(text, '\n', size);
        size_t length = end ? (size_t)(end + 1 - text) : size;
        perf_map_add_text(&file->map, text, length);
        account(file, perf_map_memory(&file->map));
        enforce_budget(file->pool);
        text += length;
        size -= length;
    }
}

static bool is_too_large(const struct perf_map_file *file)
{
    return file->version.size > LARGEST_PERF_MAP;
}

/* An entry is known to be the only one for its address only if none has been dropped. */
static bool can_answer(const struct perf_map_file *file)
{
    return !is_too_large(file) && (!file->is_partial || file->reused == REUSED_TAKE_LATEST);
}

static void read_new_text(struct perf_map_file *file, bool from_start)
{
    AUTO_CLOSE int fd = open_if_trusted(file);
    if (fd < 0 || (!from_start && file_has_version(fd, &file->version)))
        return;
    /* The JVM writes the whole file anew each time that it is asked. */
    if (from_start || hash_tail(fd, file->size_read) != file->tail_hash)
        start_over(file);
    file->version = file_version_of(fd);
    AUTO_FREE char *text = xmalloc(READ_SIZE);
    for (ssize_t size; can_answer(file) && (uint64_t)file->size_read < file->version.size &&
                       (size = pread(fd, text, READ_SIZE, file->size_read)) > 0;
         file->size_read += size)
        add_text(file, text, (size_t)size);
    file->tail_hash = hash_tail(fd, file->size_read);
}

const struct source_frame *perf_map_file_find(struct perf_map_file *file, uint64_t runtime_address)
{
    if (!file->map.wanted && clock_now() - file->last_look >= READ_INTERVAL) {
        read_new_text(file, false);
        file->last_look = clock_now();
    }
    account(file, file->memory);
    return can_answer(file) ? perf_map_find(&file->map, runtime_address, file->reused) : NULL;
}

void perf_map_file_read_for(struct perf_map_file *file, const struct range_map *addresses)
{
    file->reused = REUSED_TAKE_NONE;
    file->map.wanted = addresses;
    read_new_text(file, file->is_partial);
}

bool perf_map_file_lost_name(const struct perf_map_file *file, uint64_t runtime_address)
{
    return !can_answer(file) ||
           (file->was_partial && perf_map_find(&file->map, runtime_address, REUSED_TAKE_LATEST));
}
