#include "perf_data/records.h"

#include <inttypes.h>
#include <zstd.h>

#include "base/log.h"
#include "base/units.h"

#define DECODE_TRACE "pass the output of 'perf script --itrace=i100usg', which samples the trace"

/* The records that perf itself adds. */
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
};

enum { UPDATE_NAME = 2, UNPACK_SIZE = 128 << 10, WORD = sizeof(uint64_t) };

void perf_records_init(struct perf_records *records, const struct read_options *options,
                       struct profile *profile)
{
    *records = (struct perf_records){0};
    perf_file_events_init(&records->events, &records->header, options, profile);
}

void perf_records_deinit(struct perf_records *records)
{
    perf_file_events_deinit(&records->events);
    perf_header_deinit(&records->header);
    buffer_deinit(&records->outer.partial);
    buffer_deinit(&records->unpacked.partial);
    ZSTD_freeDCtx(records->decompressor);
}

static bool fill_partial(struct buffer *partial, struct cursor *input, size_t wanted)
{
    size_t size = MIN(wanted - MIN(wanted, partial->size), cursor_remaining(input));
    buffer_append(partial, cursor_bytes(input, size), size);
    return partial->size >= wanted;
}

/* The next whole record, aligned, or null when the input runs out. It is valid until the next call.
 */
static const struct perf_event_header *next_record(struct record_stream *stream,
                                                   struct cursor *input)
{
    uint64_t skipped = MIN(stream->skip, cursor_remaining(input));
    cursor_bytes(input, skipped);
    stream->skip -= skipped;
    struct perf_event_header header;
    const uint8_t *next = input->data + input->offset;
    if (!stream->partial.size && (uintptr_t)next % WORD == 0 &&
        cursor_remaining(input) >= sizeof header) {
        memcpy(&header, next, sizeof header);
        if (header.size >= sizeof header && header.size <= cursor_remaining(input))
            return cursor_bytes(input, header.size);
    }
    if (!fill_partial(&stream->partial, input, sizeof header))
        return NULL;
    memcpy(&header, stream->partial.data, sizeof header);
    if (!fill_partial(&stream->partial, input, header.size))
        return NULL;
    stream->partial.size = 0;
    return (const void *)stream->partial.data;
}

static struct cursor body_of(const struct perf_event_header *record)
{
    return cursor_over(record + 1, record->size - sizeof *record);
}

static struct error *add_attributes(struct perf_header *header, struct cursor body)
{
    struct cursor ahead = body;
    cursor_u32(&ahead);
    struct cursor attributes = cursor_slice(&body, cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0);
    return perf_header_add_event(header, attributes, body);
}

static struct error *add_record(struct perf_records *self, struct record_stream *stream,
                                const struct perf_event_header *record)
{
    if (record->size < sizeof *record)
        return error_new("the record at byte %" PRIu64 " is damaged; copy or record it again",
                         self->offset);
    struct cursor body = body_of(record);
    uint64_t number;
    switch (record->type) {
    case RECORD_ATTRIBUTES:
        return add_attributes(&self->header, body);
    case RECORD_EVENT_TYPE:
        perf_header_add_event_type(&self->header, body);
        break;
    case RECORD_TRACING_DATA:
        number = cursor_u32(&body);
        stream->skip = roundup(number, WORD);
        break;
    case RECORD_AUXTRACE:
        stream->skip = cursor_u64(&body);
        self->header.has_hardware_trace = true;
        break;
    case RECORD_BUILD_ID:
        perf_header_add_build_id(&self->header, cursor_over(record, record->size));
        break;
    case RECORD_FINISHED_ROUND:
        event_order_end_round(&self->events.order);
        break;
    case RECORD_EVENT_UPDATE:
        if (cursor_u64(&body) == UPDATE_NAME) {
            number = cursor_u64(&body);
            perf_header_name_event(&self->header, number, body);
        }
        break;
    case RECORD_FEATURE:
        number = cursor_u64(&body);
        perf_header_add_feature(&self->header, number, body);
        break;
    default:
        if (record->type < RECORD_ATTRIBUTES && !perf_file_events_add(&self->events, record) &&
            !self->skipped++)
            self->first_skipped_offset = self->offset;
    }
    return NULL;
}

/* All of a file's compressed records are one zstd stream, cut without regard to the records in it.
 */
static struct error *unpack(struct perf_records *self, const struct perf_event_header *record)
{
    struct cursor body = body_of(record);
    if (record->type == RECORD_COMPRESSED_PADDED)
        body = cursor_slice(&body, cursor_u64(&body));
    if (!self->decompressor && !(self->decompressor = ZSTD_createDCtx()))
        memory_exhausted();
    AUTO_FREE void *bytes = xmalloc(UNPACK_SIZE);
    ZSTD_inBuffer input = {body.data, body.size};
    ZSTD_outBuffer output;
    do {
        output = (ZSTD_outBuffer){bytes, UNPACK_SIZE};
        if (body.failed || ZSTD_isError(ZSTD_decompressStream(self->decompressor, &output, &input)))
            return error_new("the compressed record at byte %" PRIu64 " is damaged; copy or record "
                             "it again",
                             self->offset);
        struct cursor unpacked = cursor_over(bytes, output.pos);
        for (const struct perf_event_header *inner;
             (inner = next_record(&self->unpacked, &unpacked));)
            TRY(add_record(self, &self->unpacked, inner));
    } while (input.pos < input.size || output.pos == output.size);
    return NULL;
}

struct error *perf_records_feed(struct perf_records *records, const void *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size);
    for (const struct perf_event_header *record; (record = next_record(&records->outer, &input));) {
        bool is_packed =
            record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED_PADDED;
        TRY(is_packed && record->size >= sizeof *record
                ? unpack(records, record)
                : add_record(records, &records->outer, record));
        records->offset += record->size + records->outer.skip;
    }
    return NULL;
}

struct error *perf_records_finish(struct perf_records *records, const char *name)
{
    if (!records->header.events.count)
        return error_new("it describes no event, so perf ended before it recorded; record again");
    perf_file_events_finish(&records->events);
    if (records->header.has_hardware_trace && !records->events.profile->rows.count)
        return error_new("it holds a hardware trace and no samples; " DECODE_TRACE);
    if (records->header.has_hardware_trace)
        log_warning("%s also holds a hardware trace, which is left out; " DECODE_TRACE, name);
    if (records->skipped)
        log_warning("%s: skipped %s unreadable records, the first at byte %" PRIu64, name,
                    format_count(records->skipped).text, records->first_skipped_offset);
    bool is_cut = records->is_cut || records->outer.partial.size;
    if (is_cut)
        log_warning("%s is cut off after byte %" PRIu64 "; this is what came before", name,
                    records->offset);
    profile_set_fact(records->events.profile, FACT_FINISHED, !is_cut);
    return NULL;
}
