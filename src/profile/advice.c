/* quality_advise(). Each rule speaks only when its fault is large enough to mislead, and
 * names a cause or a remedy only if the profile holds evidence for it. */
#include <math.h>
#include <regex.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "profile/quality.h"
#include "profile/weighing.h"

enum {
    FEW_SAMPLES = 100,
    /* With this many due, to get none is no accident. */
    SAMPLES_SURELY_DUE = 20,

    /* Percentages of the samples. */
    NOTABLE_LOSS = 1,
    NOTABLE_SHARE = 5,
    LARGE_SHARE = 20,
    DOMINANT_SHARE = 50,
};
#define NOTABLE_TIME (100 * MILLISECOND)
#define MORE_SAMPLES "profile a longer run, or raise --frequency."

/* The base names of compilers, assemblers and linkers. */
#define BUILD_TOOLS                                                                               \
    "^(cc1(plus|obj)?|f951|lto1|lto-wrapper|collect2|clang(\\+\\+)?(-[0-9]+)?|rustc|javac|swiftc" \
    "|swift-frontend|compile|link|asm|cgo|mold|(rust-)?lld|(.*-)?(as|ld(\\.[a-z]+)?))$"

struct adviser {
    const struct profile *profile;
    struct quality quality;
    void (*report)(void *context, const char *advice);
    void *context;
};

static PRINTF_LIKE(2) void say(const struct adviser *adviser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *advice = xvasprintf(format, arguments);
    va_end(arguments);
    adviser->report(adviser->context, advice);
}

static uint64_t fact(const struct adviser *adviser, enum fact_id id)
{
    return adviser->profile->facts[id].value;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? MIN(100 * (double)part / (double)whole, 100) : 0;
}

/* A handful of samples is never a share worth a sentence. */
static double share_of_samples(const struct adviser *adviser, uint64_t count)
{
    return count < SAMPLES_SURELY_DUE ? 0 : percent(count, adviser->quality.samples.value);
}

static bool shows_waiting(const struct profile *profile)
{
    array_for_each (metric, &profile->metrics)
        if (metric->role == METRIC_WAITING)
            return true;
    return false;
}

static bool samples_time(const struct profile *profile)
{
    return !profile->metrics.count ||
           metric_nanoseconds_per_unit(profile, &profile->metrics.items[profile->default_metric]);
}

static bool mostly_waited(const struct adviser *adviser)
{
    uint64_t wall = fact(adviser, FACT_WALL_TIME);
    uint64_t cpu = fact(adviser, FACT_COMMAND_CPU_TIME);
    /* Older profiles do not tell blocking from waiting for a CPU. */
    uint64_t blocked = adviser->profile->facts[FACT_BLOCKED_TIME].known
                           ? fact(adviser, FACT_BLOCKED_TIME)
                           : wall - MIN(cpu, wall);
    uint64_t unhindered = wall - MIN(fact(adviser, FACT_CPU_WAIT_TIME), wall);
    return adviser->profile->facts[FACT_COMMAND_CPU_TIME].known &&
           !shows_waiting(adviser->profile) && cpu < unhindered / 3 && blocked > wall / 2 &&
           blocked >= 3 * NOTABLE_TIME;
}

static void advise_on_neighbours(const struct adviser *adviser)
{
    uint64_t waited = fact(adviser, FACT_CPU_WAIT_TIME);
    uint64_t wall = fact(adviser, FACT_WALL_TIME);
    if (waited >= 3 * NOTABLE_TIME && percent(waited, wall) >= DOMINANT_SHARE)
        say(adviser,
            "The command waited %s for a free CPU, of %s in all, because other programs had the "
            "CPUs; go by its CPU time, or run it on a quieter machine.",
            format_duration(waited).text, format_duration(wall).text);
}

