#include "cli/work_folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"

enum { MOST_OPEN_FOLDERS = 16 };

struct error *work_folder_create(char **path)
{
    const char *parent = file_temporary_directory();
    AUTO_FREE char *absolute = realpath(parent, NULL);
    AUTO_FREE char *name = xasprintf("%s/flame-XXXXXX", absolute ?: parent);
    if (!mkdtemp(name))
        return error_remedy(error_system(errno, "cannot create a folder in %s", parent),
                            "set TMPDIR to one that you may write to");
    *path = TAKE(name);
    return NULL;
}

/* A build may leave folders that are read-only, as Go does with its modules. */
static int make_writable(const char *path, const struct stat *status, int type, struct FTW *place)
{
    if (type == FTW_D || type == FTW_DNR)
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)!remove(path);
    return 0;
}

void work_folder_remove(char **path)
{
    AUTO_FREE char *folder = TAKE(*path);
    if (!folder)
        return;
    nftw(folder, make_writable, MOST_OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
    nftw(folder, remove_entry, MOST_OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT | FTW_DEPTH);
    if (!access(folder, F_OK))
        log_warning("cannot remove all of %s; remove it yourself", folder);
}
