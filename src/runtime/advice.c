#include "runtime/advice.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/procfs.h"

/* What a stack holds, and how it was recorded. */
enum trait {
    HAS_NAMED_JIT = 1 << 0,
    HAS_UNNAMED_JIT = 1 << 1,
    WITHOUT_FRAME_POINTERS = 1 << 2,
    WITH_JIT_FLAG = 1 << 3,
    WITH_PYTHON_FLAG = 1 << 4,
    ATTACHED = 1 << 5,
    IN_NODE = 1 << 6,
    IN_JVM = 1 << 7,
    IN_DOTNET = 1 << 8,
    IN_ASSEMBLY = 1 << 9, /* the precompiled code of a .NET assembly */
    IN_PYTHON = 1 << 10,
    IN_OLD_PYTHON = 1 << 11,
    IN_RUBY = 1 << 12,
    IN_PERL = 1 << 13,
    IN_LUA = 1 << 14,
    IN_PHP = 1 << 15,
    IN_JULIA = 1 << 16,
    IN_ANY_RUNTIME = ~(IN_NODE - 1),
    /* Whoever built one of these with debug information means to profile its C code. */
    IN_PLAIN_INTERPRETER = IN_RUBY | IN_PERL | IN_LUA | IN_PHP,
};

/* A helper script in a long build is not worth a note, unless it is one that --python can show. */
enum { LEAST_PERCENT = 10 };

#define NO_NODE_NAMES "JavaScript functions have no names"
#define NO_JAVA_NAMES "Java methods have no names"
#define NO_DOTNET_NAMES ".NET methods have no names"
#define JAVA_FLAGS "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define DOTNET_SETTINGS "DOTNET_PerfMapEnabled=3 DOTNET_ReadyToRun=0"
#define NO_REMEDY(language)                                                                     \
    language " functions are missing, and no flag shows them: flame sees only the native code " \
             "of " language "'s runtime."

/* A sample counts for the first check that fits it. */
static const struct check {
    unsigned present, absent;
    const char *note;
} checks[] = {
    {IN_NODE | HAS_UNNAMED_JIT | ATTACHED, HAS_NAMED_JIT,
     NO_NODE_NAMES "; restart node with --perf-basic-prof, and attach again."},
    {IN_NODE | HAS_UNNAMED_JIT | WITH_JIT_FLAG, HAS_NAMED_JIT,
     NO_NODE_NAMES ", though --jit set NODE_OPTIONS; if the command resets that variable, run node "
                   "with --perf-basic-prof."},
    {IN_NODE | HAS_UNNAMED_JIT, HAS_NAMED_JIT,
     NO_NODE_NAMES "; run node with --perf-basic-prof, or record with --jit."},

    {IN_JVM | HAS_UNNAMED_JIT | ATTACHED, HAS_NAMED_JIT,
     NO_JAVA_NAMES "; run 'jcmd PID Compiler.perfmap' (Java 17 or later) just before the recording "
                   "ends."},
    {IN_JVM | HAS_UNNAMED_JIT | WITH_JIT_FLAG, HAS_NAMED_JIT,
     NO_JAVA_NAMES ", though --jit set JAVA_TOOL_OPTIONS; the JVM must be version 17 or later, get "
                   "that variable, and exit by itself before the recording ends."},
    {IN_JVM | HAS_UNNAMED_JIT, HAS_NAMED_JIT,
     NO_JAVA_NAMES "; run java with " JAVA_FLAGS ", or record with --jit."},
    {IN_JVM | HAS_NAMED_JIT | WITHOUT_FRAME_POINTERS, ATTACHED | WITH_JIT_FLAG,
     "Java stacks miss callers; run java with -XX:+PreserveFramePointer, or record with --jit."},
    {IN_JVM | HAS_NAMED_JIT | WITHOUT_FRAME_POINTERS, 0,
     "Java stacks miss callers; start java with -XX:+PreserveFramePointer."},

    {IN_DOTNET | HAS_UNNAMED_JIT, HAS_NAMED_JIT | ATTACHED | WITH_JIT_FLAG,
     NO_DOTNET_NAMES "; set " DOTNET_SETTINGS ", or record with --jit."},
    {IN_DOTNET | HAS_UNNAMED_JIT, HAS_NAMED_JIT,
     NO_DOTNET_NAMES "; start the program with " DOTNET_SETTINGS "."},
    {IN_DOTNET | IN_ASSEMBLY, 0,
     "Stacks end in precompiled .NET code, which has no names; start the program "
     "with " DOTNET_SETTINGS "."},

    {IN_OLD_PYTHON, WITH_PYTHON_FLAG,
     "Python functions are missing, and no flag shows them in this version: --python needs "
     "CPython 3.10 or later."},
    {IN_PYTHON | HAS_NAMED_JIT, WITH_PYTHON_FLAG,
     "Python ran in its perf mode (--jit or -X perf), which slows its calls and can raise "
     "RecursionError; record with --python, which leaves Python as it is and gives lines too."},
    {IN_PYTHON, WITH_PYTHON_FLAG, "Python functions are missing; record with --python."},

    {IN_RUBY, HAS_NAMED_JIT, NO_REMEDY("Ruby")},
    {IN_PERL, HAS_NAMED_JIT, NO_REMEDY("Perl")},
    {IN_LUA, HAS_NAMED_JIT, NO_REMEDY("Lua")},
    {IN_PHP, HAS_NAMED_JIT, NO_REMEDY("PHP")},
    {IN_JULIA | HAS_UNNAMED_JIT, HAS_NAMED_JIT, NO_REMEDY("Julia")},
};