static void explain_no_samples(const struct adviser *adviser)
{
    const struct profile *profile = adviser->profile;
    uint64_t cpu = fact(adviser, FACT_COMMAND_CPU_TIME);
    uint64_t seen = cpu - MIN(cpu, fact(adviser, FACT_UNSEEN_KERNEL_TIME));
    double due = (double)seen / (double)SECOND * (double)fact(adviser, FACT_FREQUENCY);
    if (adviser->quality.filtered.value)
        say(adviser,
            "No samples are left: the filters removed all %s; loosen --process, --focus, "
            "--ignore or --skip.",
            format_count(adviser->quality.filtered.value).text);
    else if (!profile->facts[FACT_COMMAND_CPU_TIME].known)
        say(adviser, "No samples: the profile is empty; check that the program ran while it was "
                     "being profiled.");
    else if (mostly_waited(adviser))
        say(adviser,
            "No samples: the command waited, and used only %s of CPU time in %s; "
            "--off-cpu shows where.",
            format_duration(cpu).text, format_duration(fact(adviser, FACT_WALL_TIME)).text);
    else if (profile->notes.count) /* they have named what was left out */
        say(adviser, "No samples in %s of CPU time.", format_duration(cpu).text);
    else if (due < SAMPLES_SURELY_DUE)
        say(adviser,
            "No samples: the command used only %s of CPU time%s; give it more work, or "
            "raise --frequency.",
            format_duration(seen).text, seen < cpu ? " outside the kernel" : "");
    else if (!samples_time(profile))
        say(adviser,
            "No samples: the event %s did not fire in %s of CPU time; use -e cpu-clock, which "
            "works even in a virtual machine without hardware counters.",
            profile_text(profile, profile->metrics.items[profile->default_metric].name),
            format_duration(cpu).text);
    else
        say(adviser,
            "No samples in %s of CPU time: the work ran where sampling does not follow, such as a "
            "child under --no-inherit, or a program that is unreadable or privileged (use --root).",
            format_duration(cpu).text);
}

static void advise_on_count(const struct adviser *adviser)
{
    uint64_t samples = adviser->quality.samples.value;
    if (!adviser->quality.samples.known ||
        (shows_waiting(adviser->profile) && (samples || adviser->quality.waits.value)))
        return;
    if (!samples)
        explain_no_samples(adviser);
    else if (mostly_waited(adviser))
        say(adviser,
            "The command mostly waited: it used %s of CPU time in %s, and only that is "
            "shown%s; --off-cpu shows the waiting too.",
            format_duration(fact(adviser, FACT_COMMAND_CPU_TIME)).text,
            format_duration(fact(adviser, FACT_WALL_TIME)).text,
            samples < FEW_SAMPLES ? ", in few samples" : "");
    else if (samples < SAMPLES_SURELY_DUE)
        say(adviser, "Only %s sample%s, too few to show where the time goes; " MORE_SAMPLES,
            format_count(samples).text, samples == 1 ? "" : "s");
    else if (samples < FEW_SAMPLES)
        say(adviser, "Only %s samples, so a share may be off by %.0f points; " MORE_SAMPLES,
            format_count(samples).text, 100 / sqrt((double)samples));
}

/* Of every event, as the recorder's counts are. */
static uint64_t count_taken(const struct adviser *adviser, enum metric_role role)
{
    const struct profile *profile = adviser->profile;
    uint64_t taken = role == METRIC_PLAIN ? adviser->quality.filtered.value : 0;
    array_for_each (metric, &profile->metrics)
        if (metric->role == role && (role != METRIC_PLAIN || metric_is_event(profile, metric) ||
                                     metric == &profile->metrics.items[profile->default_metric]))
            taken += metric->count;
    return taken;
}

static void advise_on_lost_samples(const struct adviser *adviser)
{
    uint64_t waits = count_taken(adviser, METRIC_WAITING);
    uint64_t lost_waits = MIN(fact(adviser, FACT_LOST_WAITS), fact(adviser, FACT_LOST));
    uint64_t samples = count_taken(adviser, METRIC_PLAIN);
    uint64_t lost_samples = fact(adviser, FACT_LOST) - lost_waits;
    /* Older profiles do not tell the two kinds of loss apart. */
    if (!adviser->profile->facts[FACT_LOST_WAITS].known)
        samples += waits;
    if (percent(lost_samples, samples + lost_samples) >= NOTABLE_LOSS)
        say(adviser,
            "%.0f%% of the samples were lost because the buffers were full; lower "
            "--frequency, or raise --mmap-pages.",
            percent(lost_samples, samples + lost_samples));
    if (percent(lost_waits, waits + lost_waits) >= NOTABLE_LOSS)
        say(adviser,
            "%.0f%% of the waits were lost because threads switched faster than their stacks "
            "could be read; raise --mmap-pages, or use --call-graph fp.",
            percent(lost_waits, waits + lost_waits));
}

