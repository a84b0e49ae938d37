/* What the targets of the outside formats share: whatever was read must be writable, and must come
 * back from pprof with the same total. */
#ifndef FLAME_TESTS_FUZZ_FORMATS_H
#define FLAME_TESTS_FUZZ_FORMATS_H

#include "files/read.h"
#include "format/folded_writer.h"
#include "format/line_reader.h"
#include "format/pprof_writer.h"
#include "format/speedscope.h"
#include "format/top_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline bool succeeds(struct error *error)
{
    bool succeeded = !error;
    error_destroy(error);
    return succeeded;
}

static inline uint64_t default_total(const struct profile *profile)
{
    return profile->metrics.count ? profile->metrics.items[profile->default_metric].total : 0;
}

static inline void check_pprof(const struct profile *profile, const struct buffer *pprof)
{
    AUTO_SOURCE source = {0};
    AUTO_PROFILE copy;
    profile_init(&copy);
    if (!succeeds(source_open_memory(&source, pprof->data, pprof->size)) ||
        !succeeds(files_read(&source, &(struct read_options){0}, &copy)))
        abort();
    bool found = !profile->metrics.count;
    array_for_each (metric, &copy.metrics)
        found |= metric->total == default_total(profile);
    if (!found)
        abort();
}

static inline void write_every_format(const struct profile *profile)
{
    const struct view_options view = {.granularity = profile->strings.count % 5};
    AUTO_BUFFER out = {0};
    if (profile->overflowed)
        return;
    if (succeeds(pprof_write(profile, &view, &out)))
        check_pprof(profile, &out);
    succeeds(folded_write(profile, &view, &out));
    succeeds(speedscope_write(profile, &view, &out));
    succeeds(top_table_write(profile, &view, &(struct top_options){0}, &out));
}

typedef struct error *text_reader(struct line_reader *lines, const struct read_options *options,
                                  struct profile *profile);

static inline int try_text(const uint8_t *data, size_t size, text_reader *read)
{
    const struct read_options options = {.keep_timeline = size & 1, .drop_addresses = size & 2};
    AUTO_SOURCE source = {0};
    AUTO_PROFILE profile;
    profile_init(&profile);
    struct line_reader lines;
    if (succeeds(source_open_memory(&source, data, size)) &&
        succeeds(line_reader_start(&lines, &source)) && succeeds(read(&lines, &options, &profile)))
        write_every_format(&profile);
    return 0;
}

#endif
