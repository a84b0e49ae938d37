/* Each copy, that of a submodule too, is a repository of its own that borrows the objects of the
 * user's. `git worktree` would leave a record there, and `git clone --shared` copies everything
 * from a shallow repository. */
#include "pairing/base_checkout.h"

#include <glob.h>

#include "base/file.h"
#include "base/git.h"
#include "base/text.h"

enum { LARGEST_SHALLOW_LIST = 64 << 20, DEEPEST_SUBMODULE = 16, SHA256_DIGITS = 64 };

#define SUBMODULE_MODE "160000 "

struct copy {
    const char *folder, *commit;
    const char *original;        /* the user's working copy of it, which may not exist */
    const char *repository;      /* the user's, or null */
    const char *listed_url;      /* where .gitmodules says that it comes from, or null */
    const char *const *settings; /* for downloads */
    unsigned depth;
};

static bool has_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    return !access(path, F_OK);
}

/* Git before 2.38 takes safe.directory from no command line, so it would refuse to find the
 * checkout of a container job. It asks nothing about a repository that it is told of. */
char *git_top_folder(void)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    while (folder && *folder && !has_file(folder, ".git"))
        *strrchr(folder, '/') = '\0';
    return folder && *folder ? TAKE(folder) : NULL;
}

#define IN_REPOSITORY(...) GIT_WORDS("--git-dir=.", __VA_ARGS__)
#define IN_WORKING_COPY(...) GIT_WORDS("--git-dir=.git", __VA_ARGS__)

static char *path_from(const char *folder, const char *path)
{
    return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
}

/* The folder that holds a working copy's objects and configuration, or null. */
static char *repository_of(const char *working_copy)
{
    AUTO_FREE char *path = git_line(working_copy, IN_WORKING_COPY("rev-parse", "--git-common-dir"));
    return path ? path_from(working_copy, path) : NULL;
}

static char *origin_of(const struct copy *copy)
{
    if (!copy->repository)
        return NULL;
    AUTO_FREE char *url = git_line(copy->repository, IN_REPOSITORY("config", "remote.origin.url"));
    return !url || strchr(url, ':') ? TAKE(url) : path_from(copy->original, url);
}

static struct error *run_in(const struct copy *copy, const char *const *words)
{
    return git_run(&(struct git_call){copy->folder, .words = words});
}

/* With the user's proxy, keys, line endings and filters, none of which the copy keeps. */
static struct error *run_as_configured(const struct copy *copy, const char *const *words)
{
    AUTO_FREE char *include =
        copy->repository ? xasprintf("include.path=%s/config", copy->repository) : NULL;
    AUTO_ARRAY(const char *) settings = {0};
    if (include)
        array_push(&settings, include);
    const char *const *own =
        GIT_WORDS("core.bare=false", "core.sparseCheckout=false", "submodule.recurse=false",
                  "fetch.recurseSubmodules=false", "gc.auto=0", "maintenance.auto=false");
    for (; *own; own++)
        array_push(&settings, *own);
    for (const char *const *given = copy->settings; given && *given; given++)
        array_push(&settings, *given);
    array_push(&settings, NULL);
    return git_run(&(struct git_call){copy->folder, settings.items, words});
}

static struct error *write_git_file(const struct copy *copy, const char *name,
                                    const struct buffer *text)
{
    AUTO_FREE char *path = xasprintf("%s/.git/%s", copy->folder, name);
    return file_replace(path, text->data, text->size, NULL);
}

