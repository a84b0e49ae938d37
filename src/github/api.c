#include "github/api.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "github/runner.h"

#define GRAPHQL_PATH "/graphql"
#define TIME_ALLOWED (240 * SECOND)
#define PATIENCE (20 * SECOND)
#define FIRST_BACK_OFF (500 * MILLISECOND)
#define USUAL_RATE_LIMIT_WAIT (60 * SECOND)

enum { MOST_TRIES = 4, MOST_PAGES = 30, LARGEST_JSON_REPLY = 32 << 20 };

enum persistence { TRY_AGAIN, TRY_ONCE };

#define FORMAT_URL(api, path_format)                        \
    ({                                                      \
        va_list arguments;                                  \
        va_start(arguments, path_format);                   \
        char *made = make_url(api, path_format, arguments); \
        va_end(arguments);                                  \
        made;                                               \
    })

void api_init(struct api *api, const char *token)
{
    *api = (struct api){
        .url = runner_variable("GITHUB_API_URL"),
        .repository = runner_variable("GITHUB_REPOSITORY"),
        .token = token,
        .patience = PATIENCE,
        .deadline = clock_now() + TIME_ALLOWED,
    };
}

void api_deinit(struct api *api)
{
    http_deinit(&api->http);
}

static void sleep_for(uint64_t nanoseconds)
{
    struct timespec length = clock_timespec(nanoseconds);
    nanosleep(&length, NULL);
}

void api_pause(uint64_t nanoseconds)
{
    sleep_for(nanoseconds - hash_mix(clock_now(), (uint64_t)getpid()) % (nanoseconds / 2 + 1));
}

static int origin_length(const struct api *api)
{
    return (int)strlen(api->url) - text_ends_with(api->url, "/");
}

static char *make_url(const struct api *api, const char *path_format, va_list arguments)
{
    AUTO_FREE char *path = xvasprintf(path_format, arguments);
    if (*path == '/')
        return xasprintf("%.*s%s", origin_length(api), api->url, path);
    return xasprintf("%.*s/repos/%s/%s", origin_length(api), api->url, api->repository, path);
}

static bool is_api_url(const struct api *api, const char *url)
{
    return !strncmp(url, api->url, (size_t)origin_length(api)) && url[origin_length(api)] == '/';
}

/* How long a rate limit asks us to wait, or 0 if the reply is not about one. */
static uint64_t rate_limit_wait(const struct http_reply *reply, long status, const char *message)
{
    if (status != 403 && status != 429)
        return 0;
    AUTO_FREE char *retry_after = http_header(reply, "retry-after");
    AUTO_FREE char *remaining = http_header(reply, "x-ratelimit-remaining");
    AUTO_FREE char *reset = http_header(reply, "x-ratelimit-reset");
    bool is_used_up = remaining && !strcmp(remaining, "0");
    if (!retry_after && !is_used_up && status == 403 && !strcasestr(message, "rate limit"))
        return 0;
    if (!retry_after && !(reset && (is_used_up || !remaining)))
        return USUAL_RATE_LIMIT_WAIT;
    double seconds =
        retry_after ? strtod(retry_after, NULL) : strtod(reset, NULL) - (double)time(NULL);
    return seconds > 1 ? (uint64_t)MIN(seconds, UINT32_MAX) * SECOND : SECOND;
}

static long status_of_graphql_error(const json_t *fault)
{
    if (strcasestr(json_field_text(fault, "message"), "rate limit"))
        return 429;
    if (json_field_is(fault, "type", "FORBIDDEN"))
        return 403;
    return json_field_is(fault, "type", "STALE_DATA") ? 409 : 422;
}

/* One try. After a failure that may pass, `*wait` is what the server asks for, if anything. */
static struct error *try_request(struct api *api, const struct http_request *request,
                                 struct http_reply *reply, uint64_t *wait)
{
    *wait = 0;
    struct error *error = http_exchange(&api->http, request, reply);
    api->status = reply->status;
    api->may_pass = reply->may_pass || reply->status >= 500;
    if (error || (reply->status < 400 && !text_ends_with(request->url, GRAPHQL_PATH)))
        return error;
    json_auto_t *body = json_loads(buffer_text(&reply->body), 0, NULL);
    const json_t *fault = body;
    if (reply->status < 400) {
        fault = json_array_get(json_field(body, "errors"), 0);
        if (!fault)
            return NULL;
        api->status = status_of_graphql_error(fault);
    }
    const char *message = json_field_text(fault, "message");
    *wait = rate_limit_wait(reply, api->status, message);
    api->may_pass |= *wait > 0;
    api->was_refused = !*wait && (api->status == 401 || api->status == 403);
    if (reply->status < 400)
        return error_new("GitHub answered: %s", message);
    return error_new("GitHub answered %ld%s%s", reply->status, *message ? ": " : "", message);
}

static struct error *perform(struct api *api, struct http_request request,
                             enum persistence persistence, struct http_reply *reply)
{
    api->status = 0;
    api->was_refused = api->may_pass = false;
    if (!*api->url || !*api->token || strpbrk(api->token, "\r\n"))
        return error_new("%s", *api->url ? "input 'github-token' is empty or more than one line"
                                         : "GITHUB_API_URL is not set");
    request.patience = api->patience;
    request.deadline = api->deadline;
    request.largest_reply = request.largest_reply ?: LARGEST_JSON_REPLY;
    for (unsigned tries = 1;; tries++) {
        uint64_t wait;
        if (clock_now() > api->deadline)
            return error_new("GitHub has taken too long");
        struct error *error = try_request(api, &request, reply, &wait);
        if (!error || !api->may_pass || tries == MOST_TRIES)
            return error;
        if (clock_now() + wait > api->deadline) {
            api->may_pass = false;
            return error_remedy(error, "that is too long to wait (%s)", format_duration(wait).text);
        }
        sleep_for(wait);
        api_pause(FIRST_BACK_OFF << (tries - 1));
        if (persistence == TRY_ONCE)
            return error;
        error_destroy(error);
    }
}

