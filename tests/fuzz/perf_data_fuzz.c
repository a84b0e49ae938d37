#include "base/log.h"
#include "perf_data/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!perf_data_recognise(data, size))
        return 0;
    log_set_quiet(true);
    AUTO_PROFILE profile;
    profile_init(&profile);
    AUTO_SOURCE source = {0};
    error_destroy(source_open_memory(&source, data, size)
                      ?: perf_data_read(&source, &(struct read_options){true}, &profile));
    return 0;
}
