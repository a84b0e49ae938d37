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

/* Writes every byte; `path` is for messages. It waits for a slow reader, but only for another
 * second once file_stop_is_pending(). */
struct error *file_write_all(int fd, const char *path, const void *data, size_t size);

/* Whether SIGTERM or SIGINT has come, and is blocked. */
bool file_stop_is_pending(void);

/* Whether `path` can only be appended to, not replaced or read back: a pipe, a device, or a file
 * that was opened for us, as standard output or /dev/fd/3 is. */
bool file_is_stream(const char *path);

/* Whether both paths lead to one regular file, or would once it is created. */
bool file_is_same(const char *path, const char *other);

/* Every output is written by this. It writes a temporary file beside `path`, with the mode and
 * owner of the old one, and renames it into place. A symbolic link is followed, and a stream is
 * appended to. If `fd` is not null it receives a descriptor at the end of the new file. */
struct error *file_replace(const char *path, const void *data, size_t size, int *fd);

/* Removes the temporary files that a killed process left beside `path`. */
void file_remove_drafts(const char *path, pid_t writer);

/* Whether file_replace() could write `path`. Leaves no file behind. A pipe must have a reader, and
 * stays open until we exit. */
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
