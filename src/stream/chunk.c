#include "stream/chunk.h"

#include <zlib.h>
#include <zstd.h>

enum {
    FREE_COST = 256 << 20,
    COST_PER_FILE_BYTE = 64,
    COMPRESSION_LEVEL = 5,
    /* Each zstd block has a Huffman table of its own, which a shorter block does not repay. */
    SHORTEST_BLOCK = 256,
};

struct chunk_header {
    uint32_t size;
    uint32_t checksum;        /* of every payload up to this one, so that none can go missing */
    uint32_t header_checksum; /* without it, a damaged size would pass for a cut file */
};

static uint32_t checksum_of_header(const struct chunk_header *header)
{
    return (uint32_t)crc32_z(0, (const Bytef *)header,
                             offsetof(struct chunk_header, header_checksum));
}

static uint64_t allowed_cost(uint64_t file_size)
{
    return FREE_COST + COST_PER_FILE_BYTE * file_size;
}

void chunk_writer_deinit(struct chunk_writer *writer)
{
    buffer_deinit(&writer->content);
    free(writer->breaks.items);
    *writer = (struct chunk_writer){0};
}

void chunk_writer_break(struct chunk_writer *writer, size_t offset)
{
    size_t previous = writer->breaks.count ? writer->breaks.items[writer->breaks.count - 1] : 0;
    if (offset >= previous + SHORTEST_BLOCK && offset + SHORTEST_BLOCK <= writer->content.size)
        array_push(&writer->breaks, offset);
}

static void compress_up_to(ZSTD_CCtx *context, ZSTD_inBuffer *input, size_t end,
                           ZSTD_EndDirective directive, struct buffer *out)
{
    input->size = end;
    for (size_t left = 1; left;) {
        size_t room = ZSTD_compressBound(end - input->pos);
        ZSTD_outBuffer output = {buffer_reserve(out, room), room, 0};
        left = ZSTD_compressStream2(context, &output, input, directive);
        if (ZSTD_isError(left))
            memory_exhausted();
        out->size += output.pos;
    }
}

static void compress_content(const struct chunk_writer *writer, struct buffer *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        memory_exhausted();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(context, writer->content.size);
    ZSTD_inBuffer input = {.src = writer->content.data};
    array_for_each (offset, &writer->breaks)
        compress_up_to(context, &input, *offset, ZSTD_e_flush, out);
    compress_up_to(context, &input, writer->content.size, ZSTD_e_end, out);
    ZSTD_freeCCtx(context);
}

void chunk_writer_seal(struct chunk_writer *writer, struct buffer *out)
{
    if (!writer->file_size) {
        buffer_append_text(out, STREAM_MAGIC);
        buffer_append_byte(out, STREAM_VERSION);
        writer->file_size = STREAM_MAGIC_SIZE + 1;
    }
    if (!writer->content.size)
        return;
    AUTO_BUFFER payload = {0};
    compress_content(writer, &payload);
    writer->cost += writer->content.size;
    writer->file_size += sizeof(struct chunk_header) + payload.size;
    /* Pad what compresses too well to be read back. */
    for (; writer->cost > allowed_cost(writer->file_size); writer->file_size++)
        buffer_append_byte(&payload, 0);

    writer->checksum = (uint32_t)crc32_z(writer->checksum, (Bytef *)payload.data, payload.size);
    struct chunk_header header = {(uint32_t)payload.size, writer->checksum, 0};
    header.header_checksum = checksum_of_header(&header);
    buffer_append(out, &header, sizeof header);
    buffer_append(out, payload.data, payload.size);
    writer->content.size = writer->breaks.count = 0;
}

struct error *chunk_reader_init(struct chunk_reader *reader, const void *data, size_t size)
{
    *reader = (struct chunk_reader){.file = cursor_over(data, size)};
    if (size && memcmp(data, STREAM_MAGIC, MIN(size, STREAM_MAGIC_SIZE)) != 0)
        return error_new("not a .flame file");
    cursor_bytes(&reader->file, STREAM_MAGIC_SIZE);
    unsigned version = cursor_u8(&reader->file);
    if (!reader->file.failed && version != STREAM_VERSION)
        return error_new("the file has format version %u and this flame reads version %d; "
                         "use the latest release of flame",
                         version, STREAM_VERSION);
    return NULL;
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
    buffer_deinit(&reader->content);
}

struct error *chunk_reader_charge(struct chunk_reader *reader, uint64_t count, uint64_t cost)
{
    if (count > (allowed_cost(reader->file.offset) - reader->cost) / cost)
        return error_new(
            "the chunk at byte %zu unpacks to more than the limit of %d MiB plus %d "
            "times the file's size, which flame never writes; record the profile again",
            reader->chunk_start, FREE_COST >> 20, COST_PER_FILE_BYTE);
    reader->cost += count * cost;
    return NULL;
}

struct error *chunk_reader_damage(const struct chunk_reader *reader, const char *fault)
{
    return error_new("the chunk at byte %zu is damaged (%s); fetch the file again, or keep what "
                     "comes before with 'head -c %zu'",
                     reader->chunk_start, fault, reader->chunk_start);
}

static struct error *decompress(struct chunk_reader *reader, const void *payload, size_t size)
{
    size_t frame_size = ZSTD_findFrameCompressedSize(payload, size);
    unsigned long long content_size = ZSTD_getFrameContentSize(payload, size);
    if (ZSTD_isError(frame_size) || content_size >= ZSTD_CONTENTSIZE_ERROR)
        return chunk_reader_damage(reader, "no zstd frame of a stated size");
    TRY(chunk_reader_charge(reader, content_size, 1));
    reader->content.size = 0;
    size_t result = ZSTD_decompress(buffer_reserve(&reader->content, content_size), content_size,
                                    payload, frame_size);
    if (ZSTD_isError(result))
        return chunk_reader_damage(reader, ZSTD_getErrorName(result));
    reader->content.size = result;
    return NULL;
}

struct error *chunk_reader_next(struct chunk_reader *reader, bool *found)
{
    *found = false;
    reader->chunk_start = reader->file.offset;
    struct chunk_header header;
    header.size = cursor_u32(&reader->file);
    header.checksum = cursor_u32(&reader->file);
    header.header_checksum = cursor_u32(&reader->file);
    if (reader->file.failed)
        return NULL;
    if (header.header_checksum != checksum_of_header(&header))
        return chunk_reader_damage(reader, "its header's checksum is wrong");
    const void *payload = cursor_bytes(&reader->file, header.size);
    if (!payload)
        return NULL;
    reader->checksum = (uint32_t)crc32_z(reader->checksum, payload, header.size);
    if (reader->checksum != header.checksum)
        return chunk_reader_damage(reader, "its checksum is wrong");
    *found = true;
    return decompress(reader, payload, header.size);
}
