/* What /proc and its memory tell of one thread. Its files are read hundreds of times a second, so
 * they stay open. The thread may end at any moment, which gives false or zeroes. */
#ifndef FLAME_PTRACE_VIEW_H
#define FLAME_PTRACE_VIEW_H

#include "ptrace/registers.h"

enum { VIEW_FILE_COUNT = 5, THREAD_NAME_SIZE = 16 };

struct thread_view {
    pid_t tid;
    int files[VIEW_FILE_COUNT];
};

/* Cheap to read. The times lag by up to a scheduler tick while the thread is on a CPU. */
struct thread_clocks {
    uint64_t cpu;
    uint64_t delay;    /* ready to run, with no CPU to run on */
    uint64_t arrivals; /* how often it has come onto a CPU */
};

struct thread_status {
    char name[THREAD_NAME_SIZE];
    bool is_runnable;
    pid_t pid;
    uint64_t preemptions;
    uint64_t ignored_signals, caught_signals; /* bit 0 is signal 1 */
};

struct sleep_site {
    struct system_call call; /* its number is -1 outside any call, as in a page fault */
    uint64_t sp, pc;
};

struct process_memory {
    uint64_t page_faults; /* of all its threads */
    uint64_t stack_top;   /* of its first */
};

struct thread_view thread_view_of(pid_t tid);
void thread_view_close(struct thread_view *view);

bool thread_view_clocks(struct thread_view *view, struct thread_clocks *clocks);
bool thread_view_status(struct thread_view *view, struct thread_status *status);
/* False while it is runnable. */
bool thread_view_sleep_site(struct thread_view *view, struct sleep_site *site);
struct process_memory thread_view_process_memory(struct thread_view *view);

/* Copies up to the first unreadable page, and returns how many bytes that is. */
size_t thread_view_read(const struct thread_view *view, uint64_t address, void *bytes, size_t size);
/* The thread must be stopped. Writes whole words, to read-only memory too. */
bool thread_view_write(const struct thread_view *view, uint64_t address, const void *words,
                       size_t size);

#endif
