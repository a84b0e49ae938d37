/* Whole-file reading, and writing that leaves either the old file or the complete new one. */
#ifndef FLAME_BASE_FILE_H
#define FLAME_BASE_FILE_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file to `contents`. Refuses one larger than `limit` bytes. */
struct error *file_read(const char *path, size_t limit, struct buffer *contents);
/* The same from the descriptor's position on; `path` is for messages. */
struct error *file_read_descriptor(int fd, const char *path, size_t limit, struct buffer *contents);

/* Writes every byte; `path` is for messages. */
struct error *file_write_all(int fd, const char *path, const void *data, size_t size);

/* Writes a temporary file beside `path` and renames it into place. A symbolic link is followed, and
 * a device or pipe is written directly. If `fd` is not null it receives a descriptor at the end of
 * the new file, for appending. */
struct error *file_replace(const char *path, const void *data, size_t size, int *fd);

/* Removes the temporary files that a killed process left beside `path`. */
void file_remove_drafts(const char *path, pid_t writer);

/* Whether file_replace() could create `path`. Leaves nothing behind. */
struct error *file_check_writable(const char *path);

/* Gives every file that this process creates from now on to another user (`--root`). */
void file_set_owner(uid_t user, gid_t group);

/* $TMPDIR, or /tmp. */
const char *file_temporary_directory(void);

/* A file there that has no name, so that nothing can leave it behind. */
struct error *file_open_scratch(int *fd);

/* The part after the last slash. */
const char *path_base_name(const char *path);

#endif
