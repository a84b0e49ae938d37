#include "formats.h"

#include "format/perf_script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return try_text(data, size, perf_script_read);
}
