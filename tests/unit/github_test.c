/* What would take the action's own tests too long: a server that never answers, and pages at the
 * edge of their limit. */
#include <arpa/inet.h>

#include "github/api.h"
#include "github/comment_state.h"
#include "github/page.h"
#include "unit.h"

static void a_silent_server_is_given_up_on(void **state)
{
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    AUTO_FREE char *url = xasprintf("http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("GITHUB_API_URL", url, true);
    setenv("no_proxy", "*", true);

    AUTO(api_deinit) struct api api;
    api_init(&api, "token");
    api.patience = SECOND;
    assert_fails(api_write_once(&api, "POST", NULL, "issues/1/comments"), "Timeout");
    assert_true(api.may_pass);
}

static struct comment_entry random_entry(uint64_t *seed, unsigned number, struct arena *arena)
{
    AUTO_FREE char *name = xasprintf("row%u.", number);
    AUTO_BUFFER details = {0};
    for (uint64_t left = random_below(seed, 2000) + 1; left; left--)
        buffer_append_byte(&details, (char)('a' + random_below(seed, 26)));
    buffer_append_byte(&details, '\n');
    return (struct comment_entry){
        .key = arena_text(arena, name),
        .row = {.name = arena_text(arena, name),
                .hottest_function = {"some_function", 0.5},
                .quality = "",
                .hot_path = arena_text(arena, buffer_text(&details))},
    };
}

static void a_page_fits_any_limit_and_drops_rows_last(void **state)
{
    const struct run run = {
        .server_url = "", .repository = "", .workflow = "ci", .commit = "", .id = 7};
    uint64_t seed = 1;
    for (int trial = 0; trial < 60; trial++) {
        AUTO(arena_deinit) struct arena arena = {0};
        comment_entry_list entries = {0};
        unsigned count = (unsigned)random_below(&seed, 80) + 1;
        for (unsigned number = 0; number < count; number++)
            arena_push(&arena, &entries, random_entry(&seed, number, &arena));
        size_t limit = 400 + random_below(&seed, UINT64_C(100) << random_below(&seed, 10));
        AUTO_BUFFER page = {0};
        page_write(&(struct page){&run, &entries, limit, comment_state_write}, &page);
        assert_in_range(page.size, 1, limit);

        struct comment_state kept = comment_state_read(buffer_text(&page), &arena);
        AUTO_FREE char *last_row = xasprintf("|row%u.|", count - 1);
        assert_int_equal(kept.run, run.id);
        assert_int_equal(kept.entries.count, kept.is_full ? 0 : count);
        if (!strstr(page.data, last_row)) {
            assert_non_null(strstr(page.data, "did not fit"));
            assert_null(strstr(page.data, "some_function"));
            assert_true(kept.is_full);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_server_is_given_up_on),
        cmocka_unit_test(a_page_fits_any_limit_and_drops_rows_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
