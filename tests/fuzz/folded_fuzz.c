#include "formats.h"

#include "format/folded_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return try_text(data, size, folded_read);
}
