/* The text of a location's frames in a view, worked out once per location. Only call_tree.c needs
 * this. */
#ifndef FLAME_PROFILE_FRAME_TEXT_H
#define FLAME_PROFILE_FRAME_TEXT_H

#include "profile/call_tree.h"

struct frame_text {
    string_id name;
    frame_id frame;
    module_id module;
    enum call_kind kind;
    bool inlined;
    bool starts_stack; /* it is among the view's `skip_after` */
};

/* Part of `frame_texts.texts`, outermost frame first. */
struct frame_text_range {
    uint32_t start, count;
};

struct frame_texts {
    const struct profile *profile;
    const struct view_options *options;
    struct call_tree *tree;
    ARRAY(struct frame_text) texts;
    struct frame_text_range *by_location; /* a count of 0: not worked out yet */
    struct buffer scratch;
};

/* Borrows its arguments, and interns the texts in the tree's `names`. */
void frame_texts_init(struct frame_texts *texts, struct call_tree *tree,
                      const struct view_options *options);
void frame_texts_deinit(struct frame_texts *texts);

struct frame_text_range frame_texts_of_location(struct frame_texts *texts, location_id id);

/* The texts of a thread's root frames; 0 where it has none. */
string_id frame_texts_of_part(struct frame_texts *texts, thread_id thread);
string_id frame_texts_of_thread(struct frame_texts *texts, thread_id id);

#endif
