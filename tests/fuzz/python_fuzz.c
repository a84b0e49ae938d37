#include "python/frames.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { HEAP_START = 0x10000, THREAD_POINTER = 0x7000 };

static const uint8_t *memory;
static size_t memory_size;

static ssize_t fetch(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset = address - HEAP_START;
    if (offset >= memory_size)
        return -1;
    memset(bytes, 0, size);
    memcpy(bytes, memory + offset, MIN(size, memory_size - offset));
    return (ssize_t)size;
}

static void qualify_names(const uint8_t *data, size_t size)
{
    AUTO_FREE char *source = xstrndup(size ? (const char *)data : "", size);
    AUTO(scopes_deinit) struct scopes scopes = scopes_parse(source);
    AUTO_BUFFER names = {0};
    array_for_each (scope, &scopes.by_line) {
        names.size = 0;
        scopes_append_qualified_name(&scopes, scopes.names.data + scope->name, scope->first_line,
                                     &names);
        scopes_append_qualified_name(&scopes, "<lambda>", scope->body_line, &names);
        if (names.size > 16 * (size + 1))
            abort();
    }
}

/* The input is a process's memory, and starts with _PyRuntime. Each version reads it. It also
 * stands for a source file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct heap heap = {fetch};
    const struct stopped_thread thread = {0, THREAD_POINTER, HEAP_START};
    memory = data;
    memory_size = size;
    qualify_names(data, size);
    for (unsigned version = OLDEST_PYTHON; version <= NEWEST_PYTHON; version++) {
        struct python_layout layout;
        if (!python_layout_find(version, data, size, &layout))
            continue;
        AUTO(frame_walker_deinit)
        struct frame_walker walker = {{&layout, xstrdup("/work")}, HEAP_START, true};
        for (int stop = 0; stop < 2; stop++) {
            heap_begin(&heap, 0);
            if (frame_walker_read(&walker, &heap, &thread) != FRAMES_READ && walker.frames.count)
                abort();
            array_for_each (frame, &walker.frames)
                if (!strlen(frame->name) || strlen(frame->file) > 1 << 15)
                    abort();
        }
    }
    return 0;
}
