#include "cli/launcher.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/procfs.h"

/* The kernel allows arguments and environment 6 MiB together. */
enum { ENVIRONMENT_LIMIT = 8 << 20 };

/* The strings follow the pointers in one allocation, which `environ` holds from then on. */
static char **environment_from_block(const struct buffer *block)
{
    size_t count = 0;
    for (size_t i = 0; i < block->size; i++)
        count += !block->data[i];
    char **variables = xcalloc(1, (count + 1) * sizeof(char *) + block->size);
    char *text = memcpy(variables + count + 1, block->data, block->size);
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        variables[i] = text;
    return variables;
}

static void adopt_environment(pid_t child)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/environ", child);
    AUTO_BUFFER block = {0};
    struct error *error = file_read(path, ENVIRONMENT_LIMIT, &block);
    if (!error)
        environ = environment_from_block(&block);
    error_destroy(error);
}

void launcher_restore(int *argc, char ***argv)
{
    char **words = *argv;
    if (*argc < 3 || strcmp(words[1], "--environment-of-child") != 0)
        return;
    pid_t child = (pid_t)strtol(words[2], NULL, 10);
    bool is_our_living_child = child > 0 && waitpid(child, NULL, WNOHANG) == 0;
    if (is_our_living_child) {
        if (procfs_shows_our_namespace())
            adopt_environment(child);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    words[2] = words[0];
    *argv += 2;
    *argc -= 2;
}
