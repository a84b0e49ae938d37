#include "record/pid_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"

#define OURS "/proc/self/ns/pid"
#define FOR_CHILDREN "/proc/self/ns/pid_for_children"

static bool is_set_aside;
static int callers_namespace = -1; /* -1 if it has no process, and is made anew */

static bool children_start_elsewhere(void)
{
    struct stat ours;
    struct stat theirs;
    return !stat(OURS, &ours) && !lstat(FOR_CHILDREN, &theirs) &&
           (stat(FOR_CHILDREN, &theirs) || theirs.st_ino != ours.st_ino);
}

/* Whether its first process has started and still lives, as after `nsenter --no-fork`. */
static bool is_in_use(int namespace, int ours)
{
    if (setns(namespace, CLONE_NEWPID))
        return false;
    pid_t child = fork();
    if (!child)
        _exit(getpid() == 1);
    setns(ours, CLONE_NEWPID);
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) > 0 && !status;
}

struct error *pid_namespace_set_aside(void)
{
    if (!children_start_elsewhere())
        return NULL;
    AUTO_CLOSE int theirs = open(FOR_CHILDREN, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int ours = open(OURS, O_RDONLY | O_CLOEXEC);
    if (setns(ours, CLONE_NEWPID))
        return error_remedy(
            error_system(errno, "cannot record from outside the pid namespace of our children"),
            "give unshare --fork and --mount-proc, or run it inside 'flame record'");
    is_set_aside = true;
    if (is_in_use(theirs, ours))
        callers_namespace = take_descriptor(&theirs);
    return NULL;
}

void pid_namespace_restore(void)
{
    if (is_set_aside && setns(callers_namespace, CLONE_NEWPID))
        unshare(CLONE_NEWPID);
}
