#include "history/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/cursor.h"

#define MAGIC "FLAMEHIS"

enum { MAGIC_SIZE = sizeof MAGIC - 1, VERSION = 1, LARGEST_CONTENTS = 64 << 20 };

static uint64_t zigzag(int64_t value)
{
    return value < 0 ? 2 * (uint64_t)-value - 1 : 2 * (uint64_t)value;
}

static int64_t unzigzag(uint64_t value)
{
    return value % 2 ? -(int64_t)(value / 2) - 1 : (int64_t)(value / 2);
}

static void write_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

struct series_state {
    bool is_used;
    uint32_t number; /* among those that are used */
    int32_t level;
};

static void write_commit(const struct history *history, const struct history_commit *commit,
                         struct series_state *states, struct buffer *out)
{
    write_text(out, history_text(history, commit->id));
    write_text(out, history_text(history, commit->parent));
    write_text(out, history_text(history, commit->machine));
    buffer_append_varint(out, commit->order);
    buffer_append_varint(out, commit->run);
    buffer_append_varint(out, commit->attempt);
    buffer_append_varint(out, commit->time);
    buffer_append_varint(out, commit->values.count);
    int64_t previous = 0;
    array_for_each (value, &commit->values) {
        struct series_state *state = &states[value->series];
        buffer_append_varint(out, 2 * zigzag(state->number - previous) + (value->margin > 0));
        buffer_append_varint(out, zigzag(value->level - state->level));
        if (value->margin) {
            buffer_append_varint(out, zigzag(value->ratio));
            buffer_append_varint(out, (uint64_t)value->margin);
        }
        previous = state->number;
        state->level = value->level;
    }
}

static void write_contents(const struct history *history, size_t first, struct buffer *out)
{
    write_text(out, history_text(history, history->repository));
    buffer_append_varint(out, history->merged_ids.count);
    array_for_each (id, &history->merged_ids)
        buffer_append_varint(out, *id);

    AUTO_FREE struct series_state *states = xcalloc(history->series.count + 1, sizeof *states);
    AUTO_ARRAY(struct history_series) used = {0};
    for (size_t i = first; i < history->commits.count; i++) {
        array_for_each (value, &history->commits.items[i].values) {
            if (!states[value->series].is_used) {
                states[value->series] = (struct series_state){true, (uint32_t)used.count};
                array_push(&used, history->series.items[value->series]);
            }
        }
    }
    buffer_append_varint(out, used.count);
    array_for_each (series, &used) {
        buffer_append_varint(out, series->kind);
        buffer_append_varint(out, series->bigger_is_better);
        write_text(out, series->name);
        write_text(out, series->unit);
    }
    buffer_append_varint(out, history->commits.count - first);
    for (size_t i = first; i < history->commits.count; i++)
        write_commit(history, &history->commits.items[i], states, out);
}

