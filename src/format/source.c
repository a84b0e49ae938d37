#include "format/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistr.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"
#include "base/units.h"

#define GZIP_MAGIC "\x1f\x8b"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define ZSTD_SKIPPABLE_MAGIC "\x50\x2a\x4d\x18" /* pzstd starts with it */

enum {
    BLOCK_SIZE = 128 << 10, /* stays in the processor's cache until it is parsed */
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MOST_PACKED_LAYERS = 2, /* pprof files have one of their own */
    /* Profiles pack about twentyfold. Only an input that passes both limits is refused. */
    MOST_UNPACKED_BYTES = 256 << 20,
    MOST_PACKING_RATIO = 400,
};

static bool starts_with(const struct source *source, const char *magic)
{
    return source->size >= strlen(magic) && !memcmp(source->data, magic, strlen(magic));
}

static struct error *read_file(struct source *source)
{
    char *room = buffer_reserve(&source->storage, BLOCK_SIZE);
    ssize_t size = TEMP_FAILURE_RETRY(read(source->fd, room, BLOCK_SIZE));
    if (size < 0)
        return error_system(errno, "cannot read %s", source->name);
    source->storage.size += (size_t)size;
    source->ended = size == 0;
    log_progress(source->name, source->produced, source->file_size);
    return NULL;
}

static struct error *check_packing_ratio(const struct source *source)
{
    const struct source *file = source;
    while (file->upstream)
        file = file->upstream;
    if (source->produced <= MOST_UNPACKED_BYTES ||
        source->produced / MOST_PACKING_RATIO <= file->produced - file->size)
        return NULL;
    return error_new("%s unpacks to more than %s and %d times its size; if it really is a "
                     "profile, unpack it with %s -d first",
                     source->name, format_bytes(MOST_UNPACKED_BYTES).text, MOST_PACKING_RATIO,
                     source->zstd ? "zstd" : "gzip");
}

static struct error *inflate_upstream(struct source *source)
{
    struct source *packed = source->upstream;
    z_stream *inflater = source->inflater;
    TRY(check_packing_ratio(source));
    TRY(source_fill(packed, 1));
    inflater->next_in = (const Bytef *)packed->data;
    inflater->avail_in = (uInt)MIN(packed->size, BLOCK_SIZE);
    inflater->next_out = (Bytef *)buffer_reserve(&source->storage, BLOCK_SIZE);
    inflater->avail_out = BLOCK_SIZE;
    int status = inflate(inflater, Z_NO_FLUSH);
    source_consume(packed, (size_t)((const char *)inflater->next_in - packed->data));
    source->storage.size += BLOCK_SIZE - inflater->avail_out;
    if (status == Z_STREAM_END) {
        /* As with gzip, another member may follow, and anything else is padding. */
        TRY(source_fill(packed, strlen(GZIP_MAGIC)));
        source->ended = !starts_with(packed, GZIP_MAGIC);
        status = inflateReset(inflater);
    }
    if (status == Z_OK)
        return NULL;
    return error_new("%s is a damaged gzip file (%s); get a complete copy", source->name,
                     inflater->msg ?: "it ends too soon");
}

static struct error *decompress_upstream(struct source *source)
{
    struct source *packed = source->upstream;
    TRY(check_packing_ratio(source));
    TRY(source_fill(packed, 1));
    ZSTD_inBuffer input = {packed->data, packed->size};
    ZSTD_outBuffer output = {buffer_reserve(&source->storage, BLOCK_SIZE), BLOCK_SIZE};
    size_t status = ZSTD_decompressStream(source->zstd, &output, &input);
    source_consume(packed, input.pos);
    source->storage.size += output.pos;
    if (ZSTD_isError(status) || (!input.size && !output.pos))
        return error_new("%s is a zstd file that cannot be unpacked (%s); get a complete copy",
                         source->name,
                         ZSTD_isError(status) ? ZSTD_getErrorName(status) : "it ends too soon");
    /* Another frame may follow. */
    TRY(source_fill(packed, 1));
    source->ended = !status && !packed->size;
    return NULL;
}

static struct error *convert_utf16(struct source *source)
{
    struct source *wide = source->upstream;
    uint16_t units[2];
    TRY(source_fill(wide, sizeof units));
    source->ended = wide->size < sizeof units[0];
    while (wide->size >= (wide->ended ? sizeof units[0] : sizeof units)) {
        size_t count = MIN(wide->size, sizeof units) / sizeof units[0];
        memcpy(units, wide->data, count * sizeof units[0]);
        for (size_t i = 0; source->big_endian && i < count; i++)
            units[i] = __builtin_bswap16(units[i]);
        ucs4_t character;
        source_consume(wide, (size_t)u16_mbtouc(&character, units, count) * sizeof units[0]);
        uint8_t *room = (uint8_t *)buffer_reserve(&source->storage, sizeof character);
        source->storage.size += (size_t)u8_uctomb(room, character, sizeof character);
    }
    return NULL;
}

