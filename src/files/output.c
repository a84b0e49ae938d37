#include "files/output.h"

#include <ctype.h>

#include "base/file.h"
#include "base/log.h"
#include "files/own_parts.h"
#include "format/folded_writer.h"
#include "format/pprof_writer.h"
#include "format/speedscope.h"
#include "stream/writer.h"

enum { LONGEST_PART_NAME = 60 };

static const char *const suffixes[] = {
    [OUTPUT_FLAME] = ".flame", [OUTPUT_SVG] = ".svg",
    [OUTPUT_HTML] = ".html",   [OUTPUT_FOLDED] = ".folded",
    [OUTPUT_PPROF] = ".pb.gz", [OUTPUT_SPEEDSCOPE] = ".speedscope.json",
};

enum output_format output_format_of(const char *path)
{
    size_t length = strlen(path);
    for (enum output_format format = OUTPUT_FLAME; format < LENGTH_OF(suffixes); format++) {
        size_t suffix_length = strlen(suffixes[format]);
        if (length >= suffix_length && !strcasecmp(path + length - suffix_length, suffixes[format]))
            return format;
    }
    return OUTPUT_UNKNOWN;
}

static struct error *unknown_format(const char *path)
{
    return error_usage("cannot tell a format from the name '%s'; end it in " OUTPUT_SUFFIXES, path);
}

struct error *outputs_check(const string_list *paths)
{
    array_for_each (path, paths) {
        if (!output_format_of(*path))
            return unknown_format(*path);
        for (const char **earlier = paths->items; earlier < path; earlier++)
            if (output_format_of(*earlier) != output_format_of(*path) &&
                file_is_same(*earlier, *path))
                return error_usage("the outputs %s and %s are one file; give each its own",
                                   *earlier, *path);
    }
    array_for_each (path, paths)
        TRY(file_check_writable(*path));
    return NULL;
}

static struct error *spare_input(const string_list *paths, const char *input, bool may_update)
{
    bool is_standard = !strcmp(input, "-");
    array_for_each (path, paths) {
        enum output_format format = output_format_of(*path);
        bool is_readable =
            format == OUTPUT_FLAME || format == OUTPUT_FOLDED || format == OUTPUT_PPROF;
        bool is_update = may_update && is_readable && !file_is_stream(*path) &&
                         (is_standard || output_format_of(input) == format);
        if (!is_update && !access(*path, F_OK) &&
            file_is_same(*path, is_standard ? "/dev/stdin" : input))
            return error_usage("the output %s would replace %s%s; choose another name", *path,
                               is_standard ? "standard input" : "the input ",
                               is_standard ? "" : input);
    }
    return NULL;
}

struct error *outputs_spare_inputs(const string_list *paths, const string_list *inputs,
                                   bool may_update)
{
    array_for_each (input, inputs)
        TRY(spare_input(paths, *input, may_update));
    return inputs->count ? NULL : spare_input(paths, "-", may_update);
}

bool outputs_need_timeline(const string_list *paths, const struct render_options *picture)
{
    array_for_each (path, paths) {
        enum output_format format = output_format_of(*path);
        if (format == OUTPUT_FLAME || format == OUTPUT_HTML || format == OUTPUT_SPEEDSCOPE)
            return true;
    }
    return picture->flamechart;
}

struct error *output_list_source(const struct profile *profile, const struct view_options *view,
                                 const struct render_options *picture,
                                 struct source_listing *listing)
{
    TRY(listing_of_hot_functions(listing, profile, view, &picture->source_search));
    listing_warn(listing);
    if (listing->total && !listing->functions.count)
        log_warning("the page has no source, since no hot function is in %s",
                    picture->source_search.commit
                        ? "a file that is committed and unchanged; build with -g, in the checkout"
                        : "a file under the source folder; build with -g, and name the folder with "
                          "--source-path");
    return NULL;
}

static struct error *encode_page(const struct profile *profile, const struct view_options *view,
                                 const struct render_options *picture, struct buffer *out)
{
    struct render_options page = *picture;
    AUTO_LISTING listing = {0};
    if (page.wants_source && !page.source) {
        struct view_options drawn = *view;
        drawn.display_names = true;
        TRY(output_list_source(profile, &drawn, picture, &listing));
        page.source = &listing;
    }
    return render_html(profile, view, &page, out);
}