static void advise_on_losses(const struct adviser *adviser)
{
    const struct fact *finished = &adviser->profile->facts[FACT_FINISHED];
    uint64_t taken = count_taken(adviser, METRIC_PLAIN);
    double thinned = percent(fact(adviser, FACT_THINNED), taken);
    uint64_t unseen = fact(adviser, FACT_UNSEEN_KERNEL_TIME);
    double unseen_share = percent(unseen, fact(adviser, FACT_COMMAND_CPU_TIME));
    if (finished->known && !finished->value)
        say(adviser, "The recording did not finish, so its last seconds may be missing; stop it "
                     "with SIGINT, SIGTERM or --timeout to keep them.");
    advise_on_lost_samples(adviser);
    if (fact(adviser, FACT_LOST_MAPPINGS))
        say(adviser, "Some records of processes and their files were lost, so names may be missing "
                     "or wrong; raise --mmap-pages.");
    if (thinned >= NOTABLE_LOSS)
        say(adviser,
            "%.0f%% of the samples came too fast to unwind and were counted under a "
            "neighbour's stack; lower --frequency.",
            thinned);
    if (fact(adviser, FACT_THROTTLED) && percent(fact(adviser, FACT_THROTTLED), taken) >= 0.1)
        say(adviser,
            "The kernel throttled sampling %s times, so busy stretches are "
            "under-counted; lower --frequency.",
            format_count(fact(adviser, FACT_THROTTLED)).text);
    if (unseen >= NOTABLE_TIME && unseen_share >= NOTABLE_SHARE)
        say(adviser,
            "%.0f%% of the CPU time (%s) was spent in the kernel, which could not be "
            "sampled; --sudo shows it.",
            unseen_share, format_duration(unseen).text);
}

static bool cut_most_stacks(const struct adviser *adviser, enum fact_id cause)
{
    return fact(adviser, cause) >
           MAX(fact(adviser, FACT_TRUNCATED), adviser->quality.truncated.value) / 2;
}

/* As with .NET's assemblies, which are not ELF files. */
static bool has_note_on_unreadable_file(const struct profile *profile)
{
    array_for_each (module, &profile->modules)
        if (module->flags & MODULE_HAS_NOTE && module->flags & MODULE_RUNTIME_ADDRESSES &&
            module->kind != MODULE_JIT)
            return true;
    return false;
}

/* The end of the sentence about cut stacks. */
static const char *truncation_remedy(const struct adviser *adviser)
{
    if (cut_most_stacks(adviser, FACT_TRUNCATED_BY_COPY))
        return ", because they are deeper than the copy of the stack in a sample (in perf record, "
               "8 KiB by default); --call-graph dwarf,65528 copies the most";
    if (cut_most_stacks(adviser, FACT_TRUNCATED_BY_FILE) &&
        !has_note_on_unreadable_file(adviser->profile))
        return ", because a file of the program could not be read; give --symbols its folder";
    if (cut_most_stacks(adviser, FACT_TRUNCATED_BY_CODE))
        return ", in code that does not tell its caller; build with -fno-omit-frame-pointer and "
               "unwind tables";
    return "";
}

static double share_of_stacks(const struct adviser *adviser, uint64_t count)
{
    const struct quality *quality = &adviser->quality;
    return count < SAMPLES_SURELY_DUE
               ? 0
               : percent(count, quality->samples.value + quality->waits.value);
}

static void advise_on_stacks(const struct adviser *adviser)
{
    const struct quality *quality = &adviser->quality;
    double truncated = share_of_stacks(adviser, quality->truncated.value);
    double coarsened = share_of_stacks(adviser, quality->coarsened.value);
    /* One wait may be most of the picture. */
    if (quality->waits.known)
        truncated = quality->truncated_wall_time < NOTABLE_TIME
                        ? 0
                        : percent(quality->truncated_wall_time, quality->wall_time);
    if (truncated >= NOTABLE_SHARE)
        say(adviser, "%.0f%% of the %s do not reach their root and stand under [truncated]%s.",
            truncated, quality->waits.known ? "time is in stacks that" : "stacks",
            truncation_remedy(adviser));
    if (coarsened >= NOTABLE_SHARE)
        say(adviser,
            "%.0f%% of the samples were folded into [other] to keep the profile within "
            "its bound; raise --max-size.",
            coarsened);
}

static uint32_t index_of_greatest(const uint64_t *counts, size_t size)
{
    uint32_t greatest = 0;
    for (uint32_t i = 1; i < size; i++)
        if (counts[i] > counts[greatest])
            greatest = i;
    return greatest;
}

static const char *module_name(const struct profile *profile, module_id id)
{
    return path_base_name(profile_text(profile, profile->modules.items[id].path));
}

