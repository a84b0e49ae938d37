#include "symbol/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(perf_map_deinit) struct perf_map map = {0};
    perf_map_add_text(&map, (const char *)data, size / 2);
    perf_map_add_text(&map, (const char *)data + size / 2, size - size / 2);
    for (uint64_t address = 0x1000; address < 0x1400; address += 8) {
        const struct source_frame *only = perf_map_find(&map, address, REUSED_TAKE_NONE);
        if (only && (!*only->name || only != perf_map_find(&map, address, REUSED_TAKE_LATEST)))
            abort();
    }
    return 0;
}
