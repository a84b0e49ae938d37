#include "ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/remote_memory.h"

enum file { CLOCKS, STATUS, SYSCALL, THREAD_STAT, PROCESS_STAT };

/* Fields of stat, as proc(5) counts them. */
enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TICKS = 14, SYSTEM_TICKS = 15, STACK_TOP = 28 };
enum { LONGEST_TEXT = 16 << 10, RED_ZONE = 128 };

struct text {
    char bytes[LONGEST_TEXT];
};

struct proc_task proc_task_of(pid_t tid)
{
    struct proc_task task = {tid};
    memset(task.files, -1, sizeof task.files);
    return task;
}

void proc_task_close(struct proc_task *task)
{
    for (size_t i = 0; i < LENGTH_OF(task->files); i++)
        close_descriptor(&task->files[i]);
}

static int open_file(pid_t tid, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/%s", tid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(struct proc_task *task, enum file file, struct text *text)
{
    static const char *const names[TASK_FILE_COUNT] = {"schedstat", "status", "syscall", "stat",
                                                       "../../stat"};
    int *fd = &task->files[file];
    bool is_new = *fd < 0;
    if (is_new)
        *fd = open_file(task->tid, names[file]);
    ssize_t length = pread(*fd, text->bytes, sizeof text->bytes - 1, 0);
    /* However many threads there are, half of the descriptors are left to others. */
    if (is_new && *fd > getdtablesize() / 2)
        close_descriptor(fd);
    text->bytes[MAX(length, 0)] = '\0';
    return length > 0;
}

static uint64_t stat_field(const struct text *text, int field)
{
    int64_t value = procfs_stat_field(text->bytes, field);
    return (uint64_t)MAX(value, 0);
}

bool proc_task_clocks(struct proc_task *task, struct thread_clocks *clocks)
{
    struct text text;
    if (read_text(task, CLOCKS, &text)) {
        char *next = text.bytes;
        clocks->cpu = strtoull(next, &next, 10);
        clocks->run_delay = strtoull(next, &next, 10);
        clocks->timeslices = strtoull(next, &next, 10);
        return true;
    }
    /* A kernel without CONFIG_SCHED_INFO counts only in hundredths of a second. */
    if (!read_text(task, THREAD_STAT, &text))
        return false;
    uint64_t ticks = stat_field(&text, USER_TICKS) + stat_field(&text, SYSTEM_TICKS);
    *clocks = (struct thread_clocks){.cpu = ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK))};
    return true;
}

static uint64_t status_number(const struct text *text, const char *label, int base)
{
    const char *found = strstr(text->bytes, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

/* The first line, in which line breaks and backslashes are escaped. */
static void status_name(const struct text *text, char name[THREAD_NAME_SIZE])
{
    const char *next = text->bytes + strlen("Name:\t");
    for (size_t i = 0; i < THREAD_NAME_SIZE - 1 && *next != '\n'; i++, next++)
        name[i] = (char)(*next == '\\' && *++next == 'n' ? '\n' : *next);
}

bool proc_task_status(struct proc_task *task, struct thread_status *status)
{
    struct text text;
    if (!read_text(task, STATUS, &text))
        return false;
    *status = (struct thread_status){
        .is_runnable = strstr(text.bytes, "\nState:\tR"),
        .pid = (pid_t)status_number(&text, "\nTgid:", 10),
        .preemptions = status_number(&text, "\nnonvoluntary_ctxt_switches:", 10),
        .has_pending_signal =
            (status_number(&text, "\nSigPnd:", 16) | status_number(&text, "\nShdPnd:", 16)) &
            ~status_number(&text, "\nSigBlk:", 16),
        .ignored_signals = status_number(&text, "\nSigIgn:", 16),
        .caught_signals = status_number(&text, "\nSigCgt:", 16),
    };
    status_name(&text, status->name);
    return true;
}

/* "running", "-1 SP PC", or "NUMBER ARGUMENT... SP PC". */
bool proc_task_blocked_at(struct proc_task *task, struct blocked_at *site)
{
    struct text text;
    if (!read_text(task, SYSCALL, &text) || *text.bytes == 'r')
        return false;
    char *next = text.bytes;
    site->call.number = strtol(next, &next, 10);
    for (size_t i = 0; i < CALL_ARGUMENT_COUNT && site->call.number >= 0; i++)
        site->call.arguments[i] = strtoull(next, &next, 16);
    site->sp = strtoull(next, &next, 16);
    site->pc = strtoull(next, &next, 16);
    return site->sp;
}

struct process_memory proc_task_process_memory(struct proc_task *task)
{
    struct text text;
    read_text(task, PROCESS_STAT, &text);
    return (struct process_memory){
        stat_field(&text, MINOR_FAULTS) + stat_field(&text, MAJOR_FAULTS),
        stat_field(&text, STACK_TOP),
    };
}

size_t proc_task_read(const struct proc_task *task, uint64_t address, void *bytes, size_t size)
{
    ssize_t length = remote_memory_read(task->tid, address, bytes, size);
    return (size_t)MAX(length, 0);
}

bool proc_task_write(const struct proc_task *task, uint64_t address, const void *words, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(long)) {
        long word;
        memcpy(&word, (const char *)words + done, sizeof word);
        if (ptrace(PTRACE_POKEDATA, task->tid, address + done, word))
            return false;
    }
    return true;
}

uint64_t proc_task_push(const struct proc_task *task, uint64_t sp, const void *words, size_t size)
{
    uint64_t address = sp - RED_ZONE - size;
    return proc_task_write(task, address, words, size) ? address : 0;
}

struct stat proc_task_descriptor(const struct proc_task *task, uint64_t fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", task->tid, (int)fd);
    struct stat status;
    return stat(path, &status) ? (struct stat){0} : status;
}
