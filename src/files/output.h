/* Writes a profile to files, each in the format that its suffix names. */
#ifndef FLAME_FILES_OUTPUT_H
#define FLAME_FILES_OUTPUT_H

#include "render/render.h"

enum output_format {
    OUTPUT_UNKNOWN,
    OUTPUT_FLAME,
    OUTPUT_SVG,
    OUTPUT_HTML,
    OUTPUT_FOLDED,
    OUTPUT_PPROF,
    OUTPUT_SPEEDSCOPE,
};

#define OUTPUT_SUFFIXES ".flame, .svg, .html, .folded, .pb.gz or .speedscope.json"

enum output_format output_format_of(const char *path);

/* Call before any work starts: every suffix is known, no two formats share a file, and every file
 * can be written. Leaves no file behind. */
struct error *outputs_check(const string_list *paths);

/* Refuses an output that is one of `inputs`, under whatever name. With `may_update`, a profile may
 * be replaced by one of its own format, as in `flame convert all.flame new.flame -o all.flame`. */
struct error *outputs_spare_inputs(const string_list *paths, const string_list *inputs,
                                   bool may_update);

/* Whether any of these files shows the order of the samples. */
bool outputs_need_timeline(const string_list *paths, const struct render_options *picture);

/* The source that a page of this profile embeds. What is wrong with it goes to the log. */
struct error *output_list_source(const struct profile *profile, const struct view_options *view,
                                 const struct render_options *picture,
                                 struct source_listing *listing);

/* Replaces one file atomically. */
struct error *output_write(const char *path, const struct profile *profile,
                           const struct view_options *view, const struct render_options *picture);

/* Tries every path even if one fails. Logs all failures but the last, which it returns. Where the
 * view is split, "a.svg" also gives "a.1-NAME.svg" and so on, for the heaviest parts. */
struct error *outputs_write(const string_list *paths, const struct profile *profile,
                            const struct view_options *view, const struct render_options *picture);

/* "a.svg", 1 and "./build/test --all" give "a.1-test-all.svg". The caller owns it. */
char *output_part_path(const char *path, size_t number, const char *name);

/* Copies a recording to the .flame files among `paths`, since encoding it anew could pass its
 * bound, and lists the other paths in `others`. Failures are as for outputs_write(). */
struct error *outputs_copy_recording(const string_list *paths, const char *recording,
                                     uint64_t max_size, string_list *others);

#endif
