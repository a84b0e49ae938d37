#include "options/record_options.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/units.h"
#include "perf/catalogue.h"
#include "perf/request.h"
#include "stream/writer.h"

enum { LARGEST_PID = 1 << 22, SMALLEST_STACK_COPY = 512 };

/* As in perf, each -e adds to the list. */
static struct error *parse_events(const struct option_spec *spec, const char *value, void *field)
{
    struct sampler_options *options = field;
    if (!*value)
        return error_usage("the name is empty; give an event, such as cpu-clock");
    AUTO_FREE char *list = xasprintf("%s,%s", options->events, value);
    struct perf_event_list events;
    TRY(perf_catalogue_parse(list, &events));
    if (strlen(list) >= sizeof options->events)
        return error_usage("the list of events is longer than %zu bytes; name each event once",
                           sizeof options->events);
    memcpy(options->events, list, strlen(list) + 1);
    return NULL;
}

static struct error *parse_call_graph(const struct option_spec *spec, const char *value,
                                      void *field)
{
    struct record_options *options = field;
    size_t length = strcspn(value, ",");
    AUTO_FREE char *mode = xstrndup(value, length);
    TRY(option_choice(&(struct option_spec){.value_name = "dwarf|fp|none"}, mode,
                      &options->call_graph));
    options->sampler.no_stack_copy = options->call_graph != CALL_GRAPH_DWARF;
    options->sampler.no_call_chain = options->call_graph == CALL_GRAPH_NONE;
    options->sampler.stack_bytes = 0;
    if (!value[length])
        return NULL;
    if (options->call_graph != CALL_GRAPH_DWARF)
        return error_usage("only dwarf takes a size, as in dwarf,16384");
    return option_bytes(spec, value + length + 1, &options->sampler.stack_bytes);
}

static struct error *parse_pids(const struct option_spec *spec, const char *value, void *field)
{
    static const char separators[] = ", \t\r\n";
    pid_list *pids = field;
    const char *next = value + strspn(value, separators);
    do {
        size_t length = strcspn(next, separators);
        AUTO_FREE char *word = xstrndup(next, length);
        uint64_t pid;
        TRY(option_count(spec, word, &pid));
        array_push(pids, (pid_t)pid);
        next += length + strspn(next + length, separators);
    } while (*next);
    return NULL;
}

/* A number of pages or, as perf allows, a size with a unit. */
static struct error *parse_pages(const struct option_spec *spec, const char *value, void *field)
{
    uint64_t pages;
    TRY(parse_bytes(value, &pages));
    if (value[strspn(value, "0123456789")])
        pages /= (uint64_t)getpagesize();
    if (pages < spec->least || pages > spec->most || !powerof2(pages))
        return error_usage("'%s' is not a power of two from %s to %s pages; try 512 or 2M", value,
                           format_count(spec->least).text, format_count(spec->most).text);
    *(uint64_t *)field = pages;
    return NULL;
}

