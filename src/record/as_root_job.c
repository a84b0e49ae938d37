#include "record/as_root_job.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/procfs.h"
#include "sample/sudo.h"

enum { PIECE_SIZE = 32 << 10, END_OF_DESCRIPTORS = -1 };

/* One walk over the options serves both directions. */
struct crossing {
    int socket;
    struct arena *storage; /* null when sending */
    bool broken;
};

struct process_state {
    struct rlimit limits[RLIM_NLIMITS];
    sigset_t blocked, ignored;
    mode_t umask;
    bool quiet;
};

static void cross(struct crossing *crossing, void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !crossing->broken; done += PIECE_SIZE) {
        char *piece = (char *)bytes + done;
        size_t piece_size = MIN(size - done, PIECE_SIZE);
        crossing->broken = crossing->storage
                               ? !sudo_receive(crossing->socket, piece, piece_size, NULL)
                               : !sudo_send(crossing->socket, piece, piece_size, -1);
    }
}

/* Returns this end's copy of the `*size` bytes, which is null for none. */
static void *cross_block(struct crossing *crossing, const void *block, size_t *size)
{
    cross(crossing, size, sizeof *size);
    if (crossing->broken || !*size)
        return NULL;
    void *copy = crossing->storage ? arena_allocate(crossing->storage, *size) : (void *)block;
    cross(crossing, copy, *size);
    return crossing->broken ? NULL : copy;
}

static char *cross_text(struct crossing *crossing, const char *text)
{
    size_t size = text && !crossing->storage ? strlen(text) + 1 : 0;
    return cross_block(crossing, text, &size);
}

static char *const *cross_words(struct crossing *crossing, char *const *words)
{
    size_t size = 0;
    if (words && !crossing->storage)
        for (size = sizeof *words; words[size / sizeof *words - 1]; size += sizeof *words)
            ;
    char **copy = cross_block(crossing, words, &size);
    for (char **word = copy; word && *word; word++)
        *word = cross_text(crossing, *word);
    return copy;
}

static void cross_pids(struct crossing *crossing, pid_list *pids)
{
    size_t size = pids->count * sizeof(pid_t);
    pids->items = cross_block(crossing, pids->items, &size);
}

static void cross_options(struct crossing *crossing, struct record_options *options)
{
    cross(crossing, options, sizeof *options);
    options->command = cross_words(crossing, options->command);
    options->environment = cross_words(crossing, options->environment);
    options->directory = cross_text(crossing, options->directory);
    size_t cpus_size = options->pinned_cpus ? sizeof(cpu_set_t) : 0;
    options->pinned_cpus = cross_block(crossing, options->pinned_cpus, &cpus_size);
    options->profile_path = cross_text(crossing, options->profile_path);
    options->name = cross_text(crossing, options->name);
    options->symbol_directory = cross_text(crossing, options->symbol_directory);
    cross_pids(crossing, &options->sampler.processes);
    cross_pids(crossing, &options->sampler.threads);
}

static struct process_state capture_state(const struct inherited_signals *signals)
{
    struct process_state state;
    memset(&state, 0, sizeof state);
    state.blocked = signals->mask;
    state.quiet = log_is_quiet();
    state.umask = umask(0);
    umask(state.umask);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &state.limits[resource]);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = signals->child_action;
        if ((signal == SIGCHLD || !sigaction(signal, NULL, &action)) &&
            action.sa_handler == SIG_IGN)
            sigaddset(&state.ignored, signal);
    }
    return state;
}

static void apply_state(const struct process_state *state)
{
    log_set_quiet(state->quiet);
    umask(state->umask);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        setrlimit(resource, &state->limits[resource]);
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&state->ignored, number) ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &state->blocked, NULL);
}

/* A terminal stays as sudo provides it: sudo may have put one of its own in between. */
static bool send_descriptors(int socket)
{
    AUTO_FREE pid_list numbers = {0};
    procfs_list_descriptors(&numbers);
    array_for_each (fd, &numbers)
        if (!fcntl(*fd, F_GETFD) && !(*fd <= STDERR_FILENO && isatty(*fd)) &&
            !sudo_send(socket, fd, sizeof *fd, *fd))
            return false;
    AUTO_CLOSE int folder = open(".", O_PATH | O_CLOEXEC);
    return sudo_send(socket, &(int){END_OF_DESCRIPTORS}, sizeof(int), folder);
}

static bool adopt_descriptors(int *socket)
{
    int number;
    int fd;
    while (sudo_receive(*socket, &number, sizeof number, &fd)) {
        if (number == fd) {
            fcntl(fd, F_SETFD, 0);
            continue;
        }
        AUTO_CLOSE int received = fd;
        if (number == END_OF_DESCRIPTORS)
            return !fchdir(received);
        if (number == *socket)
            *socket = fcntl(*socket, F_DUPFD_CLOEXEC, 0);
        if (dup2(received, number) < 0)
            return false;
    }
    return false;
}

bool as_root_send_job(int socket, const struct record_options *options,
                      const struct inherited_signals *signals)
{
    struct crossing crossing = {socket};
    struct record_options copy = *options;
    copy.environment = copy.environment ?: environ;
    struct process_state state = capture_state(signals);
    cross_options(&crossing, &copy);
    cross(&crossing, &state, sizeof state);
    return !crossing.broken && send_descriptors(socket);
}

struct error *as_root_adopt_job(int *socket, struct record_options *options, struct arena *storage)
{
    struct crossing crossing = {*socket, storage};
    struct process_state state = {0};
    cross_options(&crossing, options);
    cross(&crossing, &state, sizeof state);
    if (crossing.broken)
        return error_new("the flame that ran sudo has gone");
    apply_state(&state);
    if (!adopt_descriptors(socket))
        return error_system(errno, "cannot take over the caller's descriptors and folder");
    return NULL;
}
