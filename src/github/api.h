/* GitHub's API, with paging, rate limits and a few retries. All calls through one client
 * together end by its deadline, a few minutes after its start.
 *
 * A path is relative to the repository, as in "pulls/7", unless it starts with a slash. */
#ifndef FLAME_GITHUB_API_H
#define FLAME_GITHUB_API_H

#include "base/clock.h"
#include "github/json.h"
#include "http/http.h"

struct api {
    struct http http;
    const char *url, *repository;
    const char *token;
    uint64_t patience; /* with a server that has stopped answering */
    uint64_t deadline;

    /* About the last call. */
    long status;      /* 0 without a reply */
    bool was_refused; /* for want of permission, not by a rate limit */
    bool may_pass;    /* it failed, but may work now; only after api_write_once() */
};

/* Borrows the token, and takes the rest from the runner's variables. */
void api_init(struct api *api, const char *token);
/* Accepts a zeroed client. */
void api_deinit(struct api *api);

/* `*reply` is a new reference. */
struct error *api_get(struct api *api, json_t **reply, const char *path_format, ...) PRINTF_LIKE(3);

struct listing {
    json_t *items;   /* an array, which gets those of each page */
    const char *key; /* where a page has them; null if it is an array itself */
    /* Ends the paging early; may be null. */
    bool (*is_enough)(const json_t *items, const void *context);
    const void *context;
};

struct error *api_list(struct api *api, struct listing listing, const char *path_format, ...)
    PRINTF_LIKE(3);

/* Takes `body` over. It and `reply` may be null. */
struct error *api_write(struct api *api, const char *method, json_t *body, json_t **reply,
                        const char *path_format, ...) PRINTF_LIKE(5);

/* For a write that rests on what was just read, and must not land late. Where api_write() would try
 * again, this waits as long, then fails with `may_pass` set. */
struct error *api_write_once(struct api *api, const char *method, json_t *body,
                             const char *path_format, ...) PRINTF_LIKE(4);

/* Whether the runner names a GraphQL API on the same server, so that it may have the token. */
bool api_has_graphql(const struct api *api);
/* Takes `variables` over. `*data` is a new reference. GraphQL reports its errors with the status
 * 200; `status` is then what the REST API would have answered. */
struct error *api_graphql(struct api *api, const char *document, json_t *variables, json_t **data);

/* Follows the redirect that the path answers with, without the token. */
struct error *api_download(struct api *api, size_t limit, struct buffer *contents,
                           const char *path_format, ...) PRINTF_LIKE(4);

/* Sleeps for between half of this and all of it, so that jobs that collided part ways. */
void api_pause(uint64_t nanoseconds);

#endif
