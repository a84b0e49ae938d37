#include "action/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "github/runner.h"

#define LOCK_FILE "recording.lock"
/* A recorder that is told to stop has written its outputs within 7.5 s. */
#define TIME_TO_STOP (10 * SECOND)

enum { POLL_MICROSECONDS = 20000 };

const char *folder_parent(void)
{
    return getenv("RUNNER_TEMP") ?: file_temporary_directory();
}

/* The name tells jobs apart, since a self-hosted runner may still have an earlier job's folder. */
struct error *folder_create(struct action *action)
{
    const char *job =
        action_text(action, "%s %s", runner_variable("GITHUB_JOB"), action->inputs.matrix ?: "");
    const char *stem =
        action_text(action, "%s/flame-%" PRIu64 "-%" PRIu64 "-%08x-%s", folder_parent(),
                    action->run.own_id, runner_count("GITHUB_RUN_ATTEMPT"),
                    (unsigned)hash_bytes(job, strlen(job)), action->state.key);
    action->folder = stem;
    unsigned use = 1;
    while (mkdir(action->folder, S_IRWXU)) {
        if (errno != EEXIST)
            return error_system(errno, "cannot create %s", action->folder);
        action->folder = action_text(action, "%s#%u", stem, ++use);
    }
    if (use > 1) {
        runner_warning("this job uses the name '%s' twice; give each use a 'name' of its own",
                       action->state.name);
        action->state.name = action_text(action, "%s (%u)", action->state.name, use);
        action->state.key = action_text(action, "%s~%u", action->state.key, use);
    }
    return NULL;
}

void folder_give_to_runner(const char *path)
{
    struct stat parent;
    if (!path || geteuid() || stat(folder_parent(), &parent) || !parent.st_uid)
        return;
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return;
    for (const FTSENT *file; (file = fts_read(walk));)
        if (file->fts_info == FTS_D && lchown(file->fts_path, parent.st_uid, parent.st_gid))
            break;
    fts_close(walk);
}

/* Children do not inherit this kind of lock, and the kernel tells who holds it. */
void folder_lock_for_recording(struct action *action)
{
    int fd =
        open(action_path(action, LOCK_FILE), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0)
        fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK});
}

/* 0 if there is none. */
static pid_t lock_holder(int fd)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_GETLK, &lock) || lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

void folder_stop_recording(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/" LOCK_FILE, folder);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    pid_t recorder = lock_holder(fd);
    if (recorder <= 0 || kill(recorder, SIGTERM))
        return;
    for (uint64_t deadline = clock_now() + TIME_TO_STOP; lock_holder(fd) && clock_now() < deadline;)
        usleep(POLL_MICROSECONDS);
}
