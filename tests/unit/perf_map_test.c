#include "unit.h"

#include "symbol/perf_map.h"

#define AUTO_PERF_MAP AUTO(perf_map_deinit) struct perf_map

static void add(struct perf_map *map, const char *text)
{
    perf_map_add_text(map, text, strlen(text));
}

static const char *name_at(const struct perf_map *map, uint64_t address, enum reused_address reused)
{
    const struct source_frame *frame = perf_map_find(map, address, reused);
    return frame ? frame->name : "(none)";
}

static void names_lose_what_differs_between_compilations(void **state)
{
    static const char *const examples[][2] = {
        {"JS:*leaf /app/a.js:1:14", "JS:leaf"},
        {"LazyCompile:~leaf node:fs:3", "JS:leaf"},
        {"JS:^get size /my app/a.js:2:17", "JS:get size"},
        {"Eval:~ /app/a.js:1:1", "JS:(anonymous)"},
        {"RegExp:pass.*word", "RegExp"},
        {"long app.Main.run(int, java.lang.String[])", "app.Main.run"},
        {"StubRoutines (1)", "StubRoutines (1)"},
        {"py::leaf:/my app/copy(1)", "py::leaf:/my app/copy(1)"},
        {"_Z4leafi", "leaf"},
        {"_plain.cold", "_plain.cold"},
    };
    for (size_t i = 0; i < LENGTH_OF(examples); i++) {
        AUTO_PERF_MAP map = {0};
        AUTO_FREE char *line = xasprintf("1000 10 %s\n", examples[i][0]);
        add(&map, line);
        assert_string_equal(name_at(&map, 0x1000, REUSED_TAKE_NONE), examples[i][1]);
    }
}

static void untidy_text_reads_the_same_in_pieces_of_any_size(void **state)
{
    const char text[] = "\xef\xbb\xbf"
                        "0x1000\t0X10\tfirst \r\n"
                        "# a comment\n\n"
                        "2000 zz broken\n2000 10\n-2000 10 negative\n"
                        "0 ffffffffffff everything\nffffffffffffffff 10 wraps\n"
                        "  2F00 400 two words\n"
                        "4000 10 unfinis";
    for (size_t piece = 1; piece < sizeof text; piece++) {
        AUTO_PERF_MAP map = {0};
        for (size_t done = 0; done < strlen(text); done += piece)
            perf_map_add_text(&map, text + done, MIN(piece, strlen(text) - done));
        assert_string_equal(name_at(&map, 0x100f, REUSED_TAKE_NONE), "first");
        assert_string_equal(name_at(&map, 0x1010, REUSED_TAKE_NONE), "(none)");
        assert_string_equal(name_at(&map, 0x2000, REUSED_TAKE_NONE), "(none)");
        assert_string_equal(name_at(&map, 0x32ff, REUSED_TAKE_NONE), "two words");
        assert_string_equal(name_at(&map, 0x4000, REUSED_TAKE_NONE), "(none)");
    }
}

static void a_reused_address_has_the_latest_name_or_none(void **state)
{
    AUTO_PERF_MAP map = {0};
    add(&map, "1010 10 old\n1000 100 new\n2000 10 JS:~f /a.js:1\n2000 10 JS:*f /a.js:1\n");
    assert_string_equal(name_at(&map, 0x1010, REUSED_TAKE_LATEST), "new");
    assert_string_equal(name_at(&map, 0x1010, REUSED_TAKE_NONE), "(none)");
    assert_string_equal(name_at(&map, 0x1020, REUSED_TAKE_NONE), "new");
    assert_string_equal(name_at(&map, 0x2000, REUSED_TAKE_NONE), "JS:f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_differs_between_compilations),
        cmocka_unit_test(untidy_text_reads_the_same_in_pieces_of_any_size),
        cmocka_unit_test(a_reused_address_has_the_latest_name_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
