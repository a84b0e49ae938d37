/* The state in a comment, and the page that is made from it. Compression would stop most changes at
 * the door, so an input that is JSON is packed first. */
#include "github/comment_state.h"
#include "github/page.h"

enum { PAGE_LIMIT = 4000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct run run = {.server_url = "", .repository = "", .workflow = "ci", .commit = ""};
    json_auto_t *given = json_loadb((const char *)data, size, 0, NULL);
    AUTO(arena_deinit) struct arena arena = {0};
    AUTO_BUFFER body = {0};
    comment_entry_list entries = comment_entries_from_json(given, &arena);
    if (given)
        comment_state_write(&run, &entries, &body);
    else
        buffer_append(&body, data, size);

    entries = comment_state_read(buffer_text(&body), &arena).entries;
    AUTO_BUFFER page = {0};
    page_write(&(struct page){&run, &entries, PAGE_LIMIT, comment_state_write}, &page);
    if (page.size > PAGE_LIMIT)
        abort();
    return 0;
}
