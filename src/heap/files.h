/* The library's two builds and the shared memory, as files without a name. The command reaches them
 * through the recorder's /proc/PID/fd, so they go with the recorder however it ends. */
#ifndef FLAME_HEAP_FILES_H
#define FLAME_HEAP_FILES_H

#include "base/error.h"
#include "preload/shared.h"
#include "sample/event.h"

struct heap_files {
    struct heap_settings settings;
    struct heap_shared *shared;
    int shared_fd;
    struct heap_library_file {
        int fd;
        uint64_t inode;
    } libraries[2];
};

/* Call before the command is forked. */
struct error *heap_files_create(struct heap_files **files);
/* Accepts null. Waits a moment for programs that are about to load the library. */
void heap_files_destroy(struct heap_files *files);

/* In the command, just before its exec: the environment to give it. Nothing frees the result. */
char **heap_files_environment(const struct heap_files *files, const char *program,
                              char **environment);

/* A path at which we can open the mapped file, if it is the library. Else null. */
const char *heap_files_library_path(const struct heap_files *files, const struct map_event *map);

#endif