static const char *naming_remedy(const struct module *module)
{
    switch (module->kind) {
    case MODULE_PROGRAM:
        return "build it with -g and do not strip it, or give --symbols its debug file's folder";
    case MODULE_KERNEL:
        return "record with --sudo, which can read the kernel's symbols";
    case MODULE_JIT:
        return module->flags & MODULE_HAS_SYMBOLS ? "its perf map could not name them"
                                                  : "have the runtime write a perf map";
    default:
        return "install its debug package, or give --symbols its debug file's folder";
    }
}

static void advise_on_names(const struct adviser *adviser)
{
    const struct profile *profile = adviser->profile;
    AUTO_FREE uint64_t *unnamed = xcalloc(profile->modules.count, sizeof *unnamed);
    AUTO_FREE uint64_t *without_lines = xcalloc(profile->modules.count, sizeof *without_lines);
    array_for_each (row, &profile->rows) {
        const struct location *leaf =
            &profile->locations.items[profile->stacks.items[row->stack].location];
        const struct module *module = &profile->modules.items[leaf->module];
        if (row->metric != profile->default_metric || !module->path ||
            module->flags & MODULE_HAS_NOTE)
            continue;
        /* The user cannot rebuild the system, and its functions are told apart without names. */
        if (!leaf->frame && module->kind == MODULE_LIBRARY && leaf->offset_plus_one)
            continue;
        if (!leaf->frame)
            unnamed[leaf->module] += row->count;
        else if (module->kind == MODULE_PROGRAM && module->flags & MODULE_HAS_SYMBOLS &&
                 !(module->flags & MODULE_HAS_LINES))
            without_lines[leaf->module] += row->count;
    }
    module_id worst = index_of_greatest(unnamed, profile->modules.count);
    if (share_of_samples(adviser, unnamed[worst]) >= LARGE_SHARE)
        say(adviser, "%.0f%% of the samples are in %s, which has no symbols for them; %s.",
            share_of_samples(adviser, unnamed[worst]), module_name(profile, worst),
            naming_remedy(&profile->modules.items[worst]));
    worst = index_of_greatest(without_lines, profile->modules.count);
    if (share_of_samples(adviser, without_lines[worst]) >= LARGE_SHARE)
        say(adviser,
            "%s has no debug information, so inlined functions and source lines are "
            "missing; build it with -g (Cargo: debug = true).",
            module_name(profile, worst));
}

/* A profile of nothing but the compiler is taken to be meant. */
static bool advise_on_compilers(const struct adviser *adviser)
{
    const struct profile *profile = adviser->profile;
    regex_t build_tools;
    if (regcomp(&build_tools, BUILD_TOOLS, REG_EXTENDED | REG_NOSUB))
        memory_exhausted();
    AUTO_FREE uint64_t *by_program = xcalloc(profile->strings.count, sizeof *by_program);
    array_for_each (row, &profile->rows) {
        const struct thread *thread = &profile->threads.items[row->thread];
        if (row->metric == profile->default_metric)
            by_program[thread->executable ?: thread->name] += row->count;
    }
    by_program[0] = 0;
    uint64_t compiling = 0;
    for (string_id id = 1; id < profile->strings.count; id++) {
        if (by_program[id] &&
            !regexec(&build_tools, path_base_name(profile_text(profile, id)), 0, NULL, 0)) {
            compiling += by_program[id];
            by_program[id] = 0;
        }
    }
    regfree(&build_tools);
    string_id other = index_of_greatest(by_program, profile->strings.count);
    if (share_of_samples(adviser, compiling) < DOMINANT_SHARE ||
        by_program[other] < SAMPLES_SURELY_DUE)
        return false;
    say(adviser,
        "Compilers and linkers take %.0f%% of the samples; to leave them out, build "
        "first, or name your program with --process, as in --process '%s'.",
        share_of_samples(adviser, compiling), path_base_name(profile_text(profile, other)));
    return true;
}

void quality_advise(const struct profile *profile,
                    void (*report)(void *context, const char *advice), void *context)
{
    const struct adviser adviser = {profile, profile_quality(profile), report, context};
    /* A note tells of a cause that was seen, and the rules often of its effects. */
    array_for_each (note, &profile->notes)
        report(context, profile_text(profile, *note));
    advise_on_count(&adviser);
    advise_on_neighbours(&adviser);
    advise_on_losses(&adviser);
    advise_on_stacks(&adviser);
    /* Nobody wants the debug package of a compiler that they did not mean to profile. */
    if (!advise_on_compilers(&adviser))
        advise_on_names(&adviser);
}
