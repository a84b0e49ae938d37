#include "heap/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"
#include "heap/embedded.h"
#include "preload/target.h"

#define LIBRARY_NAME "flame-memory"
#define LONGEST_LOADING (250 * MILLISECOND)

#define EMBED(symbol, file)                                                                \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" file "\"\n" #symbol "_end:\n" \
            ".popsection")

/* The Makefile tells the assembler where these are. */
EMBED(plain_library, "preload.so");
EMBED(operators_library, "preload-operators.so");

static struct error *create_file(const char *name, const char *our_pid, int *fd,
                                 char path[HEAP_PATH_SIZE], struct stat *status)
{
    *fd = memfd_create(name, MFD_CLOEXEC);
    if (*fd < 0 || fstat(*fd, status))
        return error_system(errno, "cannot create a file in memory");
    snprintf(path, HEAP_PATH_SIZE, "/proc/%s/fd/%d", our_pid, *fd);
    return NULL;
}

static struct error *write_library(int fd, const char *start, const char *end,
                                   const struct heap_settings *settings)
{
    size_t size = (uintptr_t)end - (uintptr_t)start;
    AUTO_FREE char *copy = memcpy(xmalloc(size), start, size);
    memcpy(memmem(copy, size, settings->marker, sizeof settings->marker), settings,
           sizeof *settings);
    return file_write_all(fd, "the library for --memory", copy, size);
}

static struct error *map_shared(struct heap_files *files)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < HEAP_SHARED_SIZE)
        return error_new("'ulimit -f' is below the 31 MiB of its shared memory");
    void *shared =
        ftruncate(files->shared_fd, HEAP_SHARED_SIZE)
            ? MAP_FAILED
            : mmap(NULL, HEAP_SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, files->shared_fd, 0);
    if (shared == MAP_FAILED)
        return error_system(errno, "cannot map its shared memory");
    files->shared = shared;
    return NULL;
}

static struct error *fill(struct heap_files *files)
{
    struct heap_settings *settings = &files->settings;
    char our_pid[sizeof "4194304"] = "";
    if (readlink("/proc/self", our_pid, sizeof our_pid - 1) < 0)
        return error_system(errno, "cannot read /proc/self");
    struct stat status = {0};
    TRY(create_file("flame-samples", our_pid, &files->shared_fd, settings->shared_path, &status));
    settings->shared_device = status.st_dev;
    settings->shared_inode = status.st_ino;
    TRY(map_shared(files));
    AUTO_FREE char *own_status = procfs_read("/proc/self/status");
    AUTO_FREE char *capabilities = procfs_field(own_status, "CapPrm");
    files->shared->capabilities = strtoull(capabilities ?: "0", NULL, 16);
    files->shared->pids_are_those_of_proc = procfs_shows_our_namespace();

    char *const paths[] = {settings->library_path, settings->operators_library_path};
    for (size_t i = 0; i < LENGTH_OF(paths); i++) {
        TRY(create_file(LIBRARY_NAME, our_pid, &files->libraries[i].fd, paths[i], &status));
        files->libraries[i].inode = status.st_ino;
    }
    TRY(write_library(files->libraries[0].fd, plain_library, plain_library_end, settings));
    return write_library(files->libraries[1].fd, operators_library, operators_library_end,
                         settings);
}

struct error *heap_files_create(struct heap_files **files)
{
    *files = xmalloc(sizeof **files);
    **files = (struct heap_files){{HEAP_SETTINGS_MARKER}, NULL, -1, {{-1}, {-1}}};
    struct error *error = fill(*files);
    if (error)
        heap_files_destroy(TAKE(*files));
    return error;
}

void heap_files_destroy(struct heap_files *files)
{
    if (!files)
        return;
    if (files->shared) {
        files->shared->is_closed = true;
        uint64_t deadline = clock_now() + LONGEST_LOADING;
        while (files->shared->loading > 0 && clock_now() < deadline)
            usleep(MILLISECOND / MICROSECOND);
        munmap(files->shared, HEAP_SHARED_SIZE);
    }
    close_descriptor(&files->shared_fd);
    for (size_t i = 0; i < LENGTH_OF(files->libraries); i++)
        close_descriptor(&files->libraries[i].fd);
    free(files);
}

char **heap_files_environment(const struct heap_files *files, const char *program,
                              char **environment)
{
    const struct target target = {program, environment, environment};
    const char *library = target_choose_library(&target, &files->settings, files->shared);
    if (!library)
        return environment;
    return target_environment(environment, library, xmalloc(target_environment_size(environment)));
}

const char *heap_files_library_path(const struct heap_files *files, const struct map_event *map)
{
    if (!text_starts_with(map->path, "/memfd:" LIBRARY_NAME))
        return NULL;
    if (map->inode == files->libraries[0].inode)
        return files->settings.library_path;
    return map->inode == files->libraries[1].inode ? files->settings.operators_library_path : NULL;
}
