/* The one in-memory model, which every reader fills and every writer reads.
 *
 *   moment ─▶ row ─▶ stack ─▶ location ─▶ frame ─▶ function
 *              ├─▶ thread        ├─▶ module
 *              ├─▶ labels        └─▶ symbol
 *              └─▶ metric
 *
 * Tables are interned and only grow. Records refer to each other by id, always to a smaller id
 * within one table. Id 0 means "none" in every table but `metrics` and `rows`. A profile owns all
 * of its memory and belongs to one thread. */
#ifndef FLAME_PROFILE_PROFILE_H
#define FLAME_PROFILE_PROFILE_H

#include "base/buffer.h"
#include "base/string_table.h"
#include "profile/facts.h"

typedef uint32_t module_id, symbol_id, function_id, frame_id, location_id, stack_id;
typedef uint32_t thread_id, labels_id, metric_id, row_id;

/* Numbers in these enums are stored in `.flame` files: add at the end. */
enum module_kind {
    MODULE_UNKNOWN,
    MODULE_PROGRAM, /* the user's own code */
    MODULE_LIBRARY, /* installed with the system */
    MODULE_KERNEL,
    MODULE_JIT,
    MODULE_MARKER, /* not code: [truncated], [other] */
};

enum module_flag {
    /* Locations hold runtime addresses (file offset = address - start + file_offset), not ELF
     * addresses. */
    MODULE_RUNTIME_ADDRESSES = 1 << 0,
    MODULE_HAS_SYMBOLS = 1 << 1,
    MODULE_HAS_LINES = 1 << 2,
    MODULE_HAS_NOTE = 1 << 3, /* it is a runtime's, and a note says what its frames lack */
};

enum compiler { COMPILER_UNKNOWN, COMPILER_GCC, COMPILER_CLANG, COMPILER_RUSTC, COMPILER_GO };

struct module {
    string_id path;
    string_id build_id; /* lower-case hexadecimal */
    uint64_t identity;  /* tells apart files of one path that have no build ID */
    uint64_t start, limit, file_offset;
    uint32_t kind;
    /* The key ends here. */
    uint32_t flags;
    uint32_t compiler;
};

/* A function as the linker placed it, with all that was inlined into it. Its name is that of the
 * outermost frame of its locations. */
struct symbol {
    module_id module;
    uint32_t size;
    uint64_t start; /* an ELF address */
    /* Equal for the same code in another place; 0 where unknown. */
    uint64_t code_hash;
};

/* As in pprof, code of one function from several files is one record per file. */
struct function {
    string_id name;
    string_id linkage_name; /* mangled; may be 0 */
    string_id file;
    uint32_t start_line;
};

struct frame {
    function_id function;
    uint32_t line;
    frame_id inlined_into; /* 0 for a real call */
};

/* A place in the code. For a caller the address lies inside the call instruction. */
struct location {
    uint64_t address;
    module_id module;
    frame_id stated_frame; /* the name that came with the input, if any */
    /* The key ends here. */
    frame_id frame;   /* the innermost one; 0 while there is no name */
    symbol_id symbol; /* 0 where unknown, and outside the user's own code */
    bool looked_up;   /* naming was tried, so do not try again */
    /* For code without a name: how far the address lies from its function's start; 0 if unknown. */
    uint32_t offset_plus_one;
};

/* Only where there is an offset. */
static inline uint64_t location_function_start(const struct location *location)
{
    return location->address + 1 - location->offset_plus_one;
}

/* Stack 0 is empty. */
struct stack {
    stack_id caller;
    location_id location;
};

/* Thread 0 gives its stacks no root frame, as in folded input. */
struct thread {
    uint32_t pid, tid; /* 0 where unknown or merged */
    string_id name;
    string_id executable; /* path */
    string_id command;    /* the command line; only where `--split command` asked for it */
};

/* A list of pprof labels. */
struct labels {
    int64_t number;
    string_id key, text, unit;
    labels_id next;
};

enum metric_role {
    METRIC_PLAIN,
    METRIC_WAITING, /* off-CPU nanoseconds; wall time is this plus the default metric */
    METRIC_BEFORE,  /* the first count of two-count folded text */
    METRIC_MEMORY,  /* see memory_metrics.h */
    METRIC_PEAK,    /* memory at one moment of one process */
    METRIC_ROLE_COUNT
};

/* What follows from a role. Views and writers ask for these, so a new role is one row of the table
 * in profile.c. What is measured (time, bytes or a count) follows from the unit: see weighing.h. */
struct metric_traits {
    bool is_event;    /* it stands alone, and may be the one that is shown by default */
    bool is_interval; /* a moment lasts for its total, in nanoseconds */
    bool is_off_cpu;  /* it adds to wall time, and is drawn as waiting */
    bool is_baseline; /* the shown metric is compared with it */
    bool is_memory;   /* it is sampled by size and by count, and is shown only when asked for */
    bool is_peak;     /* of several runs, the largest stands for all */
};

enum { MOST_DECIMALS = 19 }; /* the powers of ten that fit in 64 bits */

