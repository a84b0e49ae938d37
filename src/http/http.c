#include "http/http.h"

#include <curl/curl.h>
#include <nss.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"

struct receiver {
    struct buffer *into;
    size_t limit;
};

enum { MOST_REDIRECTS = 5, LARGEST_HEAD = 1 << 20, LARGEST_CERTIFICATES = 16 << 20 };

void http_deinit(struct http *http)
{
    if (!http->curl)
        return;
    curl_easy_cleanup(TAKE(http->curl));
    curl_global_cleanup();
}

void http_reply_deinit(struct http_reply *reply)
{
    buffer_deinit(&reply->head);
    buffer_deinit(&reply->body);
    *reply = (struct http_reply){0};
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    struct receiver *receiver = context;
    if (receiver->into->size + count > receiver->limit)
        return 0;
    buffer_append(receiver->into, bytes, count);
    return count;
}

/* The static binary has no built-in place for certificates, and distributions differ. */
static const char *find_certificates(void)
{
    const char *const places[] = {
        getenv("SSL_CERT_FILE"),
        getenv("CURL_CA_BUNDLE"),
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < LENGTH_OF(places); i++)
        if (places[i] && !access(places[i], R_OK))
            return places[i];
    return NULL;
}

/* A runner behind a proxy names the proxy's authority to Node, which trusts it beside the usual
 * ones, and goes on without it if it cannot be read. */
static void set_certificates(CURL *curl)
{
    const char *usual = find_certificates();
    const char *extra = getenv("NODE_EXTRA_CA_CERTS");
    if (usual)
        curl_easy_setopt(curl, CURLOPT_CAINFO, usual);
    if (!extra)
        return;
    AUTO_BUFFER all = {0};
    AUTO_BUFFER added = {0};
    error_destroy(file_read(extra, LARGEST_CERTIFICATES, &added));
    if (!added.size)
        return;
    if (usual)
        error_destroy(file_read(usual, LARGEST_CERTIFICATES, &all));
    buffer_printf(&all, "\n%s", buffer_text(&added));
    struct curl_blob blob = {all.data, all.size, CURL_BLOB_COPY};
    curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
}

static struct curl_slist *make_headers(const struct http_request *request)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    if (request->json)
        headers = curl_slist_append(headers, "Content-Type: application/json");
    if (!request->token)
        return headers;
    AUTO_FREE char *authorization = xasprintf("Authorization: Bearer %s", request->token);
    headers = curl_slist_append(headers, authorization);
    headers = curl_slist_append(headers, "Accept: application/vnd.github+json");
    /* An Enterprise Server refuses a version that is newer than itself, so it gets its default. */
    if (strstr(request->url, "/api/v3/"))
        return headers;
    return curl_slist_append(headers, "X-GitHub-Api-Version: 2026-03-10");
}

static int check_cancellation(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                              curl_off_t sent)
{
    const struct http_request *request = context;
    return request->is_cancelled();
}

static void set_options(CURL *curl, const struct http_request *request)
{
    long patience = (long)MAX(request->patience / SECOND, 1);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "flame-action/" FLAME_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)clock_until(request->deadline).tv_sec + 1);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION,
                     (long)(request->follows_redirects && !request->token));
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancellation);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!request->is_cancelled);
    set_certificates(curl);
    if (request->json)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->json);
}

static struct error *explain(CURLcode code, const struct http_request *request,
                             struct http_reply *reply)
{
    reply->is_too_large = code == CURLE_WRITE_ERROR;
    if (reply->is_too_large)
        return error_new("the reply is larger than the limit of %zu bytes", request->largest_reply);
    struct error *error = error_new("%s", curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_remedy(error, "install the ca-certificates package, or set SSL_CERT_FILE to a "
                                   "file of trusted certificates");
    reply->may_pass = code != CURLE_URL_MALFORMAT && code != CURLE_UNSUPPORTED_PROTOCOL;
    return error;
}

struct error *http_exchange(struct http *http, const struct http_request *request,
                            struct http_reply *reply)
{
    if (!http->curl) {
        /* A static glibc crashes in any other resolver module that the system names. */
        __nss_configure_lookup("hosts", "files dns");
        if (curl_global_init(CURL_GLOBAL_DEFAULT) || !(http->curl = curl_easy_init()))
            memory_exhausted();
    }
    http_reply_deinit(reply);
    struct receiver head = {&reply->head, LARGEST_HEAD};
    struct receiver body = {&reply->body, request->largest_reply};
    struct curl_slist *headers = make_headers(request);
    CURL *curl = http->curl;
    set_options(curl, request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &head);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    buffer_text(&reply->head);
    return code == CURLE_OK ? NULL : explain(code, request, reply);
}

char *http_header(const struct http_reply *reply, const char *name)
{
    AUTO_FREE char *start = xasprintf("\n%s:", name);
    const char *value = strcasestr(reply->head.data ?: "", start);
    if (!value)
        return NULL;
    value += strlen(start);
    value += strspn(value, " \t");
    return xstrndup(value, strcspn(value, "\r\n"));
}

char *url_encode(const char *text)
{
    AUTO_BUFFER encoded = {0};
    while (*text) {
        size_t length = strcspn(text, "/");
        char *segment = length ? curl_easy_escape(NULL, text, (int)length) : NULL;
        buffer_printf(&encoded, "%s%s", segment ?: "", text[length] ? "/" : "");
        curl_free(segment);
        text += length + (text[length] == '/');
    }
    return buffer_take_text(&encoded);
}
