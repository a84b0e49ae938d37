/* Turns the frame lines of `perf script` into a profile's stacks. Most lines have been seen before,
 * so each distinct one is parsed once and remembered, within a bound. */
#ifndef FLAME_FORMAT_PERF_SCRIPT_FRAMES_H
#define FLAME_FORMAT_PERF_SCRIPT_FRAMES_H

#include "format/perf_script_batch.h"
#include "format/perf_script_line.h"
#include "profile/profile.h"

enum stack_line_kind { STACK_LINE_UNPARSED, STACK_LINE_FRAME, STACK_LINE_SOURCE, STACK_LINE_OTHER };

/* A frame, or the source line of the frame above. */
struct stack_line {
    uint64_t address;
    location_id location;
    string_id file;
    uint32_t line;
    uint8_t kind; /* enum stack_line_kind */
    bool inlined;
};

typedef ARRAY(uint32_t) id_list;

struct frame_lines {
    struct profile *profile;
    bool keeps_addresses;
    struct string_table texts;
    ARRAY(struct stack_line) parsed; /* by id in `texts` */
    id_list module_ids, frame_ids;   /* by the profile's id of the path or name; 0 until needed */
    ARRAY(struct stack_line) stack;  /* the sample so far, leaf first */
    bool stack_is_plain;             /* nothing in it is inlined or has a source line */
    ARRAY(stack_id) last_path;       /* of the sample before, root first */
};

void frame_lines_init(struct frame_lines *frames, struct profile *profile, bool keep_addresses);
void frame_lines_deinit(struct frame_lines *frames);

/* Fills the batch. Its ids are valid until the next call. */
void frame_lines_find_all(struct frame_lines *frames, const struct line_reader *reader,
                          struct line_batch *batch);

/* For frame_lines_get(). Lines are parsed when they are used, so the profile grows in their order.
 */
void frame_lines_parse(struct frame_lines *frames, string_id id);

/* What these two return is valid until the next line is found. */
const struct stack_line *frame_lines_find(struct frame_lines *frames, struct span line);

static inline const struct stack_line *frame_lines_get(struct frame_lines *frames, string_id id)
{
    if (frames->parsed.items[id].kind == STACK_LINE_UNPARSED)
        frame_lines_parse(frames, id);
    return &frames->parsed.items[id];
}

/* Adds the frame in the rest of a header, and returns whether there was one. */
bool frame_lines_add_from_header(struct frame_lines *frames, struct span rest);

/* Adds a line to the sample. False if it is neither a frame nor a frame's source line. */
static inline bool frame_lines_add(struct frame_lines *frames, const struct stack_line *line)
{
    if (line->kind == STACK_LINE_FRAME) {
        frames->stack_is_plain &= !line->inlined;
        array_push(&frames->stack, *line);
        return true;
    }
    if (line->kind != STACK_LINE_SOURCE || !frames->stack.count)
        return false;
    struct stack_line *frame = &frames->stack.items[frames->stack.count - 1];
    frame->file = line->file;
    frame->line = line->line;
    frame->inlined |= line->inlined;
    frames->stack_is_plain = false;
    return true;
}

/* Returns the sample's stack, and starts the next. */
stack_id frame_lines_take_stack(struct frame_lines *frames);

#endif
