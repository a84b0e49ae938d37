/* The state is one line: <!-- flame-state RUN DATA -->, where DATA is JSON, deflated, in base64. */
#include "github/comment_state.h"

#include <inttypes.h>
#include <zlib.h>

#include "github/base64.h"

#define OPENING "\n<!-- flame-state "

/* Many times what a full comment holds. */
enum { LARGEST_JSON = 2 << 20 };
/* More than are shown, and digits do not compress. */
enum { DIGITS = 6 };

static void append_packed(const comment_entry_list *entries, struct buffer *out)
{
    json_auto_t *stored = comment_entries_to_json(entries);
    AUTO_FREE char *json = json_dumps(stored, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    if (!json)
        memory_exhausted();
    uLongf size = compressBound(strlen(json));
    AUTO_FREE Bytef *deflated = xmalloc(size);
    if (compress(deflated, &size, (const Bytef *)json, strlen(json)) != Z_OK)
        memory_exhausted();
    base64_append(out, deflated, size);
}

void comment_state_write(const struct run *run, const comment_entry_list *entries,
                         struct buffer *out)
{
    buffer_printf(out, OPENING "%" PRIu64 " ", run->id);
    if (entries)
        append_packed(entries, out);
    buffer_append_text(out, " -->\n");
}

static json_t *unpack(const char *text)
{
    AUTO_FREE Bytef *deflated = xmalloc(strlen(text) + 1);
    AUTO_FREE Bytef *json = xmalloc(LARGEST_JSON);
    uLongf size = LARGEST_JSON;
    int deflated_size = b64_pton(text, deflated, strlen(text) + 1);
    if (deflated_size <= 0 || uncompress(json, &size, deflated, (uLong)deflated_size) != Z_OK)
        return NULL;
    return json_loadb((const char *)json, size, 0, NULL);
}

struct comment_state comment_state_read(const char *body, struct arena *arena)
{
    /* No name can start a line, so none can pass for the state. */
    const char *line = strstr(body, OPENING);
    if (!line)
        return (struct comment_state){0};
    char *end;
    uint64_t run = strtoull(line + strlen(OPENING), &end, 10);
    AUTO_FREE char *data = xstrndup(end, strcspn(end, "-"));
    json_auto_t *stored = unpack(data);
    return (struct comment_state){run, comment_entries_from_json(stored, arena),
                                  !data[strspn(data, " ")]};
}
