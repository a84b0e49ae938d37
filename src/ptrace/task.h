/* What /proc and its memory tell of one thread. Its files are read hundreds of times a second, so
 * they stay open. The thread may end at any moment, which gives false or zeroes. */
#ifndef FLAME_PTRACE_TASK_H
#define FLAME_PTRACE_TASK_H

#include <sys/stat.h>

#include "ptrace/registers.h"

enum { TASK_FILE_COUNT = 5, THREAD_NAME_SIZE = 16 };

struct proc_task {
    pid_t tid;
    int files[TASK_FILE_COUNT];
};

/* Cheap to read. The times lag by up to a scheduler tick while the thread is on a CPU. */
struct thread_clocks {
    uint64_t cpu;
    uint64_t run_delay;  /* ready to run, with no CPU to run on */
    uint64_t timeslices; /* how often it has come onto a CPU */
};

struct thread_status {
    char name[THREAD_NAME_SIZE];
    bool is_runnable, has_pending_signal;
    pid_t pid;
    uint64_t preemptions;
    uint64_t ignored_signals, caught_signals; /* bit 0 is signal 1 */
};

struct blocked_at {
    struct system_call call; /* its number is -1 outside any call, as in a page fault */
    uint64_t sp, pc;
};

struct process_memory {
    uint64_t page_faults; /* of all its threads */
    uint64_t stack_top;   /* of its first */
};

struct proc_task proc_task_of(pid_t tid);
void proc_task_close(struct proc_task *task);

bool proc_task_clocks(struct proc_task *task, struct thread_clocks *clocks);
bool proc_task_status(struct proc_task *task, struct thread_status *status);
/* False while it is runnable. */
bool proc_task_blocked_at(struct proc_task *task, struct blocked_at *site);
struct process_memory proc_task_process_memory(struct proc_task *task);

/* Copies up to the first unreadable page, and returns how many bytes that is. */
size_t proc_task_read(const struct proc_task *task, uint64_t address, void *bytes, size_t size);
/* The thread must be stopped. Writes whole words, to read-only memory too. */
bool proc_task_write(const struct proc_task *task, uint64_t address, const void *words,
                     size_t size);
/* Writes them to the unused stack below `sp` and its red zone. Returns their address, or 0. */
uint64_t proc_task_push(const struct proc_task *task, uint64_t sp, const void *words, size_t size);

/* What one of its descriptors refers to. */
struct stat proc_task_descriptor(const struct proc_task *task, uint64_t fd);

#endif
