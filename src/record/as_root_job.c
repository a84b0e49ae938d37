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
struct transfer {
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

static void transfer_bytes(struct transfer *transfer, void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !transfer->broken; done += PIECE_SIZE) {
        char *piece = (char *)bytes + done;
        size_t piece_size = MIN(size - done, PIECE_SIZE);
        transfer->broken = transfer->storage
                               ? !sudo_receive(transfer->socket, piece, piece_size, NULL)
                               : !sudo_send(transfer->socket, piece, piece_size, -1);
    }
}

/* Returns this end's copy of the `*size` bytes, which is null for none. */
static void *transfer_block(struct transfer *transfer, const void *block, size_t *size)
{
    transfer_bytes(transfer, size, sizeof *size);
    if (transfer->broken || !*size)
        return NULL;
    void *copy = transfer->storage ? arena_allocate(transfer->storage, *size) : (void *)block;
    transfer_bytes(transfer, copy, *size);
    return transfer->broken ? NULL : copy;
}

static char *transfer_text(struct transfer *transfer, const char *text)
{
    size_t size = text && !transfer->storage ? strlen(text) + 1 : 0;
    return transfer_block(transfer, text, &size);
}

static char *const *transfer_words(struct transfer *transfer, char *const *words)
{
    size_t size = 0;
    if (words && !transfer->storage)
        for (size = sizeof *words; words[size / sizeof *words - 1]; size += sizeof *words)
            ;
    char **copy = transfer_block(transfer, words, &size);
    for (char **word = copy; word && *word; word++)
        *word = transfer_text(transfer, *word);
    return copy;
}

static void transfer_pids(struct transfer *transfer, pid_list *pids)
{
    size_t size = pids->count * sizeof(pid_t);
    pids->items = transfer_block(transfer, pids->items, &size);
}

static void transfer_options(struct transfer *transfer, struct record_options *options)
{
    transfer_bytes(transfer, options, sizeof *options);
    options->command = transfer_words(transfer, options->command);
    options->environment = transfer_words(transfer, options->environment);
    options->directory = transfer_text(transfer, options->directory);
    size_t cpus_size = options->pinned_cpus ? sizeof(cpu_set_t) : 0;
    options->pinned_cpus = transfer_block(transfer, options->pinned_cpus, &cpus_size);
    options->profile_path = transfer_text(transfer, options->profile_path);
    options->name = transfer_text(transfer, options->name);
    options->symbol_directory = transfer_text(transfer, options->symbol_directory);
    transfer_pids(transfer, &options->sampler.processes);
    transfer_pids(transfer, &options->sampler.threads);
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
    struct transfer transfer = {socket};
    struct record_options copy = *options;
    copy.environment = copy.environment ?: environ;
    struct process_state state = capture_state(signals);
    transfer_options(&transfer, &copy);
    transfer_bytes(&transfer, &state, sizeof state);
    return !transfer.broken && send_descriptors(socket);
}

struct error *as_root_adopt_job(int *socket, struct record_options *options, struct arena *storage)
{
    struct transfer transfer = {*socket, storage};
    struct process_state state = {0};
    transfer_options(&transfer, options);
    transfer_bytes(&transfer, &state, sizeof state);
    if (transfer.broken)
        return error_new("the flame that ran sudo has gone");
    apply_state(&state);
    if (!adopt_descriptors(socket))
        return error_system(errno, "cannot take over the caller's descriptors and folder");
    return NULL;
}
