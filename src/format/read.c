#include "format/read.h"

#include "stream/reader.h"

enum {
    HEAD_SIZE = 64 << 10, /* what a format is recognised by */
    MOST_FLAME_BYTES = 1 << 30,
};

static struct error *read_by_content(struct source *source, const struct read_options *options,
                                     struct profile *profile)
{
    TRY(source_fill(source, HEAD_SIZE));
    if (stream_recognise(source->data, source->size)) {
        TRY(source_fill_all(source, MOST_FLAME_BYTES));
        return stream_decode(source->data, source->size, source->name, profile);
    }
    return error_new("%s is not a profile; expected a .flame file", source->name);
}

struct error *format_read(struct source *source, const struct read_options *options,
                          struct profile *profile)
{
    TRY(read_by_content(source, options, profile));
    if (profile->overflowed)
        return error_new("%s: the counts overflow 64 bits when added up; scale them down",
                         source->name);
    return NULL;
}
