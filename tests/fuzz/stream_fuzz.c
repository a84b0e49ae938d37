/* The `.flame` reader. Checksums would stop every changed file at the door, so an input that is not
 * a file is taken for the sections of a chunk. */
#include "profile/call_tree.h"
#include "stream/chunk.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { MOST_MOMENTS_TO_WRITE = 100000 }; /* more only slow the search down */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool decodes(const struct buffer *file, struct profile *profile)
{
    profile_init(profile);
    struct error *error = stream_decode(file->data, file->size, "input", profile);
    bool succeeded = !error;
    error_destroy(error);
    return succeeded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER file = {0};
    AUTO(chunk_writer_deinit) struct chunk_writer writer = {0};
    bool is_file = stream_recognise(data, size);
    buffer_append(is_file ? &file : &writer.content, data, size);
    if (!is_file)
        chunk_writer_seal(&writer, &file);

    AUTO_PROFILE profile;
    if (!decodes(&file, &profile) || profile.timeline.count > MOST_MOMENTS_TO_WRITE)
        return 0;
    AUTO_CALL_TREE tree = {0};
    error_destroy(call_tree_init(&tree, &profile, &(struct view_options){0}));

    AUTO_PROFILE copy;
    file.size = 0;
    stream_encode(&profile, &file);
    if (!decodes(&file, &copy) || copy.rows.count != profile.rows.count ||
        copy.symbols.count != profile.symbols.count)
        abort();
    return 0;
}
