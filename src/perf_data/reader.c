#include "perf_data/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "perf_data/records.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define ANCIENT_MAGIC "PERFFILE"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    FEATURE_BITS = 256,
    READ_SIZE = 256 << 10,
    LARGEST_SECTION = 64 << 20,
};

struct section {
    uint64_t offset, size;
};

struct file_header {
    char magic[MAGIC_SIZE];
    uint64_t size, attribute_entry_size;
    struct section attributes, data, event_types;
    uint64_t features[FEATURE_BITS / 64];
};
_Static_assert(sizeof(struct file_header) == FILE_HEADER_SIZE, "as perf writes it");

struct file {
    int fd;
    const char *name;
    uint64_t size;
    struct file_header header;
};

bool perf_data_recognise(const void *head, size_t size)
{
    return size >= MAGIC_SIZE &&
           (!memcmp(head, MAGIC, MAGIC_SIZE) || !memcmp(head, SWAPPED_MAGIC, MAGIC_SIZE) ||
            !memcmp(head, ANCIENT_MAGIC, MAGIC_SIZE));
}

static struct error *read_pipe_mode(struct source *source, struct perf_records *records)
{
    source_consume(source, PIPE_HEADER_SIZE);
    records->offset = PIPE_HEADER_SIZE;
    while (source->size || !source->ended) {
        TRY(perf_records_feed(records, source->data, source->size));
        source_consume(source, source->size);
        TRY(source_fill(source, READ_SIZE));
    }
    return NULL;
}

/* A cursor over the section, which has failed if the file does not hold it. */
static struct cursor load_section(const struct file *file, struct section section,
                                  struct buffer *bytes)
{
    if (section.size > MIN(LARGEST_SECTION, file->size) || section.offset > file->size)
        return (struct cursor){.failed = true};
    char *data = buffer_reserve(bytes, section.size);
    struct cursor cursor = cursor_over(data, section.size);
    cursor.failed =
        pread(file->fd, data, section.size, (off_t)section.offset) != (ssize_t)section.size;
    return cursor;
}

static struct section read_section(struct cursor *cursor)
{
    struct section section;
    section.offset = cursor_u64(cursor);
    section.size = cursor_u64(cursor);
    return section;
}

static struct error *read_attributes(const struct file *file, struct perf_header *header)
{
    AUTO_BUFFER table = {0};
    AUTO_BUFFER id_bytes = {0};
    struct cursor entries = load_section(file, file->header.attributes, &table);
    while (cursor_remaining(&entries)) {
        struct cursor attributes =
            cursor_slice(&entries, file->header.attribute_entry_size - sizeof(struct section));
        struct cursor ids = load_section(file, read_section(&entries), &id_bytes);
        entries.failed |= ids.failed;
        if (!entries.failed)
            TRY(perf_header_add_event(header, attributes, ids));
    }
    return entries.failed ? error_new("its list of events is damaged or cut off; record again")
                          : NULL;
}

/* They follow the data, so a file that was cut has none. */
static void read_features(const struct file *file, struct perf_header *header)
{
    struct section entry = {file->header.data.offset + file->header.data.size, sizeof entry};
    AUTO_BUFFER bytes = {0};
    for (unsigned feature = 0; feature < FEATURE_BITS && file->header.data.size; feature++) {
        if (!(file->header.features[feature / 64] >> feature % 64 & 1))
            continue;
        struct cursor place = load_section(file, entry, &bytes);
        entry.offset += entry.size;
        if (perf_header_wants_feature(feature))
            perf_header_add_feature(header, feature,
                                    load_section(file, read_section(&place), &bytes));
    }
    struct cursor types = load_section(file, file->header.event_types, &bytes);
    while (cursor_remaining(&types))
        perf_header_add_event_type(header, cursor_slice(&types, PERF_EVENT_TYPE_SIZE));
}

static struct error *read_data(const struct file *file, struct perf_records *records)
{
    struct section data = file->header.data;
    /* perf writes the size last, so it is 0 if perf was killed. */
    uint64_t available = file->size - MIN(data.offset, file->size);
    records->is_cut = !data.size || data.size > available;
    uint64_t size = records->is_cut ? available : data.size;
    records->offset = data.offset;
    AUTO_FREE char *bytes = xmalloc(READ_SIZE);
    for (uint64_t done = 0; done < size;) {
        ssize_t got =
            pread(file->fd, bytes, MIN(size - done, READ_SIZE), (off_t)(data.offset + done));
        if (got <= 0)
            return error_system(got ? errno : EIO, "cannot read it");
        TRY(perf_records_feed(records, bytes, (size_t)got));
        done += (uint64_t)got;
        log_progress(file->name, done, size);
    }
    return NULL;
}

/* Event names and build IDs come last and are needed first, so a stream goes to a file. */
static struct error *copy_to_file(struct source *source, int *fd)
{
    TRY(file_open_scratch(fd));
    while (source->size || !source->ended) {
        TRY(file_write_all(*fd, "a copy in TMPDIR", source->data, source->size));
        source_consume(source, source->size);
        TRY(source_fill(source, READ_SIZE));
    }
    return NULL;
}

static struct error *read_file_mode(struct source *source, struct perf_records *records)
{
    struct file file = {source->plain_fd, source->name};
    memcpy(&file.header, source->data, sizeof file.header);
    AUTO_CLOSE int copy = -1;
    if (file.fd < 0) {
        TRY(copy_to_file(source, &copy));
        file.fd = copy;
    }
    struct stat status;
    if (fstat(file.fd, &status))
        return error_system(errno, "cannot read it");
    file.size = (uint64_t)status.st_size;
    TRY(read_attributes(&file, &records->header));
    read_features(&file, &records->header);
    if (records->header.is_directory)
        return error_new("it is one part of a recording made with 'perf record --threads'; pass "
                         "the output of 'perf script' instead");
    return read_data(&file, records);
}

static struct error *read_any_mode(struct source *source, struct perf_records *records)
{
    TRY(source_fill(source, FILE_HEADER_SIZE));
    if (memcmp(source->data, MAGIC, MAGIC_SIZE) != 0)
        return error_new("it is perf.data from a big-endian machine, or from before 2012; pass the "
                         "output of 'perf script' instead");
    struct cursor cursor = cursor_over(source->data, source->size);
    cursor_seek(&cursor, MAGIC_SIZE);
    if (cursor_u64(&cursor) == PIPE_HEADER_SIZE)
        return read_pipe_mode(source, records);
    if (source->size < FILE_HEADER_SIZE)
        return error_new("it ends inside the header of perf.data; copy or record it again");
    return read_file_mode(source, records);
}

struct error *perf_data_read(struct source *source, const struct read_options *options,
                             struct profile *profile)
{
    AUTO(perf_records_deinit) struct perf_records records;
    perf_records_init(&records, options, profile);
    struct error *error =
        read_any_mode(source, &records) ?: perf_records_finish(&records, source->name);
    log_progress_end();
    return error_context(error, "%s", source->name);
}
