#include "source/source_files.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/git.h"
#include "base/text.h"

enum { MOST_BYTES_READ = 256 << 20, PARTS_OF_A_FOREIGN_PATH = 3 };

void source_files_init(struct source_files *files, const struct profile *profile,
                       const struct source_search *search)
{
    *files = (struct source_files){profile, search};
    for (size_t i = 0; i < MOST_SOURCE_FOLDERS && (!i || search->folders[i]); i++) {
        char *real = realpath(search->folders[i] ?: ".", NULL);
        if (real)
            array_push(&files->folders, real);
    }
}

void source_files_deinit(struct source_files *files)
{
    for (size_t i = 0; i < files->files.capacity; i++) {
        struct source_file *file = files->files.slots[i].value;
        if (!file)
            continue;
        source_text_deinit(&file->text);
        free(file->path);
        free(file);
    }
    id_map_deinit(&files->files);
    array_for_each (folder, &files->folders)
        free(*folder);
    free(files->folders.items);
}

/* 0 for all but a regular file. */
static uint64_t time_modified(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return 0;
    return MAX(clock_nanoseconds(status.st_mtim), 1);
}

/* Where `path` leads, from `folder` on, if that is a file that may be shown. The caller owns it. */
static char *path_under(const char *folder, const char *path)
{
    AUTO_FREE char *joined = *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
    AUTO_FREE char *real = realpath(joined, NULL);
    size_t length = strcmp(folder, "/") != 0 ? strlen(folder) : 0;
    if (!real || !text_starts_with(real, folder) || real[length] != '/' ||
        strstr(real + length, "/.") || !time_modified(real))
        return NULL;
    return xstrdup(real + length + 1);
}

static bool has_source_suffix(const char *path)
{
    static const char suffixes[] =
        ".c.h.cc.cpp.cxx.c++.hh.hpp.hxx.tcc.inc.inl.ipp.s.S.asm.rs.go.zig"
        ".d.f.f90.swift.m.ml.hs.nim.py.pyx.js.mjs.cjs.ts.java.kt.scala.";
    const char *suffix = strrchr(path_base_name(path), '.');
    AUTO_FREE char *delimited = xasprintf("%s.", suffix ?: "none");
    return strstr(suffixes, delimited) || text_starts_with(path, "/usr/include/");
}

/* Code of the system, a toolchain or a dependency, whose src/lib.rs is not ours. Unlike
 * is_library_path() this leaves out site-packages, where `pip install .` puts the user's own code.
 */
static bool is_foreign(const struct profile *profile, const char *name, module_id module)
{
    enum module_kind kind = profile->modules.items[module].kind;
    return kind == MODULE_LIBRARY || kind == MODULE_KERNEL ||
           text_contains_any(name, TEXTS("/usr/include/", "/usr/lib/", "/usr/local/go/", "/rustc/",
                                         "/.cargo/", "/pkg/mod/", "/node_modules/"));
}

/* The end of a path is only a guess, so the file must speak of a function that it should hold. */
static bool is_plausible(const struct profile *profile, string_id name,
                         const struct source_text *text)
{
    enum { MOST_TRIES = 100 };
    size_t tries = 0;
    array_for_each (function, &profile->functions)
        if (function->file == name && tries++ < MOST_TRIES &&
            source_text_mentions(text, 1, text->lines.count, profile_text(profile, function->name)))
            return true;
    return false;
}

/* The command may have written anything into a file that git tracks. */
static bool is_as_committed(const char *commit, const char *folder, const char *path,
                            const struct source_text *text)
{
    AUTO_FREE char *object = xasprintf("%s:./%s", commit, path);
    AUTO(source_text_deinit) struct source_text committed = {0};
    struct error *error = git_run(&(struct git_call){
        folder, .words = GIT_WORDS("cat-file", "blob", object), .output = &committed.contents});
    error = error ?: source_text_split(&committed);
    bool is_same = !error && committed.lines.count == text->lines.count;
    error_destroy(error);
    for (size_t i = 0; is_same && i < text->lines.count; i++)
        is_same = !strcmp(committed.lines.items[i], text->lines.items[i]);
    return is_same;
}

