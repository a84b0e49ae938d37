#include "formats.h"

#include "format/pprof_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    if (pprof_recognise(data, size) && succeeds(pprof_read(data, size, "input", &profile)))
        write_every_format(&profile);
    return 0;
}
