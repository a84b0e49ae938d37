/* What is known about a run beside its stacks. A `.flame` file stores a fact under its key, so keys
 * never change, and a new fact needs no new format version. Times are nanoseconds. */
#ifndef FLAME_PROFILE_FACTS_H
#define FLAME_PROFILE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

enum fact_id {
    FACT_NAME,    /* text: the program's or the test's name, never its arguments */
    FACT_SAMPLER, /* text: "perf" or "ptrace" */
    FACT_CPU_MODEL,
    FACT_ARCHITECTURE,
    FACT_FREQUENCY,
    FACT_FINISHED, /* 1 once the recording has ended in good order */
    FACT_EXIT_STATUS,
    FACT_WALL_TIME,
    FACT_COMMAND_CPU_TIME, /* the command and its descendants */
    FACT_RECORDER_CPU_TIME,
    FACT_UNSEEN_KERNEL_TIME, /* known only where the kernel could not be sampled */
    FACT_LOST,               /* samples */
    FACT_LOST_MAPPINGS,      /* mapping and task records */
    FACT_THROTTLED,          /* times that the kernel paused sampling */
    FACT_THINNED,            /* samples counted under a neighbour's stack, under overload */
    FACT_TRUNCATED,          /* samples */
    FACT_JOINED,             /* samples */
    FACT_FILTERED,           /* samples that a filter removed */
    FACT_START_TIME,         /* since 1970; tells whether runs took turns */
    FACT_PEAK_MEMORY,        /* resident bytes of the largest process */
    FACT_CPU_WAIT_TIME,      /* the part of the wall time that was lost waiting for a free CPU */
    FACT_BLOCKED_TIME,       /* the part of the wall time in which no thread wanted a CPU */
    FACT_LOST_WAITS,         /* the part of FACT_LOST that were waits */
    FACT_INPUTS_HASH,        /* of the action's inputs, in a baseline */
    /* The parts of FACT_TRUNCATED whose cause is known. */
    FACT_TRUNCATED_BY_COPY, /* the copy of the stack ended */
    FACT_TRUNCATED_BY_CODE, /* code had neither unwind tables nor a frame pointer */
    FACT_TRUNCATED_BY_FILE, /* the file that holds the code could not be read */
    /* Of `--memory`, and counted rather than sampled. */
    FACT_ALLOCATIONS,
    FACT_ALLOCATED_BYTES,
    /* Large anonymous mappings. They are in the peak and in the stacks, but not in those two. */
    FACT_MAPPED_BYTES,
    FACT_PEAK_HEAP, /* bytes that were live at once, in the process that had the most */
    FACT_RESULTS,   /* text: what a benchmark harness measured (results/stored.h) */
    FACT_COUNT
};

/* How two profiles' values become one. */
enum fact_merge { FACT_KEEP_FIRST, FACT_ADD, FACT_KEEP_LEAST, FACT_KEEP_GREATEST };

struct fact_definition {
    const char *key;
    bool is_text;
    enum fact_merge merge;
};

extern const struct fact_definition fact_definitions[FACT_COUNT];

struct fact {
    bool known;
    uint64_t value; /* a string id for text */
};

#endif