bool process_lacks_java_frame_pointers(uint32_t pid)
{
    AUTO_BUFFER words = {0};
    if (!procfs_append_words((pid_t)pid, "environ", &words))
        return false;
    procfs_append_words((pid_t)pid, "cmdline", &words);
    for (const char *word = buffer_text(&words); word < words.data + words.size;
         word += strlen(word) + 1)
        /* The flag, or a file of flags that may hold it. */
        if (strstr(word, "-XX:+PreserveFramePointer") || strstr(word, "-XX:VMOptionsFile=") ||
            word[0] == '@')
            return false;
    return true;
}

static unsigned traits_of_file(const char *path)
{
    static const struct {
        const char *pattern;
        enum trait trait;
    } files[] = {
        {"@(node|nodejs|libnode.so*)", IN_NODE},
        {"@(java|libjvm.so)", IN_JVM},
        {"@(dotnet|libcoreclr.so)", IN_DOTNET},
        {"@(System|Microsoft).*.dll", IN_ASSEMBLY | IN_DOTNET},
        {"?(lib)python@(2.[0-9]|3.[0-9])?([!0-9]*)", IN_OLD_PYTHON},
        {"?(lib)python3.[1-9][0-9]*", IN_PYTHON},
        {"@(ruby*([0-9.])|libruby*.so*)", IN_RUBY},
        {"@(perl*([0-9.])|libperl.so*)", IN_PERL},
        {"@(lua?(jit)*([-0-9.])|liblua*.so*)", IN_LUA},
        {"@(php?(-fpm|-cgi)*([0-9.])|libphp*.so*)", IN_PHP},
        {"@(julia|libjulia*.so*)", IN_JULIA},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        if (!fnmatch(files[i].pattern, path_base_name(path), FNM_EXTMATCH))
            return files[i].trait;
    return 0;
}

static unsigned traits_of_module(const struct profile *profile, const struct module *module)
{
    unsigned traits = traits_of_file(profile_text(profile, module->path));
    bool is_users_own = module->kind == MODULE_PROGRAM && module->flags & MODULE_HAS_LINES;
    return is_users_own ? traits & ~IN_PLAIN_INTERPRETER : traits;
}

static unsigned traits_of_location(const struct profile *profile, const struct location *location)
{
    if (profile->modules.items[location->module].kind == MODULE_JIT)
        return location->frame ? HAS_NAMED_JIT : HAS_UNNAMED_JIT;
    const struct frame *frame = &profile->frames.items[location->frame];
    while (frame->inlined_into)
        frame = &profile->frames.items[frame->inlined_into];
    /* An embedded interpreter's file may have any name. */
    const char *name = profile_text(profile, profile->functions.items[frame->function].name);
    return !strcmp(name, "_PyEval_EvalFrameDefault") ? IN_PYTHON : 0;
}

/* Each is by id. A thread's are those of its program, which a cut stack may not reach. */
struct traits {
    unsigned *of_module, *of_stack, *of_thread;
};

static void traits_deinit(struct traits *traits)
{
    free(traits->of_module);
    free(traits->of_stack);
    free(traits->of_thread);
}

static void find_traits_of_code(struct traits *traits, const struct profile *profile)
{
    traits->of_module = xcalloc(profile->modules.count, sizeof(unsigned));
    for (module_id id = 0; id < profile->modules.count; id++)
        traits->of_module[id] = traits_of_module(profile, &profile->modules.items[id]);
    AUTO_FREE unsigned *of_location = xcalloc(profile->locations.count, sizeof(unsigned));
    for (location_id id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        of_location[id] =
            traits->of_module[location->module] | traits_of_location(profile, location);
    }
    traits->of_stack = xcalloc(profile->stacks.count, sizeof(unsigned));
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        traits->of_stack[id] = traits->of_stack[stack->caller] | of_location[stack->location];
    }
}