/* Makes the source's bytes so far the input of a decoder, which takes its place. */
static void add_decoder(struct source *source, struct error *(*produce)(struct source *source))
{
    struct source *upstream = xmalloc(sizeof *upstream);
    *upstream = *source;
    *source = (struct source){.name = upstream->name,
                              .data = "",
                              .plain_fd = -1,
                              .produce = produce,
                              .upstream = upstream};
}

static struct error *unpack(struct source *source)
{
    for (int layer = 0; layer < MOST_PACKED_LAYERS; layer++) {
        TRY(source_fill(source, strlen(ZSTD_MAGIC)));
        if (starts_with(source, GZIP_MAGIC)) {
            add_decoder(source, inflate_upstream);
            source->inflater = xcalloc(1, sizeof *source->inflater);
            if (inflateInit2(source->inflater, GZIP_WINDOW_BITS) != Z_OK)
                memory_exhausted();
        } else if (starts_with(source, ZSTD_MAGIC) || starts_with(source, ZSTD_SKIPPABLE_MAGIC)) {
            add_decoder(source, decompress_upstream);
            if (!(source->zstd = ZSTD_createDCtx()))
                memory_exhausted();
        }
    }
    return NULL;
}

struct error *source_open(struct source *source, const char *path)
{
    bool is_stdin = !strcmp(path, "-");
    *source = (struct source){.name = is_stdin ? "standard input" : path,
                              .data = "",
                              .plain_fd = -1,
                              .produce = read_file};
    source->fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status))
        return error_system(errno, "cannot open %s", source->name);
    if (S_ISDIR(status.st_mode))
        return error_new("%s is a folder; name the profiles in it", source->name);
    if (S_ISREG(status.st_mode) && lseek(source->fd, 0, SEEK_CUR) == 0) {
        source->plain_fd = source->fd;
        source->file_size = (uint64_t)status.st_size;
    }
    return unpack(source);
}

struct error *source_open_memory(struct source *source, const void *data, size_t size)
{
    *source = (struct source){
        .name = "the input", .size = size, .ended = true, .plain_fd = -1, .produced = size};
    buffer_append(&source->storage, data, size);
    source->data = buffer_text(&source->storage);
    return unpack(source);
}

void source_close(struct source *source)
{
    while (true) {
        if (source->produce == read_file)
            close_descriptor(&source->fd);
        if (source->inflater)
            inflateEnd(source->inflater);
        free(source->inflater);
        ZSTD_freeDCtx(source->zstd);
        buffer_deinit(&source->storage);
        if (!source->upstream)
            break;
        AUTO_FREE struct source *upstream = source->upstream;
        *source = *upstream;
    }
    *source = (struct source){0};
    log_progress_end();
}

struct error *source_fill(struct source *source, size_t size)
{
    struct buffer *storage = &source->storage;
    while (source->size < size && !source->ended) {
        if (source->size && source->data != storage->data)
            memmove(storage->data, source->data, source->size);
        storage->size = source->size;
        struct error *error = source->produce(source);
        source->produced += storage->size - source->size;
        source->data = buffer_text(storage);
        source->size = storage->size;
        TRY(error);
    }
    return NULL;
}

struct error *source_fill_all(struct source *source, size_t limit)
{
    if (source->file_size <= limit)
        TRY(source_fill(source, limit + 1));
    if (source->file_size > limit || source->size > limit)
        return error_new("%s holds more than %s, the limit for its format; profile a shorter run",
                         source->name, format_bytes(limit).text);
    return NULL;
}

struct error *source_start_text(struct source *source)
{
    TRY(source_fill(source, strlen(BYTE_ORDER_MARK)));
    bool big_endian = starts_with(source, "\xfe\xff");
    if (big_endian || starts_with(source, "\xff\xfe")) {
        add_decoder(source, convert_utf16);
        source->big_endian = big_endian;
        TRY(source_fill(source, strlen(BYTE_ORDER_MARK)));
    }
    if (starts_with(source, BYTE_ORDER_MARK))
        source_consume(source, strlen(BYTE_ORDER_MARK));
    return NULL;
}