static struct error *encode(const char *path, const struct profile *profile,
                            const struct view_options *view, const struct render_options *picture,
                            struct buffer *out)
{
    switch (output_format_of(path)) {
    case OUTPUT_FLAME:
        stream_encode(profile, out);
        return NULL;
    case OUTPUT_SVG:
        return render_svg(profile, view, picture, out);
    case OUTPUT_HTML:
        return encode_page(profile, view, picture, out);
    case OUTPUT_FOLDED:
        return folded_write(profile, view, out);
    case OUTPUT_PPROF:
        return pprof_write(profile, view, out);
    case OUTPUT_SPEEDSCOPE:
        return speedscope_write(profile, view, out);
    default:
        return unknown_format(path);
    }
}

struct error *output_write(const char *path, const struct profile *profile,
                           const struct view_options *view, const struct render_options *picture)
{
    AUTO_BUFFER contents = {0};
    TRY(error_context(encode(path, profile, view, picture, &contents), "%s", path));
    return file_replace(path, contents.data, contents.size, NULL);
}

char *output_part_path(const char *path, size_t number, const char *name)
{
    AUTO_FREE char *program = xstrndup(name, strcspn(name, " "));
    name += path_base_name(program) - program;
    size_t stem_length = strlen(path) - strlen(suffixes[output_format_of(path)] ?: "");
    AUTO_BUFFER out = {0};
    buffer_printf(&out, "%.*s.%zu", (int)stem_length, path, number);
    size_t limit = out.size + LONGEST_PART_NAME;
    for (bool starts_word = true; *name && out.size < limit; name++) {
        bool is_plain = isalnum((unsigned char)*name) || *name == '_';
        if (is_plain)
            buffer_printf(&out, "%s%c", starts_word ? "-" : "", *name);
        starts_word = !is_plain;
    }
    buffer_append_text(&out, path + stem_length);
    return buffer_take_text(&out);
}

/* The whole and its parts, whose pictures link to each other. */
static struct error *write_with_parts(const char *path, const struct profile *profile,
                                      const profile_parts *parts, const struct view_options *view,
                                      const struct render_options *picture)
{
    AUTO_ARRAY(char *) paths = {0};
    AUTO_ARRAY(struct picture_link) links = {0};
    array_push(&links, {"all", path_base_name(path)});
    array_for_each (part, parts) {
        const char *name = profile_text_fact(part, FACT_NAME);
        array_push(&paths, output_part_path(path, links.count, name));
        array_push(&links, {name, path_base_name(paths.items[paths.count - 1])});
    }
    struct render_options linked = *picture;
    linked.links = links.items + 1;
    linked.link_count = parts->count;
    struct error *error = output_write(path, profile, view, &linked);

    struct view_options part_view = *view;
    part_view.split = SPLIT_NONE;
    linked.links = links.items;
    linked.link_count = links.count;
    for (size_t i = 0; i < parts->count; i++) {
        linked.title = links.items[i + 1].name;
        error = error ?: output_write(paths.items[i], &parts->items[i], &part_view, &linked);
        if (!error)
            log_note("wrote %s", paths.items[i]);
    }
    array_for_each (own_path, &paths)
        free(*own_path);
    return error;
}

struct error *outputs_write(const string_list *paths, const struct profile *profile,
                            const struct view_options *view, const struct render_options *picture)
{
    AUTO_PROFILE_PARTS parts = {0};
    if (view->split)
        parts = profile_split_into_own_parts(profile, view);
    struct error *last = NULL;
    array_for_each (path, paths) {
        struct error *error = write_with_parts(*path, profile, &parts, view, picture);
        if (error) {
            log_error(last);
            last = error;
        }
    }
    return last;
}

struct error *outputs_copy_recording(const string_list *paths, const char *recording,
                                     uint64_t max_size, string_list *others)
{
    AUTO_BUFFER file = {0};
    struct error *last = NULL;
    array_for_each (path, paths)
        if (output_format_of(*path) != OUTPUT_FLAME)
            array_push(others, *path);
    array_for_each (path, paths) {
        if (output_format_of(*path) != OUTPUT_FLAME || file_is_same(*path, recording))
            continue;
        if (!file.size)
            TRY(file_read(recording, max_size, &file));
        struct error *error = file_replace(*path, file.data, file.size, NULL);
        if (error) {
            log_error(last);
            last = error;
        }
    }
    return last;
}
