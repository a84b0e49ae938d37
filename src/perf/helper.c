#include "perf/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/procfs.h"
#include "sample/host.h"
#include "symbol/kallsyms.h"

/* Root may lock any amount of memory, so the helper has a limit of its own. */
#define MOST_RING_BYTES (UINT64_C(4) << 30)

struct error *perf_helper_start(struct sudo_channel *channel, bool all_cpus, int *kallsyms_fd)
{
    TRY(sudo_channel_open(channel, PERF_HELPER_COMMAND, all_cpus ? "--all-cpus" : NULL, false));
    int32_t greeting;
    if (!sudo_receive(channel->socket, &greeting, sizeof greeting, kallsyms_fd))
        return error_new("the helper under sudo ended early");
    return NULL;
}

int perf_helper_open(const struct sudo_channel *channel, const struct perf_request *request)
{
    int32_t code;
    int fd;
    if (!sudo_send(channel->socket, request, sizeof *request, -1) ||
        !sudo_receive(channel->socket, &code, sizeof code, &fd))
        return -EPIPE;
    if (code)
        return -code;
    /* The kernel drops a descriptor that the receiver has no room for. */
    return fd < 0 ? -EMFILE : fd;
}

struct helper {
    uid_t caller;
    bool all_cpus;
    uint64_t ring_bytes;
};

/* The owner of a task's files in /proc is its effective user, or root if the task changed users or
 * asked not to be read. The real and saved users must agree too, as they must for ptrace. */
static bool task_belongs_to(int task_directory, uid_t user)
{
    struct stat status;
    if (fstatat(task_directory, "status", &status, 0) || status.st_uid != user)
        return false;
    AUTO_FREE char *text = procfs_read("/proc/self/fd/%d/status", task_directory);
    AUTO_FREE char *users = procfs_field(text, "Uid");
    AUTO_FREE char *expected = xasprintf("%u\t%u\t%u\t%u", user, user, user, user);
    return users && !strcmp(users, expected);
}

static int open_task_directory(pid_t tid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d", tid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_for_task(const struct helper *helper, const struct perf_request *request)
{
    AUTO_CLOSE int directory = open_task_directory(request->tid);
    if (directory < 0 || !procfs_is_alive(request->tid))
        return -ESRCH;
    if (!task_belongs_to(directory, helper->caller))
        return -EACCES;
    AUTO_CLOSE int fd = perf_request_open(request);
    /* The directory stays with the task, so this fails if the number went to another meanwhile, or
     * if the task ran a setuid program. */
    if (fd >= 0 && !task_belongs_to(directory, helper->caller))
        return -ESRCH;
    return take_descriptor(&fd);
}

static int open_request(struct helper *helper, const struct perf_request *request)
{
    bool maps_ring = request->ring_pages && request->flags & PERF_RING_OF_HELPER;
    size_t ring_size = maps_ring ? perf_ring_mapping_size(request->ring_pages) : 0;
    if (request->type > PERF_TYPE_SOFTWARE || request->ring_pages > PERF_MOST_RING_PAGES)
        return -EINVAL;
    if (request->tid <= 0 && !(request->tid == -1 && helper->all_cpus))
        return -EACCES;
    if (helper->ring_bytes + ring_size > MOST_RING_BYTES)
        return -ENOMEM;
    AUTO_CLOSE int fd =
        request->tid > 0 ? open_for_task(helper, request) : perf_request_open(request);
    if (fd >= 0 && ring_size) {
        if (mmap(NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED)
            return -ENOMEM;
        helper->ring_bytes += ring_size;
    }
    return take_descriptor(&fd);
}

static void allow_locked_memory(pid_t pid)
{
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_MEMLOCK, NULL, &limit))
        return;
    limit.rlim_cur = MAX(limit.rlim_cur, MOST_RING_BYTES);
    limit.rlim_max = MAX(limit.rlim_max, MOST_RING_BYTES);
    prlimit(pid, RLIMIT_MEMLOCK, &limit, NULL);
}

static void raise_priority_and_lock_limit(const struct ucred *caller)
{
    AUTO_CLOSE int directory = open_task_directory(caller->pid);
    if (directory < 0 || !task_belongs_to(directory, caller->uid))
        return;
    /* Its first thread drains the rings, and would lose samples among hundreds of busy ones. */
    host_raise_priority(caller->pid);
    allow_locked_memory(caller->pid);
}

struct error *perf_helper_serve(const char *socket_name, bool all_cpus)
{
    AUTO_CLOSE int connection = -1;
    struct ucred caller = {0};
    TRY(sudo_connect(socket_name, &connection, &caller));
    struct helper helper = {.caller = caller.uid, .all_cpus = all_cpus};
    raise_priority_and_lock_limit(&caller);
    /* Whether addresses are shown is decided when the file is opened. */
    AUTO_CLOSE int kallsyms = kallsyms_open();
    int32_t code = 0;
    bool connected = sudo_send(connection, &code, sizeof code, kallsyms);
    struct perf_request request;
    while (connected && sudo_receive(connection, &request, sizeof request, NULL)) {
        AUTO_CLOSE int fd = open_request(&helper, &request);
        code = fd < 0 ? -fd : 0;
        connected = sudo_send(connection, &code, sizeof code, fd);
    }
    return NULL;
}
