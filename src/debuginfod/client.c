#include "debuginfod/client.h"

#include <sys/stat.h>

#include "base/budget.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/string_table.h"
#include "base/units.h"
#include "debuginfod/servers.h"
#include "http/http.h"
#include "image/elf_file.h"

enum {
    USUAL_SECONDS = 60,        /* for all downloads together */
    USUAL_SILENT_SECONDS = 20, /* a server may have to unpack a package first */
    MOST_SECONDS = 24 * 60 * 60,
    LONGEST_BUILD_ID = 128,
    MOST_NAMES_LISTED = 5,
    STATUS_OK = 200,
    STATUS_NOT_FOUND = 404,
};
#define USUAL_LARGEST_FILE MEBIBYTES(512)

struct server {
    const char *url;
    bool has_failed;
};

static struct {
    bool is_ready, is_out_of_time;
    char *cache, *urls;
    ARRAY(struct server) servers; /* they borrow from `urls` */
    uint64_t time_limit, time_used, patience, largest_file;
    struct http http;
    struct string_table asked; /* build IDs */
    struct buffer missing;     /* the first names */
    size_t missing_count;
} client;

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* For elfutils 0 means no limit. Here there always is one. */
static uint64_t limit_from(const char *variable, uint64_t usual, uint64_t most)
{
    const char *text = setting(variable) ?: "0";
    if (text[strspn(text, "0123456789")]) {
        log_warning("%s is not a whole number, so it is ignored", variable);
        return usual;
    }
    return MIN(strtoull(text, NULL, 10), most) ?: usual;
}

static char *find_cache(void)
{
    const char *home = setting("HOME");
    if (setting("DEBUGINFOD_CACHE_PATH"))
        return xstrdup(setting("DEBUGINFOD_CACHE_PATH"));
    AUTO_FREE char *old = home ? xasprintf("%s/.debuginfod_client_cache", home) : NULL;
    if (old && !access(old, F_OK))
        return TAKE(old);
    if (setting("XDG_CACHE_HOME"))
        return xasprintf("%s/debuginfod_client", setting("XDG_CACHE_HOME"));
    return home ? xasprintf("%s/.cache/debuginfod_client", home) : NULL;
}

static char *find_servers(void)
{
    return debuginfod_servers(getenv("DEBUGINFOD_URLS"), "/etc");
}

bool debuginfod_has_servers(void)
{
    AUTO_FREE char *urls = find_servers();
    return strstr(urls, "://");
}

static void prepare(void)
{
    client.is_ready = true;
    string_table_init(&client.asked);
    client.time_limit = limit_from("DEBUGINFOD_MAXTIME", USUAL_SECONDS, MOST_SECONDS) * SECOND;
    client.patience = limit_from("DEBUGINFOD_TIMEOUT", USUAL_SILENT_SECONDS, MOST_SECONDS) * SECOND;
    client.largest_file = limit_from("DEBUGINFOD_MAXSIZE", USUAL_LARGEST_FILE, SIZE_MAX / 2);
    client.urls = find_servers();
    /* Other words, such as "ima:enforcing", are settings for elfutils. */
    for (char *rest = client.urls, *word; (word = strtok_r(rest, " \t\r\n", &rest));) {
        if (!strstr(word, "://"))
            continue;
        for (char *end = strchr(word, '\0'); end[-1] == '/'; end--)
            end[-1] = '\0';
        array_push(&client.servers, {word});
    }
    client.cache = find_cache();
    if (!client.cache)
        log_warning("--debuginfod has no folder for its files; set HOME or DEBUGINFOD_CACHE_PATH");
    else if (!client.servers.count)
        log_warning("--debuginfod has no server to ask; put a URL in DEBUGINFOD_URLS");
}

const char *debuginfod_cache(void)
{
    if (!client.is_ready)
        prepare();
    return client.cache;
}

/* It comes from a profile, and goes into a path and a URL. */
static bool is_build_id(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");
    return length && length <= LONGEST_BUILD_ID && !text[length];
}

static bool has_build_id(const struct elf_file *file, const char *build_id)
{
    AUTO_FREE char *found = elf_file_build_id(file);
    return !strcmp(found, build_id);
}

static bool is_cached(const char *path, const char *build_id)
{
    AUTO_ELF_FILE file = elf_file_adopt(open_regular_file(path), ELF_COPIED);
    return has_build_id(&file, build_id);
}

static struct error *check_download(const struct buffer *body, const char *build_id)
{
    const struct elf_file file = {body->size ? elf_memory(body->data, body->size) : NULL};
    bool is_right = has_build_id(&file, build_id);
    elf_end(file.elf);
    return is_right ? NULL : error_new("it sent a file without the build ID %s", build_id);
}

