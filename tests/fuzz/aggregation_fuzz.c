#include "formats.h"

#include "format/aggregation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return try_text(data, size, aggregation_read);
}
