/* Reads the frames of an interpreted language out of a stopped thread. They are on the heap, so the
 * kernel's copy of the stack lacks them, and a thread that runs on would change them under the
 * reader. Everything here is called from one thread. */
#ifndef FLAME_SAMPLE_INTERPRETER_H
#define FLAME_SAMPLE_INTERPRETER_H

#include <sys/types.h>

#include "sample/event.h"

enum frames_outcome {
    FRAMES_READ,
    FRAMES_NONE,        /* the thread is not running the language now */
    FRAMES_INCONSISTENT /* it was stopped in the middle of a change, or its heap is damaged */
};

struct stopped_thread {
    pid_t tid;
    uint64_t thread_pointer; /* the register that locates its thread-local storage */
    uint64_t stack_pointer;
};

struct interpreted_stack {
    const struct interpreted_frame *frames; /* leaf first; valid until the next read or close */
    size_t count;
};

/* What an interpreter keeps about one process, until that ends or replaces its program. */
struct interpreted_process;

struct interpreter {
    const char *language;

    /* Null unless this executable mapping is the language's runtime. If it is one that cannot be
     * read, `*problem` is set to a sentence for the user, which the interpreter owns. */
    struct interpreted_process *(*open)(struct interpreter *interpreter, pid_t pid,
                                        const struct map_event *map, const char **problem);
    /* Accepts null. */
    void (*close)(struct interpreted_process *process);
    enum frames_outcome (*read)(struct interpreted_process *process,
                                const struct stopped_thread *thread,
                                struct interpreted_stack *stack);
    /* Close its processes first. */
    void (*destroy)(struct interpreter *interpreter);
};

#endif