/* Takes `body` over. */
static struct error *call(struct api *api, const char *method, const char *url, json_t *body,
                          enum persistence persistence, struct http_reply *reply)
{
    AUTO_BUFFER json = {0};
    if (body)
        append_json(&json, body);
    json_decref(body);
    struct http_request request = {method, url, api->token, body ? buffer_text(&json) : NULL};
    TRY(perform(api, request, persistence, reply));
    return reply->status < 300 ? NULL : error_new("GitHub answered %ld", reply->status);
}

static struct error *parse_reply(const struct http_reply *reply, json_t **value)
{
    return value ? parse_json(&reply->body, "GitHub's reply", value) : NULL;
}

struct error *api_get(struct api *api, json_t **reply, const char *path_format, ...)
{
    AUTO_FREE char *url = FORMAT_URL(api, path_format);
    AUTO_HTTP_REPLY answer = {0};
    TRY(call(api, "GET", url, NULL, TRY_AGAIN, &answer));
    return parse_reply(&answer, reply);
}

/* From `<https://...>; rel="next", <https://...>; rel="last"`. */
static char *next_page(const struct http_reply *reply)
{
    AUTO_FREE char *links = http_header(reply, "link");
    const char *relation = links ? strstr(links, "rel=\"next\"") : NULL;
    const char *start = relation ? memrchr(links, '<', (size_t)(relation - links)) : NULL;
    return start ? xstrndup(start + 1, strcspn(start + 1, ">")) : NULL;
}

struct error *api_list(struct api *api, struct listing listing, const char *path_format, ...)
{
    AUTO_FREE char *first = FORMAT_URL(api, path_format);
    AUTO_FREE char *url = xasprintf("%s%cper_page=100", first, strchr(first, '?') ? '&' : '?');
    for (unsigned pages = 0; url && pages < MOST_PAGES; pages++) {
        if (!is_api_url(api, url))
            return error_new("the next page of GitHub's reply is outside GITHUB_API_URL");
        AUTO_HTTP_REPLY answer = {0};
        json_auto_t *page = NULL;
        TRY(call(api, "GET", url, NULL, TRY_AGAIN, &answer));
        TRY(parse_reply(&answer, &page));
        if (json_array_extend(listing.items, listing.key ? json_field(page, listing.key) : page))
            return error_new("GitHub's reply is not a list");
        if (listing.is_enough && listing.is_enough(listing.items, listing.context))
            break;
        free(url);
        url = next_page(&answer);
    }
    return NULL;
}

struct error *api_write(struct api *api, const char *method, json_t *body, json_t **reply,
                        const char *path_format, ...)
{
    AUTO_FREE char *url = FORMAT_URL(api, path_format);
    AUTO_HTTP_REPLY answer = {0};
    TRY(call(api, method, url, body, TRY_AGAIN, &answer));
    return parse_reply(&answer, reply);
}

struct error *api_write_once(struct api *api, const char *method, json_t *body,
                             const char *path_format, ...)
{
    AUTO_FREE char *url = FORMAT_URL(api, path_format);
    AUTO_HTTP_REPLY answer = {0};
    return call(api, method, url, body, TRY_ONCE, &answer);
}

/* An Enterprise Server has /api/graphql beside /api/v3. */
static char *graphql_url(const struct api *api)
{
    AUTO_FREE char *origin = xstrndup(api->url, (size_t)origin_length(api));
    if (text_ends_with(origin, "/api/v3"))
        *strrchr(origin, '/') = '\0';
    return xasprintf("%s" GRAPHQL_PATH, origin);
}

bool api_has_graphql(const struct api *api)
{
    AUTO_FREE char *url = graphql_url(api);
    return !strcmp(url, runner_variable("GITHUB_GRAPHQL_URL"));
}

struct error *api_graphql(struct api *api, const char *document, json_t *variables, json_t **data)
{
    AUTO_FREE char *url = graphql_url(api);
    AUTO_HTTP_REPLY answer = {0};
    json_auto_t *reply = NULL;
    TRY(call(api, "POST", url, json_pack("{ss so*}", "query", document, "variables", variables),
             TRY_AGAIN, &answer));
    TRY(parse_reply(&answer, &reply));
    *data = json_incref(json_field(reply, "data"));
    return *data ? NULL : error_new("GitHub's reply holds no data");
}

struct error *api_download(struct api *api, size_t limit, struct buffer *contents,
                           const char *path_format, ...)
{
    AUTO_FREE char *url = FORMAT_URL(api, path_format);
    AUTO_HTTP_REPLY answer = {0};
    TRY(perform(api, (struct http_request){"GET", url, api->token, .largest_reply = limit},
                TRY_AGAIN, &answer));
    AUTO_FREE char *target = http_header(&answer, "location");
    if (answer.status >= 300 && target) {
        bool may_be_plain = text_starts_with(api->url, "http://");
        if (!text_starts_with(target, "https://") &&
            !(may_be_plain && text_starts_with(target, "http://")))
            return error_new("GitHub's redirect does not lead to an https address");
        TRY(perform(api, (struct http_request){"GET", target, .largest_reply = limit}, TRY_AGAIN,
                    &answer));
    }
    if (answer.status != 200)
        return error_new("GitHub answered %ld", answer.status);
    buffer_append(contents, answer.body.data, answer.body.size);
    return NULL;
}
