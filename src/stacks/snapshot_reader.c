#include "stacks/snapshot_reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/remote_memory.h"
#include "base/text.h"

enum {
    WINDOW_SIZE = 64 << 10,
    WINDOW_MARGIN = 256, /* a frame's saved registers lie just below its return address */
    MOST_WINDOWS = 512,
};

struct snapshot_reader {
    struct unwinder *unwinder;
    frame_array callers;   /* from the sample's outermost frame on */
    ARRAY(uint64_t) words; /* what each caller's pc_slot held */

    /* Of the current read. */
    uint32_t tid;
    size_t window_count, copied_bytes;
    bool refused;
    struct stack_copy window;
    uint8_t bytes[WINDOW_SIZE];
};

struct snapshot_reader *snapshot_reader_create(struct unwinder *unwinder)
{
    struct snapshot_reader *reader = xcalloc(1, sizeof *reader);
    reader->unwinder = unwinder;
    return reader;
}

void snapshot_reader_destroy(struct snapshot_reader *reader)
{
    if (!reader)
        return;
    free(reader->callers.items);
    free(reader->words.items);
    free(reader);
}

static bool read_window(struct snapshot_reader *reader, uint64_t address, size_t margin)
{
    uint64_t start = address - margin;
    ssize_t size =
        remote_memory_read((pid_t)reader->tid, start, reader->bytes, sizeof reader->bytes);
    reader->refused = size < 0;
    reader->window = (struct stack_copy){start, reader->bytes, (size_t)MAX(size, 0)};
    reader->copied_bytes += reader->window.size;
    return reader->window.size >= margin + WORD_SIZE;
}

/* A stack's mapping may end within the margin, and a read that starts outside it gives nothing. */
static bool move_window(struct snapshot_reader *reader, uint64_t address)
{
    return reader->window_count++ < MOST_WINDOWS &&
           (read_window(reader, address, WINDOW_MARGIN) || read_window(reader, address, 0));
}

static bool walk_to_root(struct snapshot_reader *reader, const struct cut_sample *sample)
{
    struct walk_position position = *sample->position;
    reader->callers.count = 0;
    reader->words.count = 0;
    array_push(&reader->words, 0);
    while (move_window(reader, position.missing_address)) {
        enum stop_reason reason = unwinder_walk(reader->unwinder, sample->space, &reader->window,
                                                &position, &reader->callers);
        while (reader->words.count < reader->callers.count) {
            uint64_t word = 0;
            stack_copy_read(&reader->window, reader->callers.items[reader->words.count].pc_slot,
                            &word);
            array_push(&reader->words, word);
        }
        if (reason != STOP_END_OF_COPY)
            return reason == STOP_ROOT;
        reader->callers.count--;
    }
    return false;
}

static bool still_holds(struct snapshot_reader *reader, uint64_t slot, uint64_t expected)
{
    uint64_t word;
    return !slot ||
           ((stack_copy_read(&reader->window, slot, &word) ||
             (move_window(reader, slot) && stack_copy_read(&reader->window, slot, &word))) &&
            word == expected);
}

/* The index of the innermost frame from which on the sample's return addresses are in place. */
static size_t find_first_kept_frame(struct snapshot_reader *reader, const struct cut_sample *sample)
{
    size_t first = 0;
    for (size_t i = 0; i < sample->frames->count; i++) {
        uint64_t slot = sample->frames->items[i].pc_slot;
        uint64_t word;
        if (stack_copy_read(sample->stack, slot, &word) && !still_holds(reader, slot, word))
            first = i + 1;
    }
    return first;
}

static bool callers_are_unchanged(struct snapshot_reader *reader)
{
    for (size_t i = 1; i < reader->callers.count; i++)
        if (!still_holds(reader, reader->callers.items[i].pc_slot, reader->words.items[i]))
            return false;
    return true;
}

/* The process runs on while we read. Reading the outer frames both before and after the inner ones
 * shows that all of them were there at one moment. */
static bool read_twice(struct snapshot_reader *reader, const struct cut_sample *sample,
                       size_t *first)
{
    if (!walk_to_root(reader, sample))
        return false;
    reader->window.size = 0;
    *first = find_first_kept_frame(reader, sample);
    reader->window.size = 0;
    return *first < sample->frames->count && callers_are_unchanged(reader);
}

enum snapshot_result snapshot_reader_read(struct snapshot_reader *reader,
                                          const struct cut_sample *sample,
                                          struct snapshot *snapshot, size_t *cost)
{
    reader->tid = sample->tid;
    reader->window_count = 0;
    reader->copied_bytes = 0;
    size_t first;
    bool is_read = read_twice(reader, sample, &first);
    *cost += reader->copied_bytes;
    if (!is_read)
        return reader->refused ? SNAPSHOT_REFUSED : SNAPSHOT_STACK_CHANGED;

    size_t kept = sample->frames->count - first;
    snapshot->has_leaf = first == 0;
    array_reserve(&snapshot->frames, kept + reader->callers.count);
    frame_array_append(&snapshot->frames, sample->frames->items + first, kept);
    frame_array_append(&snapshot->frames, reader->callers.items + 1, reader->callers.count - 1);
    return SNAPSHOT_TAKEN;
}

bool thread_is_blocked_at(uint32_t pid, uint32_t tid, uint64_t sp, uint64_t pc)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/syscall", pid, tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char line[256] = "";
    char ending[64];
    snprintf(ending, sizeof ending, " 0x%" PRIx64 " 0x%" PRIx64 "\n", sp, pc);
    return fd >= 0 && read(fd, line, sizeof line - 1) > 0 && text_ends_with(line, ending);
}
