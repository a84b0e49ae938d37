/* From a path to results: files, folders of files, and Criterion's tree. */
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>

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

/* `error` is that of opening the source. An input that cannot be read is left to the reader of
 * profiles, which reports it. */
static bool starts_as_results(struct source *source, struct error *error)
{
    /* The start of a packed pipe ends too soon, and still tells. */
    error_destroy(error ?: source_start_text(source) ?: source_fill(source, HEAD_SIZE));
    const struct span start = {source->data, source->data + source->size};
    return source->size && !memchr(source->data, 0, source->size) &&
           (go_text_recognise(start) || json_documents_recognise(start));
}

static bool file_is_results(const char *path)
{
    AUTO_SOURCE source = {0};
    return starts_as_results(&source, source_open(&source, path));
}

/* Waits until the pipe is full or its writer is done, and copies what it holds. tee() consumes
 * nothing, so a profile in it can still be read as a stream. */
static void peek_into_pipe(int fd, struct buffer *start)
{
    enum { PAUSE_MILLISECONDS = 10 };
    int capacity = fcntl(fd, F_GETPIPE_SZ);
    int copy[2];
    for (bool is_complete = capacity < 0; !is_complete && !pipe2(copy, O_CLOEXEC | O_NONBLOCK);) {
        fcntl(copy[1], F_SETPIPE_SZ, capacity);
        bool has_ended = poll(&(struct pollfd){fd}, 1, PAUSE_MILLISECONDS);
        (void)!tee(fd, copy[1], (size_t)capacity, SPLICE_F_NONBLOCK);
        is_complete = has_ended || !poll(&(struct pollfd){copy[1], POLLOUT}, 1, 0);
        ssize_t size = read(copy[0], buffer_reserve(start, (size_t)capacity), (size_t)capacity);
        start->size = is_complete ? (size_t)MAX(size, 0) : 0;
        close(copy[0]);
        close(copy[1]);
    }
}

/* Not for a named pipe, whose writer would fail once we had opened and closed it. */
static bool pipe_is_results(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) || system.f_type != PIPEFS_MAGIC)
        return false;
    AUTO_BUFFER start = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    peek_into_pipe(fd, &start);
    close_descriptor(&fd);
    AUTO_SOURCE source = {0};
    return starts_as_results(&source, source_open_memory(&source, buffer_text(&start), start.size));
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
    path = strcmp(path, "-") ? path : "/dev/stdin";
    if (stat(path, &status))
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) ? file_is_results(path) : pipe_is_results(path);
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

static struct error *load_text(const char *path, struct source *source)
{
    TRY(source_open(source, path));
    TRY(source_start_text(source));
    return source_fill_all(source, MOST_RESULTS_BYTES);
}

static struct error *read_file(const char *path, struct results *results)
{
    AUTO_SOURCE source = {0};
    TRY(load_text(path, &source));
    return results_read_text(source.data, source.size, source.name, results);
}

static struct error *load_json(const char *path, json_t **json)
{
    AUTO_SOURCE source = {0};
    TRY(load_text(path, &source));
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
