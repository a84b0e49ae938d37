#include "sample/proc_mount.h"

#include <sched.h>
#include <sys/mount.h>

#include "base/procfs.h"

bool proc_mount_ensure(void)
{
    /* MS_SLAVE keeps the new mount from spreading to the namespace that we came from. */
    return procfs_shows_our_namespace() ||
           (!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) &&
            !mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL));
}
