#include "files/read.h"

#include "files/find_inlined.h"
#include "format/aggregation.h"
#include "format/folded_reader.h"
#include "format/limits.h"
#include "format/perf_script.h"
#include "format/pprof_reader.h"
#include "format/unsupported.h"
#include "perf_data/reader.h"
#include "replay/raw_events.h"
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
        TRY(stream_decode(source->data, source->size, source->name, profile));
        return error_context(raw_events_unwind(profile, options->symbol_directory), "%s",
                             source->name);
    }
    TRY(unsupported_refuse_binary(source));
    if (perf_data_recognise(source->data, source->size))
        return perf_data_read(source, options, profile);
    if (pprof_recognise(source->data, source->size)) {
        TRY(source_fill_all(source, MOST_PPROF_BYTES));
        return pprof_read(source->data, source->size, source->name, profile);
    }
    struct line_reader lines;
    TRY(line_reader_start(&lines, source));
    TRY(unsupported_refuse_text(&lines));
    if (aggregation_recognise(&lines))
        return aggregation_read(&lines, options, profile);
    if (!perf_script_recognise(&lines))
        return folded_read(&lines, options, profile);
    TRY(perf_script_read(&lines, options, profile));
    if (options->find_inlined)
        find_inlined_calls(profile, options->symbol_directory);
    return NULL;
}

struct error *files_read(struct source *source, const struct read_options *options,
                         struct profile *profile)
{
    TRY(read_by_content(source, options, profile));
    if (profile->overflowed)
        return error_new("%s: the counts overflow 64 bits when added up; scale them down",
                         source->name);
    return NULL;
}