/* One perf event, pprof sample type or column of folded text. */
struct metric {
    string_id name, unit;
    uint32_t role;
    uint32_t decimals;     /* totals are in units of 10^-decimals */
    uint64_t period;       /* the usual total of one sample; 0 where unknown */
    uint64_t count, total; /* sums over the rows, kept by profile_add() */
    bool count_is_known;   /* the counts are numbers of samples */
};

struct row {
    metric_id metric;
    thread_id thread;
    stack_id stack;
    labels_id labels;
    /* The key ends here. */
    uint64_t count; /* samples */
    uint64_t total; /* in the metric's unit */
};

/* When part of a row happened. Waiting starts at `time`; a CPU sample is taken at it. */
struct moment {
    uint64_t time; /* nanoseconds since the start */
    row_id row;
    uint32_t count;
    uint64_t total;
};

/* What a stack weighs when no `--sample-index` says otherwise. */
enum default_weight {
    WEIGH_BY_TOTAL, /* of the default metric */
    WEIGH_BY_COUNT,
    WEIGH_BY_WALL_MICROSECONDS,
};

struct profile {
    struct string_table strings;
    TABLE(struct module) modules;
    TABLE(struct symbol) symbols;
    TABLE(struct function) functions;
    TABLE(struct frame) frames;
    TABLE(struct location) locations;
    TABLE(struct stack) stacks;
    TABLE(struct thread) threads;
    TABLE(struct labels) labels;
    ARRAY(struct metric) metrics;
    TABLE(struct row) rows;

    /* Empty, or it adds up to the rows exactly. In time order for each thread and metric. */
    ARRAY(struct moment) timeline;
    /* Times are exact to this many nanoseconds; moments within one step have lost their order. */
    uint64_t time_step;

    metric_id default_metric;
    enum default_weight default_weight;
    struct fact facts[FACT_COUNT];
    /* Advice that travels with the profile, such as the runtime flag that was missing. */
    ARRAY(string_id) notes;
    /* Events that are not unwound yet (`--no-unwind`); replay/raw_events.h has their form. */
    struct buffer raw_events;

    /* Goes up whenever the profile is rebuilt, which invalidates every id. */
    uint32_t generation;
    /* A sum passed 64 bits and stuck at the maximum. Readers turn this into an error. */
    bool overflowed;
};

#define AUTO_PROFILE AUTO(profile_deinit) struct profile
#define MARKER_TRUNCATED "[truncated]"
#define MARKER_OTHER "[other]"
#define MARKER_UNKNOWN "[unknown]"

void profile_init(struct profile *profile);
/* Accepts a zeroed profile. */
void profile_deinit(struct profile *profile);

/* Each of these returns the id of an equal record, adding one if need be. */
string_id profile_string(struct profile *profile, const char *text); /* null counts as empty */
module_id profile_module(struct profile *profile, const struct module *module);
symbol_id profile_symbol(struct profile *profile, const struct symbol *symbol);
function_id profile_function(struct profile *profile, const struct function *function);
frame_id profile_frame(struct profile *profile, const struct frame *frame);
thread_id profile_thread(struct profile *profile, const struct thread *thread);
labels_id profile_labels(struct profile *profile, const struct labels *labels);
/* `frame` is 0 for an address that may be named later, by setting the location's `frame`. */
location_id profile_location(struct profile *profile, module_id module, uint64_t address,
                             frame_id frame);
location_id profile_marker(struct profile *profile, const char *name);
/* By name, unit and role. */
metric_id profile_metric(struct profile *profile, const struct metric *metric);

const struct metric_traits *metric_traits(const struct metric *metric);

static inline const struct metric_traits *row_traits(const struct profile *profile,
                                                     const struct row *row)
{
    return metric_traits(&profile->metrics.items[row->metric]);
}

static inline stack_id profile_stack(struct profile *profile, stack_id caller, location_id location)
{
    const struct stack stack = {caller, location};
    return table_intern_child(&profile->stacks, &stack, sizeof stack, caller);
}

/* Makes adding the row a little later quicker. */
static inline void profile_expect(const struct profile *profile, const struct row *row)
{
    table_prefetch(&profile->rows, row, offsetof(struct row, count));
}

/* Adds the row's count and total to the row with its key. */
row_id profile_add(struct profile *profile, const struct row *row);
/* The same, and notes when it happened. */
row_id profile_add_at(struct profile *profile, const struct row *row, uint64_t time);

void profile_set_fact(struct profile *profile, enum fact_id fact, uint64_t value);
void profile_set_text_fact(struct profile *profile, enum fact_id fact, const char *text);
/* Does nothing if the profile has the note already. */
void profile_add_note(struct profile *profile, const char *note);

static inline const char *profile_text(const struct profile *profile, string_id id)
{
    return string_table_text(&profile->strings, id);
}

/* Null where the fact is unknown. */
static inline const char *profile_text_fact(const struct profile *profile, enum fact_id fact)
{
    const struct fact *known = &profile->facts[fact];
    return known->known ? profile_text(profile, (string_id)known->value) : NULL;
}

#endif