struct lookup {
    struct source_files *files;
    string_id name;
    struct source_file *file;
};

/* Returns whether the search is over. */
static bool try_reading(const struct lookup *lookup, const char *folder, const char *path,
                        bool is_guess)
{
    struct source_files *files = lookup->files;
    struct source_file *file = lookup->file;
    AUTO_FREE char *whole = *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
    struct source_text text = {0};
    struct error *error = files->bytes_read > MOST_BYTES_READ ? error_new("too much")
                                                              : source_text_read(&text, whole);
    files->bytes_read += text.contents.size;
    if (error)
        file->state = SOURCE_UNREADABLE;
    else if (is_guess && !is_plausible(files->profile, lookup->name, &text))
        file->state = SOURCE_MISSING;
    else if (files->search->commit && !is_as_committed(files->search->commit, folder, path, &text))
        file->state = SOURCE_NOT_COMMITTED;
    else
        *file = (struct source_file){SOURCE_READ, xstrdup(path), time_modified(whole), text};
    error_destroy(error);
    if (file->state != SOURCE_READ)
        source_text_deinit(&text);
    return file->state != SOURCE_MISSING;
}

static bool try_folders(const struct lookup *lookup, const char *path, bool is_guess)
{
    array_for_each (folder, &lookup->files->folders) {
        AUTO_FREE char *found = path_under(*folder, path);
        if (found && try_reading(lookup, *folder, found, is_guess))
            return true;
    }
    return false;
}

/* The longest first. */
static bool try_endings(const struct lookup *lookup, const char *path, size_t fewest_parts)
{
    size_t parts = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        parts++;
    for (; parts >= fewest_parts; parts--) {
        path = strchr(path, '/') + 1;
        if (*path != '/' && try_folders(lookup, path, true))
            return true;
    }
    return false;
}

static void search(const struct lookup *lookup, module_id module)
{
    const struct source_files *files = lookup->files;
    const char *path = profile_text(files->profile, lookup->name);
    if (!*path || strlen(path) >= PATH_MAX)
        return;
    bool foreign = is_foreign(files->profile, path, module);
    if (try_folders(lookup, path, foreign && *path != '/'))
        return;
    /* Unless the user says where the source is, a file that is still in place is the one. */
    AUTO_FREE char *real = *path == '/' ? realpath(path, NULL) : NULL;
    bool is_in_place = real && time_modified(real);
    if ((*files->search->folders || !is_in_place) &&
        try_endings(lookup, path, foreign ? PARTS_OF_A_FOREIGN_PATH : 1))
        return;
    if (is_in_place && files->search->looks_outside && has_source_suffix(real))
        try_reading(lookup, "/", real, false);
}

const struct source_file *source_files_get(struct source_files *files, string_id name,
                                           module_id module)
{
    struct source_file *file = id_map_get(&files->files, name);
    if (file)
        return file;
    file = xcalloc(1, sizeof *file);
    file->state = SOURCE_MISSING;
    id_map_put(&files->files, name, file);
    search(&(struct lookup){files, name, file}, module);
    file->path = file->path ?: xstrdup(profile_text(files->profile, name));
    return file;
}

const char *source_file_newer_than(const struct source_file *file, const struct profile *profile,
                                   module_id module)
{
    const struct module *binary = &profile->modules.items[module];
    const char *path = profile_text(profile, binary->path);
    uint64_t built = binary->kind != MODULE_JIT && *path == '/' ? time_modified(path) : 0;
    if (built && file->modified > built)
        return "its binary";
    /* The binary may have been built again since. */
    const struct fact *facts = profile->facts;
    bool is_dated = facts[FACT_START_TIME].known && facts[FACT_WALL_TIME].known;
    return is_dated && file->modified > facts[FACT_START_TIME].value + facts[FACT_WALL_TIME].value
               ? "the recording"
               : NULL;
}
