#include "record/hidden_programs.h"

#include <sys/stat.h>

#include "base/procfs.h"

static bool has_our_credentials(const char *status)
{
    static const char *const fields[] = {"Uid", "Gid", "CapPrm"};
    AUTO_FREE char *own_status = procfs_read("/proc/self/status");
    for (size_t i = 0; i < LENGTH_OF(fields); i++) {
        AUTO_FREE char *theirs = procfs_field(status, fields[i]);
        AUTO_FREE char *ours = procfs_field(own_status, fields[i]);
        if (theirs && ours && strcmp(theirs, ours) != 0)
            return false;
    }
    return true;
}

char *hidden_program_explain(const struct event *exit)
{
    if (exit->pid != exit->tid || !geteuid())
        return NULL;
    /* The files of a hidden process belong to root. */
    AUTO_FREE char *path = xasprintf("/proc/%u/status", exit->pid);
    struct stat file;
    if (stat(path, &file) || file.st_uid == geteuid() || !procfs_is_alive((pid_t)exit->pid))
        return NULL;
    AUTO_FREE char *status = procfs_read("%s", path);
    if (!status)
        return NULL;
    if (has_our_credentials(status))
        return xstrdup(
            "The command ran a program that you may execute but not read, and the kernel "
            "hides such a program and its children. Make it readable (chmod +r), or use "
            "--root, which also helps if it had privileges and has dropped them.");
    return xstrdup(
        "The command ran a setuid program, such as sudo, or another privileged one, and the "
        "kernel hides that and its children. To see them, use --root.");
}
