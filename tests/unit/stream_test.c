#include "random_profile.h"

#include "stream/encoder.h"
#include "stream/reader.h"
#include "stream/writer.h"

static void assert_same_description(const struct profile *a, const struct profile *b)
{
    assert_int_equal(a->metrics.count, b->metrics.count);
    for (size_t id = 0; id < a->metrics.count; id++)
        assert_memory_equal(&a->metrics.items[id], &b->metrics.items[id],
                            offsetof(struct metric, count_is_known) + sizeof(bool));
    assert_int_equal(a->default_metric, b->default_metric);
    assert_int_equal(a->default_weight, b->default_weight);
    assert_int_equal(a->time_step, b->time_step);
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        assert_int_equal(a->facts[id].known, b->facts[id].known);
        assert_int_equal(a->facts[id].value, b->facts[id].value);
    }
    assert_int_equal(a->notes.count, b->notes.count);
    assert_memory_equal(a->notes.items, b->notes.items, a->notes.count * sizeof(string_id));
    assert_int_equal(a->raw_events.size, b->raw_events.size);
    assert_memory_equal(a->raw_events.data, b->raw_events.data, a->raw_events.size);
}

static void assert_decodes_to(const struct buffer *file, const struct profile *original)
{
    AUTO_PROFILE copy;
    profile_init(&copy);
    assert_ok(stream_decode(file->data, file->size, "test.flame", &copy));
    assert_same_description(&copy, original);
    assert_int_equal(checksum_of_rows(&copy), checksum_of_rows(original));
    assert_int_equal(copy.timeline.count, original->timeline.count);
    assert_memory_equal(copy.timeline.items, original->timeline.items,
                        copy.timeline.count * sizeof(struct moment));
}

/* Grows `profile` while it appends to `file`, as a recording does. */
static void write_in_batches(struct profile *profile, uint64_t seed, int batches,
                             struct buffer *file)
{
    AUTO(encoder_deinit) struct encoder encoder = {0};
    uint64_t clock = 0;
    profile_init(profile);
    while (batches--) {
        add_random_samples(profile, &seed, random_below(&seed, 40), &clock);
        buffer_printf(&profile->raw_events, "%" PRIu64, seed);
        profile->metrics.items[0].period += random_below(&seed, 2);
        profile->default_metric = random_id(&seed, profile->metrics);
        profile->default_weight = random_below(&seed, WEIGH_BY_WALL_MICROSECONDS + 1);
        profile->time_step = random_below(&seed, 2);
        encoder_append(&encoder, profile, !batches, file);
    }
}

static struct error *try_decoding(const struct buffer *file)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    return stream_decode(file->data, file->size, "test.flame", &profile);
}

static void whole_profiles_round_trip_with_and_without_times(void **state)
{
    for (uint64_t round = 0; round < 40; round++) {
        uint64_t seed = round;
        uint64_t clock = 0;
        AUTO_PROFILE profile;
        AUTO_BUFFER file = {0};
        profile_init(&profile);
        add_random_samples(&profile, &seed, round == 1 ? 40000 : round * 9,
                           round % 2 ? &clock : NULL);
        stream_encode(&profile, &file);
        assert_decodes_to(&file, &profile);
    }
}

static void what_changes_between_batches_round_trips(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        AUTO_PROFILE profile;
        AUTO_BUFFER file = {0};
        write_in_batches(&profile, seed, 12, &file);
        assert_decodes_to(&file, &profile);
    }
}

static void every_prefix_opens_and_says_that_it_is_unfinished(void **state)
{
    AUTO_PROFILE whole;
    AUTO_BUFFER file = {0};
    write_in_batches(&whole, 7, 5, &file);
    size_t moments = 0;
    for (size_t size = 1; size < file.size; size++) {
        AUTO_PROFILE part;
        profile_init(&part);
        assert_true(stream_recognise(file.data, size));
        assert_ok(stream_decode(file.data, size, "test.flame", &part));
        assert_true(part.facts[FACT_FINISHED].known && !part.facts[FACT_FINISHED].value);
        assert_in_range(part.timeline.count, moments, whole.timeline.count);
        assert_timeline_is_sound(&part);
        moments = part.timeline.count;
    }
    assert_true(moments > 0);
}

static void no_changed_bit_goes_unnoticed(void **state)
{
    AUTO_PROFILE profile;
    AUTO_BUFFER file = {0};
    write_in_batches(&profile, 8, 3, &file);
    for (size_t offset = 0; offset < file.size; offset++) {
        char bit = (char)(1 << offset % 8);
        const char *words = offset < STREAM_MAGIC_SIZE    ? "not a .flame file"
                            : offset == STREAM_MAGIC_SIZE ? "format version"
                                                          : "is damaged";
        file.data[offset] = (char)(file.data[offset] ^ bit);
        assert_fails(try_decoding(&file), words);
        file.data[offset] = (char)(file.data[offset] ^ bit);
    }
}

static void two_files_in_one_are_refused(void **state)
{
    AUTO_PROFILE profile;
    AUTO_BUFFER file = {0};
    write_in_batches(&profile, 9, 1, &file);
    stream_encode(&profile, &file);
    assert_fails(try_decoding(&file), "other data follows");
}

