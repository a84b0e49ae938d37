#include "image/held_files.h"

#include <fcntl.h>
#include <sys/resource.h>

enum { MOST_HELD_FILES = 4096 };

void held_files_init(struct held_files *files)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *files = (struct held_files){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .budget = MIN(limit.rlim_cur / 4 + 1, MOST_HELD_FILES),
    };
    TAILQ_INIT(&files->closable);
}

void held_files_deinit(struct held_files *files)
{
    pthread_mutex_destroy(&files->lock);
}

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* Returns the descriptor that the file had. */
static int let_go(struct held_files *files, struct held_file *file)
{
    if (file->path && file->fd >= 0) {
        TAILQ_REMOVE(&files->closable, file, link);
        files->count--;
    }
    return take_descriptor(&file->fd);
}

static void hold(struct held_files *files, struct held_file *file, int fd)
{
    file->fd = fd;
    if (!file->path || fd < 0)
        return;
    if (files->count == files->budget)
        close(let_go(files, TAILQ_FIRST(&files->closable)));
    TAILQ_INSERT_TAIL(&files->closable, file, link);
    files->count++;
}

struct held_file *held_files_add(struct held_files *files, const struct elf_file *source,
                                 const char *path)
{
    struct held_file *file = xmalloc(sizeof *file);
    *file = (struct held_file){.path = path ? xstrdup(path) : NULL, .version = source->version};
    pthread_mutex_lock(&files->lock);
    hold(files, file, duplicate(source->fd));
    pthread_mutex_unlock(&files->lock);
    return file;
}

void held_files_remove(struct held_files *files, struct held_file *file)
{
    if (!file)
        return;
    pthread_mutex_lock(&files->lock);
    int fd = let_go(files, file);
    pthread_mutex_unlock(&files->lock);
    close_descriptor(&fd);
    free(file->path);
    free(file);
}

int held_files_open(struct held_files *files, struct held_file *file)
{
    pthread_mutex_lock(&files->lock);
    int fd = let_go(files, file);
    if (fd < 0 && file->path)
        fd = open_regular_file(file->path);
    if (!file_has_version(fd, &file->version))
        close_descriptor(&fd);
    hold(files, file, fd);
    int copy = duplicate(fd);
    pthread_mutex_unlock(&files->lock);
    return copy;
}