static void compress(const struct buffer *contents, struct buffer *out)
{
    buffer_append_text(out, MAGIC);
    buffer_append_byte(out, VERSION);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        memory_exhausted();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    size_t room = ZSTD_compressBound(contents->size);
    size_t size =
        ZSTD_compress2(context, buffer_reserve(out, room), room, contents->data, contents->size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        memory_exhausted();
    out->size += size;
}

size_t history_encode(const struct history *history, struct buffer *out)
{
    size_t count = history->commits.count;
    size_t kept = 0;
    for (size_t values = 0; kept < MIN(count, MOST_COMMITS); kept++) {
        values += history->commits.items[count - 1 - kept].values.count;
        if (values > MOST_VALUES)
            break;
    }
    for (;; kept = kept * 9 / 10) {
        AUTO_BUFFER contents = {0};
        write_contents(history, count - kept, &contents);
        out->size = 0;
        compress(&contents, out);
        if (out->size <= LARGEST_HISTORY && contents.size <= LARGEST_CONTENTS)
            return count - kept;
    }
}

bool history_recognise(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return false;
    char start[MAGIC_SIZE];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           !memcmp(start, MAGIC, sizeof start);
}

static uint64_t read_up_to(struct cursor *cursor, uint64_t most)
{
    uint64_t value = cursor_varint(cursor);
    cursor->failed |= value > most;
    return cursor->failed ? 0 : value;
}

static int32_t read_level(struct cursor *cursor, int32_t from)
{
    int64_t level = from + unzigzag(read_up_to(cursor, UINT32_MAX));
    cursor->failed |= llabs(level) > LARGEST_LEVEL;
    return cursor->failed ? 0 : (int32_t)level;
}

struct last_value {
    size_t commits; /* how many there were then */
    int32_t level;
};

static void read_values(struct cursor *cursor, uint64_t count, struct last_value *last,
                        struct history *history)
{
    struct history_commit *commit = &history->commits.items[history->commits.count - 1];
    array_reserve(&commit->values, count);
    for (int64_t series = 0; count-- && !cursor->failed;) {
        uint64_t head = read_up_to(cursor, UINT32_MAX);
        series += unzigzag(head / 2);
        cursor->failed |= (uint64_t)series >= history->series.count ||
                          last[series].commits == history->commits.count;
        if (cursor->failed)
            return;
        struct history_value value = {(uint32_t)series, read_level(cursor, last[series].level)};
        if (head % 2) {
            value.ratio = read_level(cursor, 0);
            value.margin = (int32_t)read_up_to(cursor, LARGEST_LEVEL);
        }
        last[series] = (struct last_value){history->commits.count, value.level};
        array_push(&commit->values, value);
    }
}

static void read_contents(struct cursor *cursor, struct history *history)
{
    history->repository = history_string(history, cursor_text(cursor));
    for (uint64_t left = read_up_to(cursor, MOST_MERGED_IDS); left; left--)
        array_push(&history->merged_ids, cursor_varint(cursor));
    for (uint64_t i = 0, count = read_up_to(cursor, MOST_VALUES); i < count && !cursor->failed;
         i++) {
        struct history_series series = {0};
        series.kind = (enum series_kind)read_up_to(cursor, SERIES_KIND_COUNT - 1);
        series.bigger_is_better = read_up_to(cursor, 1);
        series.name = cursor_text(cursor);
        series.unit = cursor_text(cursor);
        cursor->failed |= history_series(history, series) != i;
    }
    AUTO_FREE struct last_value *last = xcalloc(history->series.count + 1, sizeof *last);
    uint64_t room = MOST_VALUES;
    for (uint64_t left = read_up_to(cursor, MOST_COMMITS); left && !cursor->failed; left--) {
        struct history_commit *commit = history_append(history, cursor_text(cursor));
        commit->parent = history_string(history, cursor_text(cursor));
        commit->machine = history_string(history, cursor_text(cursor));
        commit->order = cursor_varint(cursor);
        commit->run = cursor_varint(cursor);
        commit->attempt = cursor_varint(cursor);
        commit->time = read_up_to(cursor, UINT32_MAX);
        uint64_t count = read_up_to(cursor, room);
        room -= count;
        read_values(cursor, count, last, history);
    }
}

struct error *history_decode(const void *data, size_t size, struct history *history)
{
    struct cursor file = cursor_over(data, size);
    const char *magic = cursor_bytes(&file, MAGIC_SIZE);
    unsigned version = cursor_u8(&file);
    if (file.failed || memcmp(magic, MAGIC, MAGIC_SIZE) != 0 || !version)
        return error_new("it is not a history");
    if (version > VERSION)
        return error_remedy(error_system(ENOTSUP, "it is a history of version %u", version),
                            "use a later release of flame");
    size_t packed_size = cursor_remaining(&file);
    const void *packed = cursor_bytes(&file, packed_size);
    unsigned long long stated = ZSTD_getFrameContentSize(packed, packed_size);
    AUTO_FREE char *contents = stated <= LARGEST_CONTENTS ? xmalloc(stated + 1) : NULL;
    if (!contents || ZSTD_decompress(contents, stated, packed, packed_size) != stated)
        return error_new("the history is damaged or cut short");

    struct cursor cursor = cursor_over(contents, stated);
    AUTO_HISTORY stored = {0};
    history_init(&stored);
    read_contents(&cursor, &stored);
    if (cursor.failed)
        return error_new("the history is damaged: it holds what no run can have measured");
    history_merge(history, &stored);
    return NULL;
}
