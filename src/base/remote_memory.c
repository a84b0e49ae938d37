#include "base/remote_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "base/memory.h"

ssize_t remote_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    const struct iovec local = {bytes, size};
    const struct iovec remote = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t length = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    if (length >= 0 || errno == EFAULT)
        return MAX(length, 0);

    /* Some seccomp filters allow ptrace without that faster call. */
    AUTO_FREE char *path = xasprintf("/proc/%d/mem", tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    length = pread(fd, bytes, size, (off_t)address);
    return MAX(length, 0);
}
