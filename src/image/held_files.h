/* Keeps files open within a budget of descriptors. Past it the least recently used file is closed,
 * and is opened again by its path when it is needed and still the same. Any thread may call. */
#ifndef FLAME_IMAGE_HELD_FILES_H
#define FLAME_IMAGE_HELD_FILES_H

#include <pthread.h>
#include <sys/queue.h>

#include "image/elf_file.h"

struct held_file {
    char *path; /* null for a file that has none, and so is never closed */
    int fd;     /* -1 while it is closed */
    struct file_version version;
    TAILQ_ENTRY(held_file) link;
};

struct held_files {
    pthread_mutex_t lock;
    TAILQ_HEAD(, held_file) closable; /* least recently used first */
    size_t count, budget;
};

void held_files_init(struct held_files *files);
void held_files_deinit(struct held_files *files);

/* Keeps a duplicate of the file's descriptor. */
struct held_file *held_files_add(struct held_files *files, const struct elf_file *source,
                                 const char *path);
void held_files_remove(struct held_files *files, struct held_file *file);

/* A new descriptor, or -1 if the file was overwritten, or closed and then deleted. */
int held_files_open(struct held_files *files, struct held_file *file);

#endif
