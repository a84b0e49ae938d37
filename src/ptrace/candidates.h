/* The processes that another sampler has seen map code or be forked, and that may so have an
 * interpreter. That sampler's thread offers them, and the tracer takes them. */
#ifndef FLAME_PTRACE_CANDIDATES_H
#define FLAME_PTRACE_CANDIDATES_H

#include <pthread.h>

#include "base/procfs.h"

struct candidate {
    pid_t pid;
    uint64_t forked_at; /* 0 once it has mapped code of its own */
};

/* Zeroed, it is empty. */
struct candidates {
    pthread_mutex_t lock;
    ARRAY(struct candidate) offered;
};

void candidates_offer(struct candidates *candidates, struct candidate candidate);

/* A forked process is held back until it shows that it is not just about to exec, or to ask its
 * parent to trace it. */
void candidates_take_due(struct candidates *candidates, uint64_t now, pid_list *pids);

#endif
