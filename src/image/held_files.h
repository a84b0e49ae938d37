/* Keeps files open, so that they can be read after the command has deleted them. That must not cost
 * the command its descriptors or its disk, so there are three bounds:
 *
 * - A quarter of RLIMIT_NOFILE. Past it the least recently used file is closed, and is opened again
 *   by its path when it is needed and still the same.
 * - Deleted files keep at most DELETED_FILES_BUDGET in use, and at most an eighth of their disk's
 *   free space. Past it the least recently used are given up.
 * - A deletion is noticed only some time after it happens, which on a nearly full disk is too late.
 *   There a copy in memory is held from the start, within COPIED_FILES_BUDGET.
 *
 * Any thread may call. */
#ifndef FLAME_IMAGE_HELD_FILES_H
#define FLAME_IMAGE_HELD_FILES_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/budget.h"
#include "image/elf_file.h"

enum file_state {
    FILE_HELD,
    FILE_CLOSED,   /* it may still be at its path */
    FILE_GIVEN_UP, /* it was deleted, and then closed to keep a bound */
};

struct held_file;

struct held_files {
    pthread_mutex_t lock;
    TAILQ_HEAD(held_file_list, held_file) closable; /* least recently used first */
    size_t count, most;
    struct budget copies;
    uint64_t last_check; /* for deletions */
};

void held_files_init(struct held_files *files);
void held_files_deinit(struct held_files *files);

/* Keeps a duplicate of the file's descriptor. A file without a path is never closed. */
struct held_file *held_files_add(struct held_files *files, const struct elf_file *source,
                                 const char *path, bool may_be_deleted);
void held_files_remove(struct held_files *files, struct held_file *file);

/* A new descriptor, with the version that it must keep to be trusted. -1 if the file was
 * overwritten, or closed and deleted. */
int held_files_open(struct held_files *files, struct held_file *file, struct file_version *version);

/* Whether a new mapping of the same inode would have the contents that we hold. */
bool held_files_is_current(struct held_files *files, struct held_file *file);

/* This also looks for deleted files, if that is due. */
enum file_state held_files_state(struct held_files *files, const struct held_file *file);

#endif
