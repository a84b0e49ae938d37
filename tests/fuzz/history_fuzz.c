/* A stored history, and all that is made from it. The checksum would stop most changes at the door,
 * so an input that is no record is packed into one first. */
#include <zstd.h>

#include "history/describe.h"
#include "history/page.h"
#include "history/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER file = {0};
    if (size && *data == 'F') {
        buffer_append(&file, data, size);
    } else {
        buffer_append_text(&file, "FLAMEHIS\1");
        size_t room = ZSTD_compressBound(size);
        size_t packed = ZSTD_compress(buffer_reserve(&file, room), room, data, size, 1);
        file.size += packed;
    }
    AUTO_HISTORY history;
    history_init(&history);
    error_destroy(history_decode(file.data, file.size, &history));
    AUTO_TREND trend = trend_of(&history);
    AUTO_BUFFER out = {0};
    trend_write_table(&trend, &out);
    trend_write_json(&trend, &out);
    trend_write_html(&trend, "title", &out);
    trend_write_svg(&trend, "title", &out);
    out.size = 0;
    history_encode(&history, &out);
    if (history_decode(out.data, out.size, &history))
        abort();
    return 0;
}
