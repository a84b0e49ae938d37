#include "symbol/mini_debug_info.h"

#include <lzma.h>
#include <stdio.h>

#include "base/budget.h"

/* Both of the result and of the decoder's own memory; `xz -9` needs 65 MiB. */
#define LARGEST_UNPACKED MEBIBYTES(128)

static bool unpack(const Elf_Data *packed, struct buffer *out)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, LARGEST_UNPACKED, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    while (status == LZMA_OK && out->size <= LARGEST_UNPACKED) {
        uint8_t block[BUFSIZ];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_append(out, block, sizeof block - stream.avail_out);
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct mini_debug_info mini_debug_info_read(const struct elf_file *file)
{
    struct mini_debug_info info = {0};
    const Elf_Data *packed = elf_rawdata(elf_file_section(file, ".gnu_debugdata"), NULL);
    if (packed && unpack(packed, &info.bytes))
        info.elf = elf_memory(info.bytes.data, info.bytes.size);
    if (!info.elf)
        buffer_deinit(&info.bytes);
    return info;
}

void mini_debug_info_deinit(struct mini_debug_info *info)
{
    elf_end(TAKE(info->elf));
    buffer_deinit(&info->bytes);
}
