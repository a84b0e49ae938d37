#include "formats.h"

#include "format/folded_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_SOURCE source = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    struct line_reader lines;
    if (succeeds(source_open_memory(&source, data, size)) &&
        succeeds(line_reader_start(&lines, &source)) &&
        succeeds(folded_read(&lines, size % 2, &profile)))
        write_every_format(&profile);
    return 0;
}
