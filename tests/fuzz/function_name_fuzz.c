#include <stdint.h>
#include <string.h>

#include "base/function_name.h"
#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *name = xstrndup(size ? (const char *)data : "", size);
    size_t length = strlen(name);
    size_t tidy_length = strlen(function_name_tidy(name));
    if (tidy_length > length || (length && !tidy_length))
        abort();
    return 0;
}
