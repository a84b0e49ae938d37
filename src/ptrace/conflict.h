/* Programs that cannot work under a tracer, and how to get out of their way. */
#ifndef FLAME_PTRACE_CONFLICT_H
#define FLAME_PTRACE_CONFLICT_H

#include "base/table.h"
#include "ptrace/task.h"

enum conflict {
    CONFLICT_NONE,
    CONFLICT_DEBUGGER,       /* it traces its children, and a thread has only one tracer */
    CONFLICT_LEAK_CHECKER,   /* it traces itself when it exits */
    CONFLICT_PRIVILEGE,      /* the kernel withheld its setuid, setgid or capabilities */
    CONFLICT_PRIVILEGE_LOST, /* likewise, and its exec could not be repeated */
    CONFLICT_UNREADABLE,     /* we may not read its file, and so not its memory either */
    CONFLICT_OTHER_USER,
    CONFLICT_COUNT
};

struct inspected_program {
    uint64_t device, inode, changed; /* the key */
    enum conflict conflict;
};

/* Saves reading a program's symbols at every exec. */
typedef TABLE(struct inspected_program) program_table;

/* The process is stopped at the end of an exec. */
enum conflict conflict_find(program_table *programs, pid_t pid);

/* Sets up a process with CONFLICT_PRIVILEGE to repeat its exec as soon as it is detached. */
bool conflict_repeat_exec(const struct proc_task *task);

/* A sentence for the profile, which the caller frees. */
char *conflict_describe(enum conflict conflict, const char *name);

#endif
