#include "preload/process.h"

#include <sys/stat.h>

#include "preload/foreign.h"
#include "preload/queue.h"
#include "preload/rates.h"
#include "preload/target.h"

struct heap_settings heap_settings = {HEAP_SETTINGS_MARKER};
struct library library;
__thread struct thread_state this_thread __attribute__((tls_model("initial-exec")));

static struct heap_shared *open_shared(void)
{
    long fd = system_open(heap_settings.shared_path, O_RDWR);
    if (fd < 0)
        return NULL;
    struct stat file = {0};
    system_call(fstat, fd, (long)&file);
    bool is_ours =
        file.st_dev == heap_settings.shared_device && file.st_ino == heap_settings.shared_inode;
    struct heap_shared *shared = is_ours ? system_map(HEAP_SHARED_SIZE, fd) : NULL;
    system_call(close, fd);
    if (shared) /* it holds the stacks of other processes */
        system_call(madvise, (long)shared, HEAP_SHARED_SIZE, MADV_DONTDUMP);
    return shared;
}

static bool has_sanitizer(void)
{
    static const char names[][16] = {"__asan_init", "__tsan_init", "__msan_init", "__lsan_init",
                                     "__hwasan_init"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (symbols_program_defines(names[i]))
            return true;
    return false;
}

void library_start(void)
{
    if (library.has_started)
        return;
    library.has_started = true;
    for (struct next_function *next = __start_next_functions; next < __stop_next_functions; next++)
        next->address = symbols_find_next(next->name);
    library.shared = open_shared();
    if (!library.shared)
        return;
    library.shared->loading--;
    if (has_sanitizer()) {
        library.shared->obstacles[OBSTACLE_SANITIZER]++;
        return;
    }
    static const char allocators[][12] = {"malloc", "mallocx", "mi_malloc", "tc_malloc"};
    for (size_t i = 0; i < sizeof allocators / sizeof *allocators; i++)
        library.allocators[i] = symbols_library_of(allocators[i]);
    library.loader = symbols_library_of("_r_debug");
    library.has_own_malloc = symbols_program_defines("malloc");
    struct process_state *process = system_map(sizeof *process, -1);
    if (process)
        system_call(madvise, (long)process, sizeof *process, MADV_WIPEONFORK);
    library.process = process;
}

struct task_ids {
    uint32_t pid, tid;
};

/* As the recorder knows them, which in a pid namespace of the command's is not as we do. */
static struct task_ids task_ids(bool may_differ)
{
    struct task_ids ids = {(uint32_t)system_call(getpid, 0), (uint32_t)system_call(gettid, 0)};
    char link[32] = "";
    if (!may_differ || !library.shared->pids_are_those_of_proc ||
        system_call(readlinkat, AT_FDCWD, (long)"/proc/thread-self", (long)link, sizeof link - 1) <
            0)
        return ids;
    ids = (struct task_ids){0};
    uint32_t *number = &ids.pid;
    for (const char *next = link; *next; next++) {
        if (*next >= '0' && *next <= '9')
            *number = *number * 10 + (uint32_t)(*next - '0');
        else
            number = &ids.tid;
    }
    return ids;
}

static bool attach_process(struct process_state *process)
{
    struct heap_process *shared = (struct heap_process *)queue_reserve(HEAP_PROCESS, 0);
    if (!shared)
        return false;
    shared->live = shared->peak = shared->recent_peak = 0;
    shared->threads = shared->is_in_exec = 0;
    shared->hides_memory = library.has_own_malloc;
    shared->record.tid = task_ids(true).pid;
    process->own_pid = system_call(getpid, 0);
    process->shared = shared;
    queue_push(&shared->record);
    process->identity = queue_now() + (uint64_t)process->own_pid;
    return true;
}

bool thread_attach(void)
{
    struct process_state *process = library.process;
    if (library.shared->is_closed || (!process->identity && !attach_process(process)))
        return false;
    /* The child of a vfork() would leave its id to the thread whose memory it has borrowed. */
    if (system_call(getpid, 0) != process->own_pid)
        return false;
    struct heap_thread *shared = (struct heap_thread *)queue_reserve(HEAP_THREAD, 0);
    if (!shared)
        return false;
    shared->calls = shared->bytes = 0;
    shared->change = shared->highest = 0;
    shared->record.tid = task_ids(process->shared->record.tid != process->own_pid).tid;
    process->shared->threads++;
    queue_push(&shared->record);
    this_thread.shared = shared;
    this_thread.last_chunk = NULL;
    this_thread.random = queue_now() * UINT64_C(0x9e3779b97f4a7c15) + shared->record.tid;
    rates_update();
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.identity = process->identity;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.process = process;
    return true;
}

static void follow_fork(void)
{
    struct process_state *process = library.process;
    /* Before Linux 4.14 nothing was wiped. */
    if (process->identity && process->own_pid != system_call(getpid, 0)) {
        process->identity = 0;
        process->has_reported_code = false;
        for (size_t i = 0; i < SHADOW_TABLE_SIZE; i++)
            process->shadow.entries[i] = NULL;
    }
    thread_is_watched();
}

static void restore_environment(char **environment)
{
    char **kept = environment;
    for (; *environment; environment++) {
        const char *list = plain_after(*environment, PRELOAD_VARIABLE) ?: "";
        const char *rest = plain_after(list, heap_settings.library_path)
                               ?: plain_after(list, heap_settings.operators_library_path);
        if (!rest || *rest != ':')
            *kept++ = *environment;
    }
    while (kept < environment)
        *kept++ = NULL;
}

__attribute__((constructor)) static void construct(int count, char **arguments, char **environment)
{
    library_start();
    restore_environment(environment);
    if (&__environ && __environ)
        restore_environment(__environ);
    if (thread_is_watched() && __register_atfork)
        __register_atfork(NULL, NULL, follow_fork, NULL);
}

void *memset(void *start, int value, size_t size)
{
    for (volatile char *byte = start; size--; byte++)
        *byte = (char)value;
    return start;
}