static struct error *store(const char *path, const struct buffer *body)
{
    AUTO_FREE char *folder = xstrdup(path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, S_IRWXU); /* if it fails, so does the writing */
    }
    unlink(path); /* elfutils marks a miss with an empty file that nobody may read */
    return file_replace(path, body->data, body->size, NULL);
}

/* Without a user name and password. */
static const char *host_of(const struct server *server)
{
    const char *host = strstr(server->url, "//") ? strstr(server->url, "//") + 2 : server->url;
    const char *at_sign = memrchr(host, '@', strcspn(host, "/"));
    return at_sign ? at_sign + 1 : host;
}

static struct error *request(const struct server *server, const char *build_id,
                             struct http_reply *reply)
{
    AUTO_FREE char *url = xasprintf("%s/buildid/%s/debuginfo", server->url, build_id);
    uint64_t start = clock_now();
    const struct http_request request = {
        .method = "GET",
        .url = url,
        .largest_reply = client.largest_file,
        .patience = client.patience,
        .deadline = start + client.time_limit - client.time_used,
        .follows_redirects = true,
        .is_cancelled = file_stop_is_pending,
    };
    struct error *error = http_exchange(&client.http, &request, reply);
    client.time_used += clock_now() - start;
    if (error || reply->status == STATUS_NOT_FOUND)
        return error;
    return reply->status == STATUS_OK ? check_download(&reply->body, build_id)
                                      : error_new("it answered with status %ld", reply->status);
}

static bool may_go_on(void)
{
    if (client.time_used >= client.time_limit && !client.is_out_of_time) {
        client.is_out_of_time = true;
        log_warning("debuginfod: the downloads were stopped after %s, so names may be missing; "
                    "raise DEBUGINFOD_MAXTIME (seconds)",
                    format_duration(client.time_limit).text);
    }
    return !client.is_out_of_time && !file_stop_is_pending();
}

enum answer { ANSWER_FOUND, ANSWER_NOT_THERE, ANSWER_NONE };

static enum answer ask(struct server *server, const char *build_id, const char *name,
                       struct http_reply *reply)
{
    if (server->has_failed || !may_go_on())
        return ANSWER_NONE;
    struct error *error = request(server, build_id, reply);
    if (!error)
        return reply->status == STATUS_OK ? ANSWER_FOUND : ANSWER_NOT_THERE;
    if (reply->is_too_large) {
        log_warning("debuginfod: the debug file of %s is larger than %s, so it is left out; raise "
                    "DEBUGINFOD_MAXSIZE (bytes)",
                    name, format_bytes(client.largest_file).text);
    } else if (may_go_on()) {
        server->has_failed = true;
        log_warning("debuginfod: giving up on %s, so names may be missing: %s; check "
                    "DEBUGINFOD_URLS, or for a slow server raise DEBUGINFOD_TIMEOUT (seconds)",
                    host_of(server), error->message);
    }
    error_destroy(error);
    return ANSWER_NONE;
}

static bool download(const char *build_id, const char *name, const char *path)
{
    size_t refusals = 0;
    array_for_each (server, &client.servers) {
        AUTO_HTTP_REPLY reply = {0};
        enum answer answer = ask(server, build_id, name, &reply);
        refusals += answer == ANSWER_NOT_THERE;
        if (reply.is_too_large)
            return false;
        if (answer != ANSWER_FOUND)
            continue;
        struct error *error = store(path, &reply.body);
        if (!error)
            return true;
        log_warning("debuginfod: %s; set DEBUGINFOD_CACHE_PATH to a folder that can be written",
                    error->message);
        error_destroy(error);
        client.servers.count = 0;
        return false;
    }
    if (refusals && refusals == client.servers.count && client.missing_count++ < MOST_NAMES_LISTED)
        buffer_printf(&client.missing, "%s%s", client.missing.size ? ", " : "", name);
    return false;
}

bool debuginfod_fetch(const char *build_id, const char *name)
{
    if (!debuginfod_cache() || !is_build_id(build_id))
        return false;
    AUTO_FREE char *path = xasprintf("%s/%s/debuginfo", client.cache, build_id);
    size_t known = client.asked.count;
    bool is_new = string_table_intern(&client.asked, build_id, strlen(build_id)) == known;
    return is_cached(path, build_id) || (is_new && download(build_id, name, path));
}

void debuginfod_report_missing(void)
{
    if (client.missing_count)
        log_note("debuginfod: no server has the debug file of %s%s", buffer_text(&client.missing),
                 client.missing_count > MOST_NAMES_LISTED ? " and others" : "");
    client.missing_count = client.missing.size = 0;
}