/* A file of one chunk with these sections. */
#define craft(file, ...) \
    craft_bytes(file, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static struct buffer *craft_bytes(struct buffer *file, const uint8_t *sections, size_t size)
{
    AUTO(chunk_writer_deinit) struct chunk_writer writer = {0};
    buffer_append(&writer.content, sections, size);
    file->size = 0;
    chunk_writer_seal(&writer, file);
    return file;
}

static void what_a_later_release_adds_is_skipped(void **state)
{
    AUTO_BUFFER file = {0};
    /* clang-format off */
    craft(&file,
          99, 2, 0xaa, 0xbb,
          SECTION_FACTS, 11, 'n', 'e', 'w', 0, 1, 'l', 'o', 's', 't', 0, 5,
          SECTION_FRAMES, 11, 1, /* function */ 0, /* line */ 1, CODING_PLAIN, 1, 42,
                                 /* inlined into */ 0, /* a fourth column */ 1, 77, 1, 9,
          SECTION_END, 0);
    /* clang-format on */
    AUTO_PROFILE profile;
    profile_init(&profile);
    assert_ok(stream_decode(file.data, file.size, "test.flame", &profile));
    assert_int_equal(profile.facts[FACT_LOST].value, 5);
    assert_int_equal(profile.frames.items[1].line, 42);
}

static void symbols_that_make_no_sense_are_refused(void **state)
{
#define ONE_VALUE(value) 1, CODING_PLAIN, 1, value
#define ONE_MODULE SECTION_MODULES, 8, 1, 0, 0, ONE_VALUE(7), 0
    AUTO_BUFFER file = {0};
    assert_fails(try_decoding(craft(&file, SECTION_SYMBOLS, 5, 1, ONE_VALUE(1))),
                 "refers to no record");
    assert_fails(try_decoding(craft(&file, SECTION_COMPILERS, 5, 1, ONE_VALUE(1))),
                 "refers to no record");
    assert_fails(try_decoding(craft(&file, SECTION_LOCATION_SYMBOLS, 6, 1, 0, ONE_VALUE(1))),
                 "refers to no record");
    assert_fails(try_decoding(craft(&file, ONE_MODULE, SECTION_SYMBOLS, 5, 1, ONE_VALUE(1),
                                    SECTION_LOCATION_SYMBOLS, 6, 1, 0, ONE_VALUE(1))),
                 "a symbol of another module");

    AUTO_PROFILE profile;
    profile_init(&profile);
    craft(&file, ONE_MODULE, SECTION_COMPILERS, 9, 1, ONE_VALUE(1), ONE_VALUE(99));
    assert_ok(stream_decode(file.data, file.size, "test.flame", &profile));
    assert_int_equal(profile.modules.items[1].compiler, COMPILER_UNKNOWN);
}

static void a_small_file_cannot_ask_for_much(void **state)
{
    AUTO_BUFFER file = {0};
    assert_fails(try_decoding(craft(&file, SECTION_ROWS, 4, 0x80, 0x80, 0x80, 0x08)), "the limit");
    assert_fails(try_decoding(craft(&file, SECTION_STACKS, 5, 1, 1, CODING_PLAIN, 1, 1)),
                 "refers to no record");

    AUTO_PROFILE profile;
    profile_init(&profile);
    frame_id frame = 0;
    for (int depth = 0; depth < 4000; depth++)
        frame = profile_frame(&profile, &(struct frame){.line = 1, .inlined_into = frame});
    for (stack_id stack = 0; stack < 4000;)
        stack = profile_stack(&profile, stack, profile_location(&profile, 0, 0, frame));
    file.size = 0;
    stream_encode(&profile, &file);
    assert_fails(try_decoding(&file), "more inlined calls");
}

static void what_compresses_too_well_is_padded_to_stay_readable(void **state)
{
    AUTO(chunk_writer_deinit) struct chunk_writer writer = {.cost = 257 << 20};
    AUTO_BUFFER file = {0};
    buffer_append(&writer.content, (const char[]){SECTION_END, 0}, 2);
    chunk_writer_seal(&writer, &file);

    AUTO(chunk_reader_deinit) struct chunk_reader reader;
    bool found;
    assert_ok(chunk_reader_init(&reader, file.data, file.size));
    assert_ok(chunk_reader_next(&reader, &found));
    assert_int_equal(reader.content.size, 2);
    assert_ok(chunk_reader_charge(&reader, 257 << 20, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_profiles_round_trip_with_and_without_times),
        cmocka_unit_test(what_changes_between_batches_round_trips),
        cmocka_unit_test(every_prefix_opens_and_says_that_it_is_unfinished),
        cmocka_unit_test(no_changed_bit_goes_unnoticed),
        cmocka_unit_test(two_files_in_one_are_refused),
        cmocka_unit_test(what_a_later_release_adds_is_skipped),
        cmocka_unit_test(symbols_that_make_no_sense_are_refused),
        cmocka_unit_test(a_small_file_cannot_ask_for_much),
        cmocka_unit_test(what_compresses_too_well_is_padded_to_stay_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
