#include "format/perf_script_frames.h"

#include "base/function_name.h"
#include "base/text.h"
#include "profile/module_kind.h"

enum { MOST_REMEMBERED_BYTES = 32 << 20 };

static void start_remembering(struct frame_lines *frames)
{
    string_table_init(&frames->texts);
    frames->parsed.count = 0;
}

void frame_lines_init(struct frame_lines *frames, struct profile *profile, bool keep_addresses)
{
    *frames = (struct frame_lines){profile, keep_addresses, .stack_is_plain = true};
    start_remembering(frames);
}

void frame_lines_deinit(struct frame_lines *frames)
{
    string_table_deinit(&frames->texts);
    free(frames->parsed.items);
    free(frames->module_ids.items);
    free(frames->frame_ids.items);
    free(frames->stack.items);
    free(frames->last_path.items);
}

static uint32_t *id_of(id_list *ids, string_id text)
{
    while (ids->count <= text)
        array_push(ids, 0);
    return &ids->items[text];
}

static module_id find_module(struct frame_lines *frames, struct span text)
{
    struct profile *profile = frames->profile;
    string_id path = span_intern(text, &profile->strings);
    module_id *id = id_of(&frames->module_ids, path);
    if (!*id) {
        enum module_kind kind = module_kind_of_path(profile_text(profile, path));
        *id = profile_module(profile, &(struct module){path, .kind = kind});
    }
    return *id;
}

/* "Ljava/io/File;.exists()Z", and not V8's "LazyCompile:f /app/a.js". */
static bool is_jvm_signature(const char *name)
{
    return *name == 'L' && name[strcspn(name, "/ :")] == '/';
}

static char *tidy_jit_name(char *name)
{
    char *out = name;
    for (const char *in = name; *in; in++)
        if (*in != '"' && *in != '\'')
            *out++ = *in;
    *out = '\0';
    if (!is_jvm_signature(name))
        return function_name_drop_arguments(name);
    /* The agent cuts long signatures short, so their parentheses need not balance. */
    name[strcspn(name, "(")] = '\0';
    return name + 1;
}

static frame_id add_frame(struct profile *profile, const char *name, frame_id inlined_into)
{
    const struct function function = {profile_string(profile, name)};
    return profile_frame(profile,
                         &(struct frame){profile_function(profile, &function), 0, inlined_into});
}

/* A JIT's map may give a whole inline chain as "outer->inner". Names are those of
 * stackcollapse-perf.pl. */
static frame_id add_jit_frames(struct profile *profile, char *names)
{
    frame_id frame = 0;
    for (char *name = names, *next; name; name = next) {
        if ((next = strstr(name, "->"))) {
            *next = '\0';
            next += strlen("->");
        }
        name = tidy_jit_name(name);
        AUTO_FREE char *marked =
            xasprintf("%s%s", name, frame && !text_ends_with(name, "_[i]") ? "_[i]" : "");
        frame = add_frame(profile, marked, frame);
    }
    return frame;
}

static frame_id find_plain_frame(struct frame_lines *frames, const char *name)
{
    frame_id *id = id_of(&frames->frame_ids, profile_string(frames->profile, name));
    return *id = *id ?: add_frame(frames->profile, name, 0);
}

static location_id add_location(struct frame_lines *frames, const struct frame_line *line)
{
    struct profile *profile = frames->profile;
    module_id module = find_module(frames, line->module);
    AUTO_FREE char *name = xstrndup(line->symbol.start, span_length(line->symbol));
    frame_id frame = 0;
    if (*name && profile->modules.items[module].kind == MODULE_JIT)
        frame = add_jit_frames(profile, name);
    else if (*name)
        frame = find_plain_frame(frames, function_name_drop_arguments(name));
    location_id id =
        profile_location(profile, module, frames->keeps_addresses ? line->address : 0, frame);
    /* The text does not say what kind of address this is, so no binary can name it. */
    profile->locations.items[id].looked_up = true;
    return id;
}

