#include "unit.h"

#include <stdio.h>

#include "symbol/perf_map.h"
#include "symbol/perf_map_file.h"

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
        {"Eval:~ /app/a.js:1:1", "JS:(anonymous) a.js:1:1"},
        /* Node.js 26 */
        {"JS:o+spin /app/a.js:1:14", "JS:spin"},
        {"JS:o*spin /app/a.js:1:14", "JS:spin"},
        {"JS:+'open /app/a.js:2:14", "JS:open"},
        {"JS:~o /app/a.js:2:14", "JS:o"},
        {"JS:o+ /app/a.js:2:13", "JS:(anonymous) a.js:2:13"},
        /* .NET 10 */
        {"float64 [p] App::Leaf(int32)[OptimizedTier1OSR]", "App::Leaf"},
        {"instance float64 [p] App+<>c::<Middle>b__1_0(int32)[QuickJitted]",
         "App+<>c::<Middle>b__1_0"},
        {"instance string[] [Core] System.String::Split(char[],int32)[Optimized]",
         "System.String::Split"},
        {"instance void [Core] System.Span`1[System.Guid]::.ctor(!0&)",
         "System.Span`1[System.Guid]::.ctor"},
        {"stub ReportStubBlock<MethodCallThunk>", "stub ReportStubBlock<MethodCallThunk>"},
        {"outer->_Z5inneri->long app.Main.run(int)", "outer\ninner\napp.Main.run"},
        {"Pointer::operator->", "Pointer::operator->"},
        {"Pointer::operator->() const", "Pointer::operator->() const"},
        {"fn(x) -> y", "fn(x) -> y"},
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

static void names_lose_the_programs_data(void **state)
{
    static const char *const examples[][3] = {
        {"JS:*f data:text/javascript,let k = 'secret' /a:1:18", "JS:f", "data:"},
        {"Script:~ DATA:text/javascript;base64,c2VjcmV0:1:1", "JS:(anonymous) DATA::1:1", "DATA:"},
        {"JS:~get size data:,secret /x:1:1", "JS:get size", "data:"},
        {"JS:~data:,secret /a.js:1:1", "JS:data:", "/a.js"},
        {"JS:*f file:///a.mjs?token=secret:3:1", "JS:f", "file:///a.mjs"},
        {"JS:*f https://me:secret@host/a.js#secret:3:1", "JS:f", "https://host/a.js"},
        {"JS:*f ./a.js?secret:3:1", "JS:f", "./a.js"},
        {"JS:*f const k = secret / 2:1:1", "JS:f", "[script]"},
        {"Eval:~ run(secret):1:1", "JS:(anonymous) [script]:1:1", "[script]"},
        {"py::<module>:print('secret')", "py::<module>:[script]", ""},
        {"py::f:https://host/a.py?secret", "py::f:https://host/a.py", ""},
        {"Ion: f (data:text/javascript,secret:1:1)", "Ion: f (data:", ""},
        {"Ion: f https://me:secret@host/a.js?secret", "Ion: f https://host/a.js", ""},
        {"TRACE_1::[string \"secret\"]:1", "TRACE_1::[script]", ""},
        /* These only look like it. */
        {"JS:*data /srv/data:1:1", "JS:data", "/srv/data"},
        {"JS:*#run /c#/a (1).js:1:1", "JS:#run", "/c#/a (1).js"},
        {"JS:~adds two numbers /my app/a.js:1:1", "JS:adds two numbers", "/my app/a.js"},
        {"JS:~f [eval]:1:1", "JS:f", "[eval]"},
        {"py::data:<frozen os>", "py::data:<frozen os>", ""},
        {"app::data::read", "app::data::read", ""},
        {"empty?@/app/a.rb:3", "empty?@/app/a.rb:3", ""},
    };
    for (size_t i = 0; i < LENGTH_OF(examples); i++) {
        AUTO_PERF_MAP map = {0};
        AUTO_FREE char *line = xasprintf("1000 10 %s\n", examples[i][0]);
        add(&map, line);
        const struct source_frame *frame = perf_map_find(&map, 0x1000, REUSED_TAKE_NONE);
        assert_string_equal(frame->name, examples[i][1]);
        assert_string_equal(frame->file ?: "", examples[i][2]);
    }
}

static void maps_share_a_budget_and_a_last_reading_finds_what_was_dropped(void **state)
{
    enum { LIMIT = 256 << 10, FILES = 6 };
    char folder[] = "/tmp/flame-maps-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct perf_map_pool pool;
    perf_map_pool_init(&pool, LIMIT);
    struct perf_map_file *files[FILES];
    for (uint32_t pid = 0; pid < FILES; pid++) {
        AUTO_FREE char *path = xasprintf("%s/perf-%u.map", folder, pid);
        FILE *text = fopen(path, "w");
        /* The last ones are too large even by themselves. */
        for (unsigned line = 1; line <= 500U << pid; line++)
            fprintf(text, "%x 10 f%u\n", line * 0x10, line);
        fputs("20 10 replaced\n", text);
        fclose(text);
        files[pid] = perf_map_file_in(&pool, folder, pid);
        assert_null(perf_map_file_find(files[pid], 0x20));
        assert_true(pool.budget.used <= LIMIT);
    }
    AUTO(range_map_deinit) struct range_map wanted = {0};
    for (uint64_t address = 0x08; address <= 0x28; address += 0x10)
        range_map_add(&wanted, address, address + 1, 0);
    for (uint32_t pid = 0; pid < FILES; pid++) {
        perf_map_file_read_for(files[pid], &wanted);
        assert_string_equal(perf_map_file_find(files[pid], 0x18)->name, "f1");
        assert_null(perf_map_file_find(files[pid], 0x28));
        assert_true(perf_map_file_lost_name(files[pid], 0x28));
        assert_false(perf_map_file_lost_name(files[pid], 0x08));
        perf_map_file_destroy(files[pid]);
        AUTO_FREE char *path = xasprintf("%s/perf-%u.map", folder, pid);
        unlink(path);
    }
    assert_int_equal(pool.budget.used, 0);
    rmdir(folder);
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
        cmocka_unit_test(names_lose_the_programs_data),
        cmocka_unit_test(maps_share_a_budget_and_a_last_reading_finds_what_was_dropped),
        cmocka_unit_test(untidy_text_reads_the_same_in_pieces_of_any_size),
        cmocka_unit_test(a_reused_address_has_the_latest_name_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
