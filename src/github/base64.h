/* Base64, which the C library keeps in its resolver. b64_pton() decodes. */
#ifndef FLAME_GITHUB_BASE64_H
#define FLAME_GITHUB_BASE64_H

#include <resolv.h>

#include "base/buffer.h"

static inline void base64_append(struct buffer *out, const void *bytes, size_t size)
{
    size_t length = howmany(size, 3) * 4;
    b64_ntop(bytes, size, buffer_reserve(out, length), length + 1);
    out->size += length;
}

#endif
