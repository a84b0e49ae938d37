/* One HTTP exchange, over libcurl: TLS is checked, proxies come from the usual variables, and a
 * redirect is reported, and followed only without a token, so a token goes only where the caller
 * sends it. */
#ifndef FLAME_HTTP_HTTP_H
#define FLAME_HTTP_HTTP_H

#include "base/buffer.h"

/* Keeps its connection between exchanges. A zeroed one is ready. */
struct http {
    void *curl;
};

struct http_request {
    const char *method, *url;
    const char *token; /* null for anything but GitHub's API */
    const char *json;  /* the body, or null */
    size_t largest_reply;
    uint64_t patience; /* nanoseconds without progress */
    uint64_t deadline;
    bool follows_redirects;
    bool (*is_cancelled)(void); /* asked at least once a second; may be null */
};

struct http_reply {
    long status;   /* 0 without a whole reply */
    bool may_pass; /* the failure was the network's, so another try may work */
    bool is_too_large;
    struct buffer head; /* the header lines */
    struct buffer body;
};

#define AUTO_HTTP_REPLY AUTO(http_reply_deinit) struct http_reply

void http_deinit(struct http *http);
void http_reply_deinit(struct http_reply *reply);

/* Fails only without a whole reply. The message does not hold the URL, which may be signed. */
struct error *http_exchange(struct http *http, const struct http_request *request,
                            struct http_reply *reply);

/* The header's value, or null. The caller owns it. */
char *http_header(const struct http_reply *reply, const char *name);

/* Percent-encodes all but unreserved characters and slashes. The caller owns the result. */
char *url_encode(const char *text);

#endif
