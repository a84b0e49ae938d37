#include "python/layout.h"

#include "base/cursor.h"

enum { FIRST_TO_PUBLISH = 13, FREE_THREADED_WORD = 2, LARGEST_OFFSET = 1 << 20 };
/* A string that is not ASCII has the length and address of its UTF-8 form before its data. */
enum { UTF8_FIELDS_SIZE = 16 };

static const struct python_layout fixed_layouts[] = {
    {
        .minor_version = 10,
        .runtime = {.interpreters_head = 32, .gil = 352},
        .interpreter = {.next = 0, .threads_head = 8, .gc_collecting = 816},
        .thread =
            {.next = 8, .interpreter = 16, .thread_id = 176, .cframe = 48, .current_frame = 24},
        .cframe = {.previous = 8},
        .frame = {.previous = 24, .code = 32, .instruction = 96},
        .code = {.file = 104, .name = 112, .line_table = 120, .first_line = 40, .header_size = 128},
        .string = {.ascii_data = 48, .other_data = 72},
    },
    {
        .minor_version = 11,
        .runtime = {.interpreters_head = 40, .gil = 360},
        .interpreter = {.next = 0, .threads_head = 16, .gc_collecting = 848},
        .thread = {.next = 8, .interpreter = 16, .thread_id = 152, .cframe = 56},
        .cframe = {.previous = 16, .current_frame = 8},
        .frame = {.previous = 48, .code = 32, .instruction = 56},
        .code = {.file = 112, .name = 128, .line_table = 136, .first_line = 72, .header_size = 184},
        .string = {.ascii_data = 48, .other_data = 72},
    },
    {
        .minor_version = 12,
        .runtime = {.interpreters_head = 40},
        .interpreter = {.next = 0, .threads_head = 72, .gc_collecting = 312, .gil = 384},
        .thread = {.next = 8, .interpreter = 16, .thread_id = 136, .cframe = 56},
        .cframe = {.previous = 8, .current_frame = 0},
        .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
        .code = {.file = 112, .name = 128, .line_table = 136, .first_line = 68, .header_size = 192},
        .string = {.ascii_data = 40, .other_data = 56},
    },
};

/* _Py_DebugOffsets is a row of 64-bit words, whose order is fixed within a minor version. */
static uint32_t published(struct cursor *words, unsigned minor_version, unsigned word_in_13,
                          unsigned word_in_14)
{
    cursor_seek(words, sizeof(uint64_t) * (minor_version == 13 ? word_in_13 : word_in_14));
    uint64_t offset = cursor_u64(words);
    words->failed |= offset > LARGEST_OFFSET;
    return (uint32_t)offset;
}

static bool read_published(unsigned minor_version, struct cursor words,
                           struct python_layout *layout)
{
    static const char cookie[8] = {'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'};
    const void *start = cursor_bytes(&words, sizeof cookie);
    if (!start || memcmp(start, cookie, sizeof cookie) != 0)
        return false;
#define WORD(in_13, in_14) published(&words, minor_version, in_13, in_14)
    *layout = (struct python_layout){minor_version};
    layout->runtime.interpreters_head = WORD(5, 5);
    layout->interpreter.next = WORD(8, 8);
    layout->interpreter.threads_head = WORD(9, 9);
    layout->interpreter.gc_collecting = WORD(10, 11);
    layout->interpreter.gc_collecting += WORD(72, 82);
    layout->interpreter.gil = WORD(14, 15);
    layout->thread.next = WORD(21, 24);
    layout->thread.interpreter = WORD(22, 25);
    layout->thread.current_frame = WORD(23, 26);
    layout->thread.thread_id = WORD(24, 27);
    layout->frame.previous = WORD(29, 32);
    layout->frame.code = WORD(30, 33);
    layout->frame.instruction = WORD(31, 34);
    layout->frame.owner = WORD(33, 36);
    layout->code.file = WORD(35, 40);
    layout->code.name = WORD(37, 42);
    layout->code.line_table = WORD(38, 43);
    layout->code.first_line = WORD(39, 44);
    layout->code.header_size = WORD(43, 48);
    layout->string.ascii_data = WORD(70, 80);
    layout->string.other_data = layout->string.ascii_data + UTF8_FIELDS_SIZE;
    bool is_free_threaded = WORD(FREE_THREADED_WORD, FREE_THREADED_WORD);
#undef WORD
    return !words.failed && !is_free_threaded && layout->code.header_size <= LARGEST_CODE_HEADER;
}

bool python_layout_find(unsigned minor_version, const void *runtime, size_t size,
                        struct python_layout *layout)
{
    if (minor_version < OLDEST_PYTHON || minor_version > NEWEST_PYTHON)
        return false;
    if (minor_version >= FIRST_TO_PUBLISH)
        return read_published(minor_version, cursor_over(runtime, size), layout);
    *layout = fixed_layouts[minor_version - OLDEST_PYTHON];
    return true;
}