static struct stack_line parse_line(struct frame_lines *frames, struct span text)
{
    struct frame_line frame;
    struct source_line source;
    if (perf_script_parse_frame(text, &frame))
        return (struct stack_line){frame.address, add_location(frames, &frame),
                                   .kind = STACK_LINE_FRAME, .inlined = frame.inlined};
    if (perf_script_parse_source(text, &source))
        return (struct stack_line){.file = span_intern(source.file, &frames->profile->strings),
                                   .line = source.number,
                                   .kind = STACK_LINE_SOURCE,
                                   .inlined = source.inlined};
    return (struct stack_line){.kind = STACK_LINE_OTHER};
}

void frame_lines_parse(struct frame_lines *frames, string_id id)
{
    const struct interned_string *line = &frames->texts.items[id];
    frames->parsed.items[id] =
        parse_line(frames, (struct span){line->text, line->text + line->length});
}

static void cover_new_texts(struct frame_lines *frames)
{
    while (frames->parsed.count < frames->texts.count)
        array_push(&frames->parsed, {.kind = STACK_LINE_UNPARSED});
}

static string_id remember(struct frame_lines *frames, struct span text)
{
    string_id id = span_intern(text, &frames->texts);
    cover_new_texts(frames);
    return id;
}

void frame_lines_find_all(struct frame_lines *frames, const struct line_reader *reader,
                          struct line_batch *batch)
{
    if (frames->texts.arena.bytes > MOST_REMEMBERED_BYTES) {
        string_table_deinit(&frames->texts);
        start_remembering(frames);
    }
    line_batch_fill(batch, reader, &frames->texts);
    cover_new_texts(frames);
    array_for_each (line, &batch->lines)
        __builtin_prefetch(&frames->parsed.items[line->id]);
}

const struct stack_line *frame_lines_find(struct frame_lines *frames, struct span line)
{
    return frame_lines_get(frames, remember(frames, line));
}

bool frame_lines_add_from_header(struct frame_lines *frames, struct span rest)
{
    if (span_is_empty(span_trim(rest)))
        return false;
    string_id id = remember(frames, rest);
    struct stack_line *line = &frames->parsed.items[id];
    if (line->kind == STACK_LINE_UNPARSED)
        *line = parse_line(frames, perf_script_find_frame(rest));
    return frame_lines_add(frames, line);
}

/* The line's frame with its source line, inlined into `outer` if that is not 0. */
static frame_id complete_frame(struct profile *profile, const struct stack_line *line,
                               frame_id outer)
{
    frame_id id = profile->locations.items[line->location].frame;
    if (!id || (!outer && !line->file))
        return id ?: outer;
    struct frame frame = profile->frames.items[id];
    struct function function = profile->functions.items[frame.function];
    function.file = line->file;
    frame.function = profile_function(profile, &function);
    frame.line = line->line;
    frame.inlined_into = outer ?: frame.inlined_into;
    return profile_frame(profile, &frame);
}

/* Takes the outermost call off the sample, with the lines that are inlined into it. perf also marks
 * a function as inlined when only its symbol's name differs; no line at its address follows then.
 */
static location_id take_call(struct frame_lines *frames)
{
    struct profile *profile = frames->profile;
    const struct stack_line *line = &frames->stack.items[--frames->stack.count];
    location_id id = line->location;
    const struct location call = profile->locations.items[id];
    frame_id frame = complete_frame(profile, line, 0);
    while (frame && frames->stack.count && line[-1].inlined && line[-1].address == line->address) {
        line = &frames->stack.items[--frames->stack.count];
        frame = complete_frame(profile, line, frame);
    }
    return frame == call.frame ? id : profile_location(profile, call.module, call.address, frame);
}

static stack_id add_call(struct frame_lines *frames, size_t depth, struct stack call)
{
    struct profile *profile = frames->profile;
    if (depth == frames->last_path.count)
        array_push(&frames->last_path, 0);
    stack_id *last = &frames->last_path.items[depth];
    if (!*last || memcmp(&profile->stacks.items[*last], &call, sizeof call) != 0)
        *last = profile_stack(profile, call.caller, call.location);
    return *last;
}

stack_id frame_lines_take_stack(struct frame_lines *frames)
{
    stack_id stack = 0;
    for (size_t depth = 0; frames->stack.count; depth++) {
        location_id location = frames->stack_is_plain
                                   ? frames->stack.items[--frames->stack.count].location
                                   : take_call(frames);
        stack = add_call(frames, depth, (struct stack){stack, location});
    }
    frames->stack_is_plain = true;
    return stack;
}
