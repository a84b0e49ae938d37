/* The source of a profile's functions, with the weight of each line: what `flame list` prints and
 * what a page embeds. Files come only from where source_files.h allows. A listing owns all that it
 * points to, and all of its text is printable UTF-8 on one line, not yet escaped. */
#ifndef FLAME_SOURCE_LISTING_H
#define FLAME_SOURCE_LISTING_H

#include "source/line_weights.h"
#include "source/source_files.h"

/* The bound of a page's listing. It has the heaviest functions whose source was found, and of those
 * the first line, the lines with weight, and PAGE_CONTEXT_LINES around them. The bytes are those of
 * all texts, and LISTED_LINE_BYTES for the figures of each line. */
enum {
    PAGE_MOST_FUNCTIONS = 300,
    PAGE_MOST_BYTES = 512 << 10,
    PAGE_CONTEXT_LINES = 3,
    LISTED_LINE_BYTES = 24,
    LONGEST_LISTED_LINE = 240, /* a longer one ends in an ellipsis */
};

struct listed_line {
    uint32_t number; /* from 1; 0 for the weight of code that has no line */
    /* 0 for the function's own lines, whose numbers rise and may have gaps. A line of depth 1 was
     * inlined into the last line of depth 0, and is part of its cumulative weight; and so on. */
    uint32_t depth;
    const char *text;          /* with tabs expanded; empty where the source is missing */
    const char *name, *path;   /* of an inlined line's function and file; else null */
    uint64_t flat, cumulative; /* as in function_table.h */
};

/* An inlined function has an entry of its own too. A name has several entries where its code comes
 * from several files, or where functions share it. */
struct listed_function {
    const char *name; /* as in a call tree of functions with the same view */
    const char *path; /* from the source folder; as in the profile if missing; may be empty */
    uint32_t node;    /* in the line weights that the listing was made from */
    enum source_state state;
    const char *newer_than; /* see source_file_newer_than(): the lines may have moved */
    uint64_t flat, cumulative;
    ARRAY(struct listed_line) lines;
};

struct source_listing {
    ARRAY(struct listed_function) functions; /* by cumulative weight, descending */
    /* The weights are those of a call tree with the same view, whose root has this total. */
    uint64_t total;
    struct string_table texts;
};

#define AUTO_LISTING AUTO(listing_deinit) struct source_listing

/* For a page, within the bound above. */
struct error *listing_of_hot_functions(struct source_listing *listing,
                                       const struct profile *profile,
                                       const struct view_options *view,
                                       const struct source_search *search);

/* Every function that `text` means (see function_choice.h), whether its source is found or not,
 * from its first line to the last with weight. */
struct error *listing_of_matches(struct source_listing *listing, const struct line_weights *weights,
                                 const struct source_search *search, const char *text);

/* Accepts a zeroed listing, and one whose initialisation failed. */
void listing_deinit(struct source_listing *listing);

/* Logs one line for each file that is missing, or newer than what was measured. */
void listing_warn(const struct source_listing *listing);

#endif