static struct error *parse_descriptor(const struct option_spec *spec, const char *value,
                                      void *field)
{
    uint64_t fd;
    TRY(option_count(spec, value, &fd));
    int flags = fcntl((int)fd, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return error_usage("descriptor %d is not open for writing; open it as in '3>started'",
                           (int)fd);
    *(int *)field = (int)fd;
    return NULL;
}

#define FIELD(name) offsetof(struct record_options, name)

const struct option_spec record_option_specs[] = {
    {"frequency|F|freq", "HZ", option_count, FIELD(sampler.frequency),
     "Samples for each second of CPU time (default: 997; with ptrace or --python, 199)", 1, 100000},
    {"event|e", "NAME,...", parse_events, FIELD(sampler),
     "What to sample: cpu-clock (the default), page-faults, cycles and others; may be repeated"},
    {"max-size", "SIZE", option_bytes, FIELD(max_size),
     "The profile gets coarser rather than larger than this (default: 16M)", STREAM_SMALLEST_BOUND,
     UINT64_C(1) << 30},
    {"timeout", "TIME", option_duration, FIELD(timeout),
     "End the command after this long, keep the profile, and exit with 124"},
    {"off-cpu|trace-offcpu", NULL, option_true, FIELD(sampler.off_cpu),
     "Show waiting too: stacks weigh wall-clock microseconds"},
    {"jit", NULL, option_true, FIELD(jit),
     "Set the environment so that Node, the JVM and .NET name their code; see also --python"},
    {"python", NULL, option_true, FIELD(python),
     "Show Python functions among the native ones, by briefly stopping the threads that run them"},
    {"memory", NULL, option_true, FIELD(memory),
     "Record the heap too: who allocates, who holds the peak, and what is left at exit"},
    {"sudo", NULL, option_true, FIELD(sampler.sudo),
     "Where sampling is refused, get permission through 'sudo -n'; the command still runs as you"},
    {"root", NULL, option_true, FIELD(as_root),
     "Run the command as root through sudo, environment kept; the outputs are still yours"},
    {"sampler", "auto|perf|ptrace", option_choice, FIELD(sampler.choice),
     "How to sample; auto takes ptrace where perf events are refused"},
    {"pid|p", "PID,...", parse_pids, FIELD(sampler.processes), "Sample running processes", 1,
     LARGEST_PID},
    {"tid|t", "TID,...", parse_pids, FIELD(sampler.threads), "Sample running threads", 1,
     LARGEST_PID},
    {"all-cpus|a", NULL, option_true, FIELD(sampler.all_cpus), "Sample the whole machine"},
    {"duration", "TIME", option_duration, FIELD(duration),
     "Stop sampling after this long; a command runs on to its end", MILLISECOND},
    {"no-inherit", NULL, option_true, FIELD(sampler.no_inherit),
     "Leave out new threads and child processes"},
    {"exit-with-parent", NULL, option_true, FIELD(exit_with_parent),
     "Stop, as on SIGTERM, when the process that started flame ends"},
    {"start-profiling-fd", "N", parse_descriptor, FIELD(start_fd),
     "Write STARTED to this descriptor once sampling runs", 0, INT_MAX},
    {"call-graph", "dwarf[,BYTES]|fp|none", parse_call_graph, 0,
     "Unwind a copy of the stack (dwarf, 64K), follow frame pointers, or keep only the leaf",
     SMALLEST_STACK_COPY, 1 << 16},
    {"post-unwind", NULL, option_constant, FIELD(unwind_time),
     "Spool raw samples and unwind them after the command ends", UNWIND_AFTERWARDS},
    {"no-post-unwind", NULL, option_constant, FIELD(unwind_time),
     "Unwind while recording (the default)", UNWIND_LIVE},
    {"no-unwind", NULL, option_constant, FIELD(unwind_time),
     "Keep raw samples in the profile, to unwind when it is read; they hold stack memory, "
     "arguments and environment included",
     UNWIND_WHEN_READ},
    {"no-callchain-joiner", NULL, option_true, FIELD(no_joiner),
     "Do not complete a cut stack from the samples around it"},
    {"callchain-joiner-min-matching-nodes", "N", option_count, FIELD(joiner_min_matching_nodes),
     "Frames that two samples must share to be joined (default: 1)", 1, 100000},
    {"mmap-pages|m", "PAGES", parse_pages, FIELD(sampler.ring_pages),
     "Size of each CPU's ring of samples (default: 8M at 997 Hz)", PERF_FEWEST_RING_PAGES,
     PERF_MOST_RING_PAGES},
    {"no-dump-symbols", NULL, option_true, FIELD(no_dump_symbols),
     "Leave the names of user code for a later --symbols"},
    {"no-dump-kernel-symbols", NULL, option_true, FIELD(no_dump_kernel_symbols),
     "Leave the names of kernel code for later"},
    {0},
};

struct error *record_options_check(const struct record_options *options)
{
    const struct sampler_options *sampler = &options->sampler;
    if (!options->command && !sampler_options_attach(sampler))
        return error_usage("nothing to record; give a command, as in 'flame record -- make', or "
                           "--pid, --tid or --all-cpus");
    if (sampler->all_cpus && (sampler->processes.count || sampler->threads.count))
        return error_usage("--all-cpus already covers every process; drop it, or --pid and --tid");
    if (options->jit && !options->command)
        return error_usage("--jit sets the environment of a command; give one, or drop the flag");
    if (options->memory && (sampler_options_attach(sampler) || sampler->no_inherit))
        return error_usage("--memory follows a command and its children from their start; drop "
                           "it, or --pid, --tid, --all-cpus and --no-inherit");
    if (options->memory && options->unwind_time != UNWIND_LIVE)
        return error_usage("--memory unwinds while it records; drop it, or --post-unwind and "
                           "--no-unwind");
    struct perf_event_list events;
    TRY(perf_catalogue_parse(sampler->events, &events));
    const struct perf_event_choice *timer = perf_event_list_timer(&events);
    if (sampler->off_cpu && !timer->is_clock)
        return error_usage("--off-cpu adds waiting time to CPU time, and %s is not time; add "
                           "-e cpu-clock, or drop -e",
                           timer->name);
    if (options->python && (!perf_event_list_is_one_clock(&events) || sampler->all_cpus ||
                            options->call_graph != CALL_GRAPH_DWARF))
        return error_usage(
            "--python samples the time and whole stacks of chosen processes; drop %s",
            sampler->all_cpus                         ? "--all-cpus"
            : options->call_graph != CALL_GRAPH_DWARF ? "--call-graph"
                                                      : "--event");
    if (sampler->choice == SAMPLER_PTRACE &&
        (!perf_event_list_is_one_clock(&events) || sampler->all_cpus))
        return error_usage("the ptrace sampler cannot do %s; use --sampler perf",
                           sampler->all_cpus ? "--all-cpus" : "events other than cpu-clock");
    return NULL;
}

void record_options_deinit(struct record_options *options)
{
    free(TAKE(options->sampler.processes.items));
    free(TAKE(options->sampler.threads.items));
}
