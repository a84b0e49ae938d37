#include "cli/diff_parts.h"

#include "base/file.h"
#include "base/json_text.h"
#include "base/text.h"
#include "compare/describe.h"
#include "files/output.h"
#include "profile/merge.h"

enum { MOST_MARKDOWN_ROWS = 5 };

static size_t count_named(const string_list *paths, size_t end, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += !strcmp(path_base_name(paths->items[i]), name);
    return count;
}

static bool share_a_name(const string_list *const paths[SIDES])
{
    array_for_each (path, paths[HEAD])
        if (count_named(paths[BASE], paths[BASE]->count, path_base_name(*path)))
            return true;
    return false;
}

static bool has_parts(const struct profile *profile)
{
    array_for_each (thread, &profile->threads)
        if (thread->command)
            return true;
    return false;
}

/* The files of `paths` are called as those of `names`. */
static struct error *load_side(const struct input_options *options, const string_list *paths,
                               const string_list *names, profile_parts *runs)
{
    struct input_options unsplit = *options;
    unsplit.view.split = SPLIT_NONE;
    size_t run_count = count_named(names, names->count, path_base_name(names->items[0]));
    for (size_t i = 0; i < paths->count; i++) {
        const char *name = path_base_name(names->items[i]);
        if (count_named(names, names->count, name) != run_count)
            return error_usage("--split file: %s and %s have different numbers of runs; give each "
                               "name equally often",
                               path_base_name(names->items[0]), name);
        AUTO_PROFILE file = {0};
        TRY(input_load(&unsplit, paths->items[i], &file));
        if (paths->count > 1 || !has_parts(&file))
            profile_set_command(&file, name);
        size_t run = count_named(names, i, name);
        if (run < runs->count) {
            TRY(error_context(profile_merge(&runs->items[run], &file), "cannot add %s to %s",
                              paths->items[i], paths->items[0]));
        } else {
            array_push(runs, file);
            file = (struct profile){0};
        }
    }
    return NULL;
}

struct error *diff_parts_load_files(const struct input_options *options,
                                    const string_list *const paths[SIDES],
                                    profile_parts *const runs[SIDES])
{
    bool goes_by_place = paths[BASE]->count == paths[HEAD]->count && !share_a_name(paths);
    TRY(load_side(options, paths[BASE], paths[goes_by_place ? HEAD : BASE], runs[BASE]));
    return load_side(options, paths[HEAD], paths[HEAD], runs[HEAD]);
}

struct part_writer {
    const struct diff_report_options *options;
    const string_list *names;
    struct parts_report *report;
};

static void write_json(const struct compared_part *part, const char *name, json_t *parts)
{
    json_t *json = json_pack("{so ss}", "name", json_printable(name), "presence",
                             part->is_new       ? "new"
                             : part->comparison ? "both"
                                                : "unmatched");
    if (part->comparison)
        json_object_update_new(json, comparison_to_json(part->comparison));
    json_array_append_new(parts, json);
}

static void write_text(const struct compared_part *part, const char *name, bool as_markdown,
                       struct buffer *out)
{
    buffer_append_text(out, as_markdown ? "\n### " : "\n== ");
    if (as_markdown)
        describe_name(out, part_short_name(name), true, IN_PARAGRAPH);
    else
        text_append_log_line(out, part_short_name(name));
    buffer_append_text(out, as_markdown ? "\n\n" : "\n");
    if (!part->comparison) {
        buffer_append_text(out, part->is_new ? "New: the base has no such part.\n"
                                             : "Not compared: no part of the base matches it.\n");
    } else if (as_markdown) {
        comparison_headline(part->comparison, true, out);
        buffer_append_text(out, "\n\n");
        comparison_write_markdown(part->comparison, MOST_MARKDOWN_ROWS, out);
    } else {
        comparison_write_table(part->comparison, out);
    }
}

static struct error *write_part(void *context, const struct compared_part *part)
{
    const struct part_writer *writer = context;
    struct parts_report *report = writer->report;
    const char *name = writer->names->items[part->index];
    struct diff_report_options options = *writer->options;
    if (options.as_json)
        write_json(part, name, report->json);
    else
        write_text(part, name, options.as_markdown, &report->text);
    if (!part->comparison)
        return NULL;
    if (gate_fails(&options.gate, part->comparison)) {
        buffer_printf(&report->failure, "%sin '%s', ", report->failure.size ? "; " : "",
                      part_short_name(name));
        gate_describe_failure(&options.gate, part->comparison, &report->failure);
    }
    options.input.view.split = SPLIT_NONE;
    options.picture.title = name;
    array_for_each (path, &options.outputs) {
        AUTO_FREE char *own_path = output_part_path(*path, part->index + 1, name);
        TRY(diff_report_write(own_path, part->runs, part->comparison, &options));
    }
    return NULL;
}

struct error *diff_parts_report(struct split_evidence *split,
                                const struct compare_options *comparing,
                                const struct comparison *whole,
                                const struct diff_report_options *options,
                                struct parts_report *report)
{
    const struct runs *head = &split->matching.runs[HEAD];
    const struct profile *last = &head->items[head->count - 1];
    AUTO_PROFILE_PARTS parts = profile_split(last, &options->input.view);
    AUTO_FREE string_list names = {0};
    array_for_each (part, &parts)
        if (!part_is_negligible(part, last))
            array_push(&names, profile_text_fact(part, FACT_NAME));
    report->json = options->as_json ? json_array() : NULL;
    return parts_compare(split, comparing, whole, &names, write_part,
                         &(struct part_writer){options, &names, report});
}

void parts_report_deinit(struct parts_report *report)
{
    buffer_deinit(&report->text);
    json_decref(report->json);
    buffer_deinit(&report->failure);
}
