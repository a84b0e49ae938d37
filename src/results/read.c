/* From a path to results: files, folders of files, and Criterion's tree. */
#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/source.h"
#include "results/go_text.h"
#include "results/json_documents.h"
#include "results/json_formats.h"

#define FORMATS                                                                                  \
    "flame reads the JSON of Google Benchmark, pytest-benchmark and hyperfine, the text of 'go " \
    "test -bench', Criterion's folder, and a JSON list of name, unit and value"

enum { HEAD_SIZE = 1 << 20 /* what results are recognised by */ };

typedef ARRAY(char *) path_list;

static void path_list_deinit(path_list *paths)
{
    array_for_each (path, paths)
        free(*path);
    free(paths->items);
}

static struct span window_of(const struct source *source)
{
    return (struct span){source->data, source->data + source->size};
}

static bool file_is_results(const char *path)
{
    AUTO_SOURCE source = {0};
    struct error *error =
        source_open(&source, path) ?: source_start_text(&source) ?: source_fill(&source, HEAD_SIZE);
    bool is_text = !error && !memchr(source.data, 0, source.size);
    error_destroy(error);
    return is_text &&
           (go_text_recognise(window_of(&source)) || json_documents_recognise(window_of(&source)));
}

static bool changed_since(const struct stat *status, uint64_t moment)
{
    return (uint64_t)status->st_ctim.tv_sec * SECOND + (uint64_t)status->st_ctim.tv_nsec >= moment;
}

uint64_t results_moment(void)
{
    /* Files are dated by the coarse clock, which lags by up to a tick. */
    uint64_t moment = clock_read(CLOCK_REALTIME);
    for (int i = 0; i < 100 && clock_read(CLOCK_REALTIME_COARSE) < moment; i++)
        usleep(1000);
    return moment;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Criterion's newest samples at any depth, and other results directly in the folder. */
static void list_folder(const char *folder, uint64_t moment, path_list *samples, path_list *files)
{
    enum { DEEPEST_LEVEL = 8 };
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level >= DEEPEST_LEVEL)
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F || !changed_since(entry->fts_statp, moment))
            continue;
        if (!strcmp(entry->fts_name, "sample.json") && !strcmp(entry->fts_parent->fts_name, "new"))
            array_push(samples, xstrdup(entry->fts_path));
        else if (entry->fts_level == 1 && file_is_results(entry->fts_path))
            array_push(files, xstrdup(entry->fts_path));
    }
    if (walk)
        fts_close(walk);
}

bool results_recognise(const char *path)
{
    struct stat status;
    if (!strcmp(path, "-") || stat(path, &status))
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && file_is_results(path);
    AUTO(path_list_deinit) path_list paths = {0};
    list_folder(path, 0, &paths, &paths);
    return paths.count;
}

static size_t count_repeats(const struct results *results)
{
    size_t count = 0;
    array_for_each (benchmark, &results->benchmarks)
        count += benchmark->values.count;
    return count;
}

struct error *results_read_text(const char *text, size_t size, const char *name,
                                struct results *results)
{
    const struct span all = {text, text + size};
    size_t before = count_repeats(results);
    if (go_text_recognise(all))
        TRY(go_text_read(all, name, results));
    else if (json_documents_recognise(all))
        TRY(json_documents_read(all, name, results));
    else
        return error_new("%s holds no results of benchmarks; " FORMATS, name);
    if (count_repeats(results) == before)
        return error_new("%s holds no benchmark that ran to its end; check the harness's filter, "
                         "and its output for failures",
                         name);
    return NULL;
}

static struct error *read_file(const char *path, struct results *results)
{
    AUTO_SOURCE source = {0};
    TRY(source_open(&source, path));
    TRY(source_start_text(&source));
    TRY(source_fill_all(&source, MOST_RESULTS_BYTES));
    return results_read_text(source.data, source.size, source.name, results);
}

static struct error *load_json(const char *path, json_t **json)
{
    AUTO_SOURCE source = {0};
    TRY(source_open(&source, path));
    TRY(source_start_text(&source));
    TRY(source_fill_all(&source, MOST_RESULTS_BYTES));
    json_error_t problem;
    *json = json_loadb(source.data, source.size, JSON_DECODE_INT_AS_REAL, &problem);
    return *json
               ? NULL
               : error_new("%s:%d: the JSON is damaged or cut short (%s); run the benchmark again",
                           path, problem.line, problem.text);
}

static struct error *read_criterion(const char *sample_path, struct results *results)
{
    AUTO_FREE char *description_path = xasprintf(
        "%.*sbenchmark.json", (int)(path_base_name(sample_path) - sample_path), sample_path);
    json_auto_t *description = NULL;
    json_auto_t *sample = NULL;
    TRY(load_json(description_path, &description));
    TRY(load_json(sample_path, &sample));
    return error_context(criterion_read(description, sample, results), "%s", sample_path);
}

static struct error *read_folder(const char *folder, uint64_t moment, struct results *results)
{
    AUTO(path_list_deinit) path_list samples = {0};
    AUTO(path_list_deinit) path_list files = {0};
    list_folder(folder, moment, &samples, &files);
    if (!samples.count && !files.count)
        return error_new("the folder %s holds no results of benchmarks%s; " FORMATS, folder,
                         moment ? " that this run wrote" : "");
    array_for_each (path, &samples)
        TRY(read_criterion(*path, results));
    array_for_each (path, &files)
        TRY(read_file(*path, results));
    return NULL;
}

struct error *results_read_since(const char *path, uint64_t moment, struct results *results)
{
    struct stat status;
    bool exists = !stat(path, &status);
    if (exists && S_ISDIR(status.st_mode))
        return read_folder(path, moment, results);
    if (moment && !(exists && S_ISREG(status.st_mode) && changed_since(&status, moment)))
        return error_new("the command did not write %s%s; have the harness write its results there",
                         path, exists ? ", which is left from before" : "");
    return read_file(path, results);
}

struct error *results_read(const char *path, struct results *results)
{
    return results_read_since(path, 0, results);
}
