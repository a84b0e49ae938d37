#include "unit.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/id_map.h"
#include "base/string_table.h"
#include "base/text.h"
#include "base/units.h"

static void id_map_agrees_with_an_array(void **state)
{
    static char values[300];
    void *expected[LENGTH_OF(values)] = {0};
    struct id_map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 100000; step++) {
        uint64_t key = random_below(&seed, LENGTH_OF(values));
        void *value = random_below(&seed, 2) ? &values[key] : NULL;
        assert_ptr_equal(value ? id_map_put(&map, key, value) : id_map_remove(&map, key),
                         expected[key]);
        expected[key] = value;
    }
    id_map_deinit(&map);
}

static void strings_keep_their_ids(void **state)
{
    struct string_table table;
    string_table_init(&table);
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t id = 1; id < 5000; id++) {
            struct short_text name = format_count(id);
            assert_int_equal(string_table_intern(&table, name.text, strlen(name.text)), id);
        }
    }
    assert_string_equal(string_table_text(&table, 1234), "1,234");
    string_table_deinit(&table);
}

static void a_tree_gets_the_same_ids_as_a_plain_table(void **state)
{
    struct node {
        uint32_t parent, name;
    };
    TABLE(struct node) plain = {0}, tree = {0};
    array_push(&plain, {0});
    array_push(&tree, {0});
    uint64_t seed = 1;
    for (uint32_t step = 0, parent = 0; step < 100000; step++) {
        const struct node node = {random_below(&seed, 8) ? parent : 0, random_below(&seed, 3)};
        parent = table_intern(&plain, &node, sizeof node);
        assert_int_equal(table_intern_child(&tree, &node, sizeof node, node.parent), parent);
    }
    table_deinit(&plain);
    table_deinit(&tree);
}

static void varints_round_trip_and_a_cut_one_fails(void **state)
{
    AUTO_BUFFER bytes = {0};
    for (int shift = 0; shift < 64; shift++)
        buffer_append_varint(&bytes, UINT64_MAX >> shift);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    for (int shift = 0; shift < 64; shift++)
        assert_int_equal(cursor_varint(&cursor), UINT64_MAX >> shift);
    assert_false(cursor.failed);
    cursor = cursor_over(bytes.data, 5);
    assert_int_equal(cursor_varint(&cursor), 0);
    assert_true(cursor.failed);
}

static void quantities_are_read_as_people_type_them(void **state)
{
    uint64_t value;
    assert_ok(parse_bytes(" 1.5 mib ", &value));
    assert_int_equal(value, 3 << 19);
    assert_ok(parse_duration("1H30m", &value));
    assert_int_equal(value, 5400 * SECOND);
    assert_ok(parse_duration("0.25", &value));
    assert_int_equal(value, 250 * MILLISECOND);
    assert_fails(parse_duration("1m30", &value), "not a duration");
    assert_fails(parse_duration("-1s", &value), "not a duration");
    assert_fails(parse_bytes("1e99", &value), "not a size");
    assert_fails(parse_count("99999999999999999999", &value), "not a whole number");
}

static void log_lines_hold_no_commands(void **state)
{
    AUTO_BUFFER line = {0};
    text_append_log_line(&line, "a\n::b\x1b\xff##[error]");
    assert_string_equal(buffer_text(&line), "a ::b\xef\xbf\xbd\xef\xbf\xbd## [error]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(id_map_agrees_with_an_array),
        cmocka_unit_test(strings_keep_their_ids),
        cmocka_unit_test(a_tree_gets_the_same_ids_as_a_plain_table),
        cmocka_unit_test(varints_round_trip_and_a_cut_one_fails),
        cmocka_unit_test(quantities_are_read_as_people_type_them),
        cmocka_unit_test(log_lines_hold_no_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