/* Objects, where their history ends, and the names that `git describe` needs. */
static struct error *borrow_history(const struct copy *copy)
{
    AUTO_BUFFER objects = {0};
    buffer_printf(&objects, "%s/objects\n", copy->repository);
    TRY(write_git_file(copy, "objects/info/alternates", &objects));
    if (has_file(copy->repository, "shallow")) {
        AUTO_FREE char *path = xasprintf("%s/shallow", copy->repository);
        AUTO_BUFFER ends = {0};
        TRY(file_read(path, LARGEST_SHALLOW_LIST, &ends));
        TRY(write_git_file(copy, "shallow", &ends));
    }
    AUTO_BUFFER tags = {0};
    TRY(git_run(&(struct git_call){
        copy->repository, .output = &tags,
        .words = IN_REPOSITORY("for-each-ref", "--format=create %(refname) %(objectname)",
                               "refs/tags")}));
    return git_run(&(struct git_call){copy->folder, .words = GIT_WORDS("update-ref", "--stdin"),
                                      .input = &tags});
}

/* The user chose their own origin. An address from .gitmodules may not name a local folder unless
 * they allow it, as with `git submodule`. */
static struct error *fetch_commit(const struct copy *copy, const char *origin)
{
    bool is_whole = copy->repository && !has_file(copy->repository, "shallow");
    const char *depth = is_whole ? "--quiet" : "--depth=1";
    if (!origin && !copy->listed_url)
        return error_new("the repository lacks that commit, and has no remote called 'origin'");
    if (origin) {
        struct error *error =
            run_as_configured(copy, GIT_WORDS("fetch", "--no-tags", depth, "origin", copy->commit));
        if (!error || !copy->listed_url || !strcmp(origin, copy->listed_url))
            return error;
        error_destroy(error);
    }
    AUTO_FREE char *policy = git_line(copy->folder, GIT_WORDS("config", "protocol.file.allow"));
    bool allows_folders = policy && !strcasecmp(policy, "always");
    return run_as_configured(
        copy,
        GIT_WORDS("-c", allows_folders ? "protocol.file.allow=always" : "protocol.file.allow=never",
                  "fetch", "--no-tags", depth, "--", copy->listed_url, copy->commit));
}

static bool has_large_files(const struct copy *copy)
{
    AUTO_FREE char *pattern = xasprintf("%s/lfs/objects/*/*/*", copy->repository);
    AUTO(globfree) glob_t found = {0};
    return !glob(pattern, GLOB_NOSORT, NULL, &found);
}

/* Where the user has only pointers, Git LFS would download every file for the base alone. */
static struct error *write_files(const struct copy *copy)
{
    if (!copy->repository || has_large_files(copy))
        return run_as_configured(copy, GIT_WORDS("checkout", "--force", "--detach", copy->commit));
    return run_as_configured(copy,
                             GIT_WORDS("-c", "filter.lfs.process=", "-c",
                                       "filter.lfs.smudge=", "-c", "filter.lfs.required=false",
                                       "checkout", "--force", "--detach", copy->commit));
}

static struct error *check_out(const struct copy *copy)
{
    const char *format = strlen(copy->commit) == SHA256_DIGITS ? "--object-format=sha256" : "-q";
    TRY(git_run(&(struct git_call){
        ".", .words = GIT_WORDS("init", "--template=", format, "--", copy->folder)}));
    if (copy->repository)
        TRY(borrow_history(copy));
    AUTO_FREE char *origin = origin_of(copy);
    if (origin || copy->listed_url)
        TRY(run_in(copy, GIT_WORDS("config", "remote.origin.url", origin ?: copy->listed_url)));
    AUTO_FREE char *type = git_line(copy->folder, GIT_WORDS("cat-file", "-t", copy->commit));
    if (!type)
        TRY(fetch_commit(copy, origin));
    return write_files(copy);
}

/* The commit that a working copy's HEAD has for the submodule at `path`, or null. */
static char *submodule_commit(const char *working_copy, const char *path)
{
    AUTO_FREE char *entry = git_line(
        working_copy, IN_WORKING_COPY("--literal-pathspecs", "ls-tree", "HEAD", "--", path));
    static const char start[] = SUBMODULE_MODE "commit ";
    if (!entry || !text_starts_with(entry, start))
        return NULL;
    return xstrndup(entry + strlen(start), strcspn(entry + strlen(start), "\t"));
}

