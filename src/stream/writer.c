#include "stream/writer.h"

#include <sys/stat.h>

#include "base/budget.h"
#include "base/clock.h"
#include "base/file.h"
#include "profile/coarsen.h"
#include "stream/encoder.h"

#define FINEST_TIME_STEP (100 * MICROSECOND)
/* A rewrite leaves this much of each bound in use. The rest must fill before the next, which
 * spreads its cost over many samples. */
#define FILL_AFTER_REWRITE 0.55
/* Short runs stay below this, and are spared the page faults that saving memory costs. */
#define FILL_OF_LONG_RUN 0.25

enum { STRINGS_PER_BOUND = 64 }; /* no one string may take more of the file than this part */

struct stream_writer {
    char *path;
    uint64_t max_size;
    struct coarsening coarsening;
    bool is_long_run;

    /* What the file holds, if `fd` is open. */
    int fd;
    struct encoder encoder;
    uint32_t generation;
};

void stream_encode(const struct profile *profile, struct buffer *out)
{
    AUTO(encoder_deinit) struct encoder encoder = {0};
    encoder_append(&encoder, profile, true, out);
}

struct stream_writer *stream_writer_create(const char *path, uint64_t max_size)
{
    struct stream_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct stream_writer){
        .path = xstrdup(path),
        .max_size = max_size,
        .coarsening.longest_string = max_size / STRINGS_PER_BOUND,
        .fd = -1,
    };
    return writer;
}

void stream_writer_destroy(struct stream_writer *writer)
{
    if (!writer)
        return;
    close_descriptor(&writer->fd);
    encoder_deinit(&writer->encoder);
    free(writer->path);
    free(writer);
}

static double memory_in_use(const struct stream_writer *writer, const struct profile *profile)
{
    uint64_t budget = PROFILE_TABLES_BUDGET(writer->max_size);
    return (double)profile_footprint(profile) / (double)budget;
}

void stream_writer_bound_memory(struct stream_writer *writer, struct profile *profile)
{
    double in_use = memory_in_use(writer, profile);
    if (in_use > FILL_OF_LONG_RUN && !writer->is_long_run) {
        writer->is_long_run = true;
        memory_favour_size();
    }
    if (in_use <= 1)
        return;
    while (in_use > FILL_AFTER_REWRITE &&
           profile_coarsen(profile, &writer->coarsening, in_use / FILL_AFTER_REWRITE))
        in_use = memory_in_use(writer, profile);
}

/* Raw events cannot be coarsened, so the profile's part is of the room that they leave. */
static double file_in_use(const struct stream_writer *writer, const struct profile *profile,
                          size_t file_size)
{
    double fixed = (double)MIN(profile->raw_events.size, writer->max_size / 4 * 3);
    return ((double)file_size - fixed) / ((double)writer->max_size - fixed);
}

/* Encodes the whole profile, coarsened until it takes at most `fill` of both bounds. */
static void encode_within(struct stream_writer *writer, struct profile *profile, double fill,
                          bool is_last, struct buffer *file)
{
    for (bool can_shrink = true;;) {
        encoder_deinit(&writer->encoder);
        file->size = 0;
        double in_use = memory_in_use(writer, profile);
        if (in_use <= fill || !can_shrink) {
            encoder_append(&writer->encoder, profile, is_last, file);
            in_use = file_in_use(writer, profile, file->size);
        }
        if (in_use <= fill || !can_shrink)
            return;
        can_shrink = profile_coarsen(profile, &writer->coarsening, in_use / fill);
    }
}

static struct error *rewrite(struct stream_writer *writer, struct profile *profile, double fill,
                             bool is_last)
{
    close_descriptor(&writer->fd);
    AUTO_BUFFER file = {0};
    encode_within(writer, profile, fill, is_last, &file);
    writer->generation = profile->generation;
    if (file.size > writer->max_size)
        return error_new("cannot keep %s within its bound; raise --max-size", writer->path);
    return file_replace(writer->path, file.data, file.size, &writer->fd);
}

static bool can_append(const struct stream_writer *writer, const struct profile *profile)
{
    return writer->fd >= 0 && writer->generation == profile->generation &&
           writer->encoder.written[SECTION_RAW_EVENTS] <= profile->raw_events.size;
}

static struct error *write_out(struct stream_writer *writer, struct profile *profile, bool is_last)
{
    if (!is_last)
        stream_writer_bound_memory(writer, profile);
    bool appends = can_append(writer, profile);
    profile_round_times(profile, appends ? writer->encoder.written[SECTION_MOMENTS] : 0,
                        FINEST_TIME_STEP);
    if (!appends)
        return rewrite(writer, profile, 1, is_last);

    AUTO_BUFFER chunks = {0};
    encoder_append(&writer->encoder, profile, is_last, &chunks);
    if (writer->encoder.chunks.file_size > writer->max_size)
        return rewrite(writer, profile, is_last ? 1 : FILL_AFTER_REWRITE, is_last);
    struct error *error = file_write_all(writer->fd, writer->path, chunks.data, chunks.size);
    if (error)
        close_descriptor(&writer->fd);
    return error;
}

struct error *stream_writer_flush(struct stream_writer *writer, struct profile *profile)
{
    return write_out(writer, profile, false);
}

static bool is_still_at_path(const struct stream_writer *writer)
{
    struct stat ours;
    struct stat named;
    return !fstat(writer->fd, &ours) && !stat(writer->path, &named) &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino &&
           (!S_ISREG(ours.st_mode) || (uint64_t)ours.st_size == writer->encoder.chunks.file_size);
}

struct error *stream_writer_finish(struct stream_writer *writer, struct profile *profile)
{
    if (writer->fd >= 0 && !is_still_at_path(writer))
        close_descriptor(&writer->fd);
    profile_coarsen_evenly(profile, &writer->coarsening);
    return write_out(writer, profile, true);
}
