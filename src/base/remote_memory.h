/* Reads the memory of another process, which needs the right to trace it. The process is not
 * stopped, so two reads, and even the two ends of one, may show different moments. */
#ifndef FLAME_BASE_REMOTE_MEMORY_H
#define FLAME_BASE_REMOTE_MEMORY_H

#include <stdint.h>
#include <sys/types.h>

/* `tid` is any thread of the process. Returns how many bytes it read: fewer than `size`, or 0,
 * where the mapped memory ends. Returns -1 if the thread has gone or may not be read. */
ssize_t remote_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size);

#endif
