#include "github/artifacts.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

enum { READ_SIZE = 1 << 16 };

struct error *artifacts_of_run(struct api *api, uint64_t run, json_t *ids)
{
    json_auto_t *artifacts = json_array();
    TRY(api_list(api, (struct listing){artifacts, "artifacts"},
                 "actions/runs/%" PRIu64 "/artifacts", run));
    json_for_each (artifact, artifacts) {
        const char *name = json_field_text(artifact, "name");
        uint64_t id = json_field_count(artifact, "id");
        if (!json_field_flag(artifact, "expired") &&
            id > (uint64_t)json_integer_value(json_object_get(ids, name)))
            json_field_set_count(ids, name, id);
    }
    return NULL;
}

struct error *artifact_download(struct api *api, uint64_t id, struct buffer *contents)
{
    return api_download(api, LARGEST_ARTIFACT, contents, "actions/artifacts/%" PRIu64 "/zip", id);
}

static voidpf open_memory(voidpf unused, const void *zip, int mode)
{
    const struct buffer *bytes = zip;
    return bytes->size ? fmemopen(bytes->data, bytes->size, "r") : NULL;
}

static void close_zip(unzFile *archive)
{
    if (*archive)
        unzClose(*archive);
}

static bool find_member(unzFile archive, const char *suffix)
{
    for (int found = unzGoToFirstFile(archive); found == UNZ_OK; found = unzGoToNextFile(archive)) {
        char name[NAME_MAX + 1] = "";
        if (unzGetCurrentFileInfo64(archive, NULL, name, NAME_MAX, NULL, 0, NULL, 0) == UNZ_OK &&
            text_ends_with(name, suffix))
            return true;
    }
    return false;
}

struct error *zip_read(const struct buffer *zip, const char *suffix, size_t limit,
                       struct buffer *contents)
{
    zlib_filefunc64_def access;
    fill_fopen64_filefunc(&access);
    access.zopen64_file = open_memory;
    AUTO(close_zip) unzFile archive = unzOpen2_64(zip, &access);
    if (!archive)
        return error_new("it is not a zip file");
    if (!find_member(archive, suffix) || unzOpenCurrentFile(archive) != UNZ_OK)
        return error_system(ENOENT, "it holds no *%s", suffix);
    for (size_t start = contents->size; contents->size - start <= limit;) {
        int size = unzReadCurrentFile(archive, buffer_reserve(contents, READ_SIZE), READ_SIZE);
        if (size == 0 && unzCloseCurrentFile(archive) == UNZ_OK)
            return NULL;
        if (size <= 0)
            return error_new("its *%s is damaged", suffix);
        contents->size += (size_t)size;
    }
    return error_new("its *%s is larger than the limit of %s", suffix, format_bytes(limit).text);
}
