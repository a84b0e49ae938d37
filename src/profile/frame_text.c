#include "profile/frame_text.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/split.h"

void frame_texts_init(struct frame_texts *texts, struct call_tree *tree,
                      const struct view_options *options)
{
    *texts = (struct frame_texts){tree->profile, options, tree};
    texts->by_location = xcalloc(tree->profile->locations.count, sizeof *texts->by_location);
}

void frame_texts_deinit(struct frame_texts *texts)
{
    free(texts->texts.items);
    free(texts->by_location);
    buffer_deinit(&texts->scratch);
}

static void replace_bytes(char *text, const char *unwanted, char replacement)
{
    while ((text = strpbrk(text, unwanted)))
        *text++ = replacement;
}

static string_id intern_scratch(struct frame_texts *texts)
{
    char *text = buffer_text(&texts->scratch);
    if (texts->options->no_semicolons) {
        replace_bytes(text, ";", ':');
        replace_bytes(text, "\r\n", ' ');
    }
    texts->scratch.size = 0;
    return string_table_intern(&texts->tree->names, text, strlen(text));
}

/* "[libc.so.6]", and "[[vdso]]" as stackcollapse-perf.pl has it. */
static void append_module(struct frame_texts *texts, const struct location *location)
{
    const struct module *module = &texts->profile->modules.items[location->module];
    const char *name = path_base_name(profile_text(texts->profile, module->path));
    buffer_printf(&texts->scratch, "[%s", *name ? name : "unknown");
    if (texts->options->display_names && location->offset_plus_one &&
        texts->options->granularity != GRANULARITY_FILES)
        buffer_printf(&texts->scratch, "+0x%" PRIx64, location_function_start(location));
    if (texts->options->show_unknown_addresses)
        buffer_printf(&texts->scratch, " <%" PRIx64 ">", location->address);
    buffer_append_byte(&texts->scratch, ']');
}

static void append_frame(struct frame_texts *texts, const struct location *location,
                         const struct frame *frame)
{
    const struct profile *profile = texts->profile;
    const struct function *function = &profile->functions.items[frame->function];
    const struct module *module = &profile->modules.items[location->module];
    enum granularity granularity = texts->options->granularity;
    struct buffer *out = &texts->scratch;

    if (granularity == GRANULARITY_FILES && function->file) {
        buffer_append_text(out, profile_text(profile, function->file));
        return;
    }
    if (granularity == GRANULARITY_ADDRESSES && location->address)
        buffer_printf(out, "%016" PRIx64 " ", location->address);
    if (!function->name || (granularity == GRANULARITY_FILES && module->path))
        append_module(texts, location);
    else
        buffer_append_text(out, call_tree_function_name(texts->tree, frame->function));
    if (granularity == GRANULARITY_FUNCTIONS || !function->file)
        return;
    buffer_printf(out, " %s", profile_text(profile, function->file));
    if (granularity != GRANULARITY_FILE_FUNCTIONS && frame->line)
        buffer_printf(out, ":%" PRIu32, frame->line);
}

static void append_mark(struct frame_texts *texts, const char *mark)
{
    if (!text_ends_with(buffer_text(&texts->scratch), mark))
        buffer_append_text(&texts->scratch, mark);
}

/* As `perf script -F +srcline` has it: the module stands in for a file that is unknown. */
static void append_source_line(struct frame_texts *texts, const struct module *module,
                               const struct frame *frame)
{
    const struct profile *profile = texts->profile;
    string_id file = profile->functions.items[frame->function].file;
    const char *name = path_base_name(profile_text(profile, file ?: module->path));
    if (*name && *name != '[')
        buffer_printf(&texts->scratch, ":%s", name);
    if (file)
        buffer_printf(&texts->scratch, ":%" PRIu32, frame->line);
}

static bool starts_stack(const struct view_options *options, const char *function)
{
    for (size_t i = 0; i < MOST_SKIP_AFTER && options->skip_after[i]; i++)
        if (!strcmp(function, options->skip_after[i]))
            return true;
    return false;
}

static struct frame_text describe_frame(struct frame_texts *texts, const struct location *location,
                                        frame_id id)
{
    const struct profile *profile = texts->profile;
    const struct view_options *options = texts->options;
    const struct frame *frame = &profile->frames.items[id];
    const struct module *module = &profile->modules.items[location->module];
    enum call_kind kind = call_kind_of_module(module);
    append_frame(texts, location, frame);
    /* stackcollapse-perf.pl counts the kernel's code in user space as the kernel's. */
    if (options->mark_kernel &&
        (kind == CALL_KERNEL || !strcmp(profile_text(profile, module->path), "[vdso]")))
        append_mark(texts, "_[k]");
    if (kind == CALL_JIT && options->mark_jit && !frame->inlined_into)
        append_mark(texts, "_[j]");
    if (options->mark_source_lines && options->granularity == GRANULARITY_FUNCTIONS)
        append_source_line(texts, module, frame);
    const char *function = profile_text(profile, profile->functions.items[frame->function].name);
    return (struct frame_text){
        .name = intern_scratch(texts),
        .frame = id,
        .module = location->module,
        .kind = kind,
        .inlined = frame->inlined_into != 0,
        .starts_stack = starts_stack(options, function),
    };
}

struct frame_text_range frame_texts_of_location(struct frame_texts *texts, location_id id)
{
    struct frame_text_range *range = &texts->by_location[id];
    if (range->count)
        return *range;
    const struct location *location = &texts->profile->locations.items[id];
    const struct frame *frames = texts->profile->frames.items;
    frame_id frame = location->frame;
    while (texts->options->no_inline && frames[frame].inlined_into)
        frame = frames[frame].inlined_into;

    *range = (struct frame_text_range){(uint32_t)texts->texts.count, 1};
    for (frame_id inner = frame; frames[inner].inlined_into; inner = frames[inner].inlined_into)
        range->count++;
    texts->texts.count += range->count;
    array_reserve(&texts->texts, texts->texts.count);
    for (uint32_t i = range->count; i-- > 0; frame = frames[frame].inlined_into)
        texts->texts.items[range->start + i] = describe_frame(texts, location, frame);
    return *range;
}

string_id frame_texts_of_part(struct frame_texts *texts, thread_id thread)
{
    if (!texts->options->split)
        return 0;
    buffer_append_text(&texts->scratch, split_part_name(texts->profile, thread));
    return intern_scratch(texts);
}

string_id frame_texts_of_thread(struct frame_texts *texts, thread_id id)
{
    const struct thread *thread = &texts->profile->threads.items[id];
    enum thread_root root = texts->options->thread_root;
    if (root == ROOT_NONE || !(thread->name || thread->tid))
        return 0;
    struct buffer *out = &texts->scratch;
    buffer_append_text(out,
                       thread->name ? profile_text(texts->profile, thread->name) : MARKER_UNKNOWN);
    replace_bytes(buffer_text(out), " ", '_');
    if (root != ROOT_THREAD_NAME && thread->pid)
        buffer_printf(out, "-%" PRIu32, thread->pid);
    else if (root != ROOT_THREAD_NAME)
        buffer_append_text(out, "-?");
    if (root == ROOT_WITH_TID)
        buffer_printf(out, "/%" PRIu32, thread->tid);
    return intern_scratch(texts);
}