static struct error *make_copy(const struct copy *copy);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_SUBMODULE */
static struct error *copy_submodule(const struct copy *parent, const char *name, const char *path)
{
    AUTO_FREE char *commit = submodule_commit(parent->folder, path);
    AUTO_FREE char *original = path_from(parent->original, path);
    AUTO_FREE char *repository = repository_of(original);
    AUTO_FREE char *users_commit = submodule_commit(parent->original, path);
    /* What the user's build does without, the base's does too. */
    if (!commit || (users_commit && !repository))
        return NULL;
    /* This resolves a relative address, and refuses a name that leads out of modules/. */
    TRY(run_in(parent, GIT_WORDS("--literal-pathspecs", "submodule", "init", "--", path)));
    AUTO_FREE char *key = xasprintf("submodule.%s.url", name);
    AUTO_FREE char *url = git_line(parent->folder, GIT_WORDS("config", key));
    if (!repository && parent->repository) {
        AUTO_FREE char *kept = xasprintf("%s/modules/%s", parent->repository, name);
        repository = has_file(kept, "objects") ? TAKE(kept) : NULL;
    }
    AUTO_FREE char *folder = path_from(parent->folder, path);
    return make_copy(&(struct copy){folder, commit, original, repository, url, parent->settings,
                                    parent->depth + 1});
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *make_copy(const struct copy *copy)
{
    if (copy->depth > DEEPEST_SUBMODULE)
        return error_new("submodules are nested more than %d deep", DEEPEST_SUBMODULE);
    TRY(check_out(copy));
    AUTO_BUFFER listing = {0};
    /* It fails where there are none. Each entry is "submodule.NAME.path\nPATH". */
    error_destroy(git_run(
        &(struct git_call){copy->folder, .output = &listing,
                           .words = GIT_WORDS("config", "-z", "--blob=HEAD:.gitmodules",
                                              "--get-regexp", "^submodule\\..+\\.path$", ".")}));
    for (const char *entry = buffer_text(&listing); *entry; entry += strlen(entry) + 1) {
        const char *name = entry + strlen("submodule.");
        const char *path = strchr(name, '\n') + 1;
        AUTO_FREE char *own_name = xstrndup(name, (size_t)(path - name) - strlen(".path\n"));
        TRY(error_context(copy_submodule(copy, own_name, path), "submodule %s", path));
    }
    return NULL;
}

static struct error *no_repository(void)
{
    return error_new("the current folder is not in a git repository, or git is not installed");
}

struct error *base_checkout_fetch(const char *commit, const char *const *settings,
                                  const char *folder, char **directory)
{
    AUTO_FREE char *top = git_top_folder();
    AUTO_FREE char *repository = top ? repository_of(top) : NULL;
    AUTO_FREE char *current = getcwd(NULL, 0);
    if (!repository || !current)
        return no_repository();
    if (!*commit || commit[strspn(commit, "0123456789abcdef")])
        return error_new("'%s' is not the id of a commit", commit);
    TRY(make_copy(&(struct copy){folder, commit, top, repository, .settings = settings}));
    *directory = xasprintf("%s%s", folder, current + strlen(top));
    return NULL;
}

struct error *base_checkout_create(const char *revision, const char *folder, char **directory)
{
    AUTO_FREE char *top = git_top_folder();
    AUTO_FREE char *repository = top ? repository_of(top) : NULL;
    if (!repository)
        return no_repository();
    /* In two steps, since a suffix would become part of a revision such as ":/text". */
    AUTO_FREE char *object =
        *revision == '-' ? NULL : git_line(top, IN_WORKING_COPY("rev-parse", "--verify", revision));
    AUTO_FREE char *peeled = xasprintf("%s^{commit}", object ?: "");
    AUTO_FREE char *commit = git_line(top, IN_WORKING_COPY("rev-parse", "--verify", peeled));
    if (!object || !commit)
        return error_usage("'%s' is not a commit of %s; fetch it, or give a branch, tag or commit "
                           "that `git log` knows",
                           revision, top);
    return base_checkout_fetch(commit, NULL, folder, directory);
}
