#include "runtime/advice.h"

#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

/* What a stack holds. */
enum trait {
    HAS_NAMED_JIT = 1 << 0,
    HAS_UNNAMED_JIT = 1 << 1,
    WITHOUT_FRAME_POINTERS = 1 << 2,
    IN_NODE = 1 << 3,
    IN_JVM = 1 << 4,
    IN_PYTHON = 1 << 5,
};

/* A helper script in a long build is not worth a note. */
enum { LEAST_PERCENT = 10 };

static const struct check {
    unsigned present, absent;
    const char *note;
} checks[] = {
    {IN_NODE | HAS_UNNAMED_JIT, HAS_NAMED_JIT,
     "JavaScript functions have no names; run node with --perf-basic-prof, or record with --jit."},
    {IN_JVM | HAS_UNNAMED_JIT, HAS_NAMED_JIT,
     "Java methods have no names; run java with -XX:+PreserveFramePointer "
     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or record with --jit."},
    {IN_JVM | HAS_NAMED_JIT | WITHOUT_FRAME_POINTERS, 0,
     "Java stacks miss callers; run java with -XX:+PreserveFramePointer, or record with --jit."},
    {IN_PYTHON, HAS_NAMED_JIT,
     "Python functions are missing; run Python 3.12 or later with -X perf, or record with --jit."},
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
    const char *name = path_base_name(path);
    if (!strcmp(name, "node") || !strcmp(name, "nodejs") || text_starts_with(name, "libnode.so"))
        return IN_NODE;
    return !strcmp(name, "java") || !strcmp(name, "libjvm.so") ? IN_JVM : 0;
}

static unsigned traits_of_location(const struct profile *profile, const struct location *location)
{
    const struct module *module = &profile->modules.items[location->module];
    if (module->kind == MODULE_JIT)
        return location->frame ? HAS_NAMED_JIT : HAS_UNNAMED_JIT;
    const struct frame *frame = &profile->frames.items[location->frame];
    while (frame->inlined_into)
        frame = &profile->frames.items[frame->inlined_into];
    const char *name = profile_text(profile, profile->functions.items[frame->function].name);
    if (!strcmp(name, "_PyEval_EvalFrameDefault"))
        return IN_PYTHON;
    return traits_of_file(profile_text(profile, module->path));
}

/* By stack. The caller frees them. */
static uint8_t *find_traits(const struct profile *profile)
{
    AUTO_FREE uint8_t *of_location = xcalloc(profile->locations.count, 1);
    for (location_id id = 0; id < profile->locations.count; id++)
        of_location[id] = (uint8_t)traits_of_location(profile, &profile->locations.items[id]);
    uint8_t *of_stack = xcalloc(profile->stacks.count, 1);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        of_stack[id] = of_stack[stack->caller] | of_location[stack->location];
    }
    return of_stack;
}

void profile_add_runtime_notes(struct profile *profile, const struct id_map *without_frame_pointers)
{
    AUTO_FREE uint8_t *of_stack = find_traits(profile);
    uint64_t samples = 0;
    uint64_t affected[LENGTH_OF(checks)] = {0};
    array_for_each (row, &profile->rows) {
        if (row->metric != profile->default_metric)
            continue;
        const struct thread *thread = &profile->threads.items[row->thread];
        unsigned traits =
            of_stack[row->stack] | traits_of_file(profile_text(profile, thread->executable));
        if (id_map_get(without_frame_pointers, thread->pid))
            traits |= WITHOUT_FRAME_POINTERS;
        samples += row->count;
        for (size_t i = 0; i < LENGTH_OF(checks); i++)
            if ((traits & (checks[i].present | checks[i].absent)) == checks[i].present)
                affected[i] += row->count;
    }
    for (size_t i = 0; i < LENGTH_OF(checks); i++)
        if (affected[i] * 100 > samples * LEAST_PERCENT)
            profile_add_note(profile, checks[i].note);
}