static void find_traits_of_threads(struct traits *traits, const struct profile *profile,
                                   const struct id_map *without_frame_pointers)
{
    traits->of_thread = xcalloc(profile->threads.count, sizeof(unsigned));
    for (thread_id id = 0; id < profile->threads.count; id++) {
        const struct thread *thread = &profile->threads.items[id];
        unsigned of_program = traits_of_file(profile_text(profile, thread->executable));
        traits->of_thread[id] =
            (of_program & (IN_NODE | IN_JVM | IN_DOTNET | IN_JULIA)) |
            (id_map_get(without_frame_pointers, thread->pid) ? WITHOUT_FRAME_POINTERS : 0);
    }
}

/* LENGTH_OF(checks) if none fits. */
static size_t check_of_row(const struct traits *traits, unsigned of_setup, const struct row *row)
{
    unsigned found = of_setup | traits->of_stack[row->stack] | traits->of_thread[row->thread];
    size_t i = 0;
    while (i < LENGTH_OF(checks) &&
           (found & (checks[i].present | checks[i].absent)) != checks[i].present)
        i++;
    return i;
}

/* Its runtime's files, and the generated code that it found without names. */
static void mark_modules(struct profile *profile, const struct traits *traits,
                         const struct check *check)
{
    for (module_id id = 0; id < profile->modules.count; id++) {
        struct module *module = &profile->modules.items[id];
        if (traits->of_module[id] & check->present ||
            (module->kind == MODULE_JIT && check->absent & HAS_NAMED_JIT))
            module->flags |= MODULE_HAS_NOTE;
    }
}

static void add_notes(struct profile *profile, const struct traits *traits, unsigned of_setup)
{
    uint64_t samples = 0;
    uint64_t affected[LENGTH_OF(checks) + 1] = {0};
    array_for_each (row, &profile->rows) {
        if (row->metric != profile->default_metric)
            continue;
        samples += row->count;
        affected[check_of_row(traits, of_setup, row)] += row->count;
    }
    unsigned noted = 0; /* one note for each runtime is enough */
    for (size_t i = 0; i < LENGTH_OF(checks); i++) {
        uint64_t least_percent = checks[i].present & IN_PYTHON ? 0 : LEAST_PERCENT;
        if (affected[i] * 100 <= samples * least_percent || checks[i].present & noted)
            continue;
        noted |= checks[i].present & IN_ANY_RUNTIME;
        profile_add_note(profile, checks[i].note);
        mark_modules(profile, traits, &checks[i]);
    }
}

void profile_add_runtime_notes(struct profile *profile, const struct runtime_setup *setup,
                               const struct id_map *without_frame_pointers)
{
    AUTO(traits_deinit) struct traits traits = {0};
    find_traits_of_code(&traits, profile);
    find_traits_of_threads(&traits, profile, without_frame_pointers);
    add_notes(profile, &traits,
              (setup->jit ? WITH_JIT_FLAG : 0) | (setup->python ? WITH_PYTHON_FLAG : 0) |
                  (setup->attached ? ATTACHED : 0));
}

void profile_add_possible_runtime_notes(struct profile *profile,
                                        const struct id_map *without_frame_pointers)
{
    AUTO(traits_deinit) struct traits traits = {0};
    find_traits_of_code(&traits, profile);
    find_traits_of_threads(&traits, profile, without_frame_pointers);
    /* --python only takes notes away, and attaching makes --jit of no account. */
    add_notes(profile, &traits, 0);
    add_notes(profile, &traits, WITH_JIT_FLAG);
    add_notes(profile, &traits, ATTACHED);
}
