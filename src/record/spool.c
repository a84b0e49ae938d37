#include "record/spool.h"

#include <sys/statvfs.h>

#include "base/file.h"
#include "base/units.h"
#include "sample/event_codec.h"

#define LARGEST_SPOOL (UINT64_C(1) << 30)

enum { SLICE_SIZE = 1 << 20 };

void spool_init(struct spool *spool)
{
    *spool = (struct spool){0};
    spool->closed = file_open_scratch(&spool->fd);
    struct statvfs disk;
    /* The command needs the disk too. */
    if (!spool->closed && !fstatvfs(spool->fd, &disk))
        spool->limit = MIN(LARGEST_SPOOL, (uint64_t)disk.f_bavail * disk.f_frsize / 2);
}

void spool_deinit(struct spool *spool)
{
    close_descriptor(&spool->fd);
    buffer_deinit(&spool->tail);
    buffer_deinit(&spool->slice);
    error_destroy(spool->closed);
}

/* A slice is its size, then its events. */
static struct error *write_tail(struct spool *spool)
{
    uint64_t size = spool->tail.size;
    if (spool->written + sizeof size + size > spool->limit)
        return error_new("the spool reached %s, %s", format_bytes(spool->limit).text,
                         spool->limit < LARGEST_SPOOL ? "half of the free space in TMPDIR"
                                                      : "its bound");
    TRY(file_write_all(spool->fd, "the spool in TMPDIR", &size, sizeof size));
    TRY(file_write_all(spool->fd, "the spool in TMPDIR", spool->tail.data, size));
    spool->written += sizeof size + size;
    spool->tail.size = 0;
    return NULL;
}

void spool_add(struct spool *spool, const struct event *event)
{
    event_encode(event, &spool->tail);
    if (!spool->closed && spool->tail.size >= SLICE_SIZE)
        spool->closed = write_tail(spool);
}

static bool read_slice(struct spool *spool)
{
    uint64_t size;
    if (pread(spool->fd, &size, sizeof size, (off_t)spool->replayed) != sizeof size)
        return false;
    spool->replayed += sizeof size + size;
    spool->slice.size = 0;
    char *bytes = buffer_reserve(&spool->slice, size);
    spool->slice.size = size;
    return pread(spool->fd, bytes, size, (off_t)(spool->replayed - size)) == (ssize_t)size;
}

bool spool_replay(struct spool *spool, const struct event_sink *sink)
{
    bool in_file = spool->replayed < spool->written;
    if (in_file && !read_slice(spool)) {
        spool->replayed = spool->written;
        spool->unreadable = true;
        return false;
    }
    struct buffer *events = in_file ? &spool->slice : &spool->tail;
    struct cursor cursor = cursor_over(events->data, events->size);
    events_decode(&cursor, sink);
    events->size = 0;
    return !in_file;
}
