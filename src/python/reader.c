#include "python/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/remote_memory.h"
#include "base/table.h"
#include "python/binary.h"
#include "python/frames.h"

struct inspected_file {
    uint64_t device, inode, changed; /* the key */
    struct python_binary binary;
};

struct python_reader {
    struct interpreter base;
    TABLE(struct inspected_file) files;
    char *problem;
    struct heap heap;
};

struct interpreted_process {
    struct python_reader *reader;
    struct python_layout layout;
    struct frame_walker walker;
};

/* Null if the file cannot be found. Valid until the next call. */
static const struct python_binary *inspect(struct python_reader *reader, pid_t pid,
                                           const struct map_event *map)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/root%s", pid, map->path);
    struct stat status;
    if (*map->path != '/' || stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    const struct inspected_file key = {status.st_dev, status.st_ino,
                                       clock_nanoseconds(status.st_ctim)};
    uint32_t id = table_find(&reader->files, &key, offsetof(struct inspected_file, binary));
    if (id == TABLE_ABSENT) {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            return NULL;
        id = table_intern(&reader->files, &key, offsetof(struct inspected_file, binary));
        reader->files.items[id].binary = python_binary_inspect(fd);
    }
    return &reader->files.items[id].binary;
}

static char *describe_unsupported(const struct python_binary *binary, const char *path)
{
    unsigned minor = binary->minor_version;
    AUTO_FREE char *kind = minor < OLDEST_PYTHON ? xasprintf("older than 3.%d", OLDEST_PYTHON)
                           : minor > NEWEST_PYTHON
                               ? xasprintf("version 3.%u", minor)
                               : xasprintf("a free-threaded or unusual build of 3.%u", minor);
    return xasprintf("Python frames are missing: %s is %s. Use a standard build of CPython 3.%d "
                     "to 3.%d.",
                     path_base_name(path), kind, OLDEST_PYTHON, NEWEST_PYTHON);
}

static struct interpreted_process *open_process(struct interpreter *interpreter, pid_t pid,
                                                const struct map_event *map, const char **problem)
{
    struct python_reader *reader = (struct python_reader *)interpreter;
    const struct python_binary *binary = inspect(reader, pid, map);
    if (!binary || binary->kind == BINARY_OTHER ||
        binary->code_file_offset - map->file_offset >= map->size)
        return NULL;
    if (binary->kind == BINARY_UNSUPPORTED_PYTHON) {
        free(reader->problem);
        *problem = reader->problem = describe_unsupported(binary, map->path);
        return NULL;
    }
    uint64_t code_runtime_address = map->start + binary->code_file_offset - map->file_offset;
    AUTO_FREE char *directory = xasprintf("/proc/%d/cwd", pid);
    struct interpreted_process *process = xmalloc(sizeof *process);
    *process = (struct interpreted_process){reader, binary->layout};
    process->walker = (struct frame_walker){
        .codes = {&process->layout, realpath(directory, NULL)},
        .runtime_address =
            code_runtime_address - binary->code_elf_address + binary->runtime_elf_address,
        .marks_collector = binary->is_stripped,
    };
    return process;
}

static void close_process(struct interpreted_process *process)
{
    if (process)
        frame_walker_deinit(&process->walker);
    free(process);
}

static enum frames_outcome read_frames(struct interpreted_process *process,
                                       const struct stopped_thread *thread,
                                       struct interpreted_stack *stack)
{
    struct frame_walker *walker = &process->walker;
    heap_begin(&process->reader->heap, thread->tid);
    enum frames_outcome outcome = frame_walker_read(walker, &process->reader->heap, thread);
    *stack = (struct interpreted_stack){walker->frames.items, walker->frames.count};
    return outcome;
}

static void destroy(struct interpreter *interpreter)
{
    struct python_reader *reader = (struct python_reader *)interpreter;
    table_deinit(&reader->files);
    free(reader->problem);
    free(reader);
}

struct interpreter *python_reader_create(void)
{
    struct python_reader *reader = xcalloc(1, sizeof *reader);
    reader->base =
        (struct interpreter){"Python", open_process, close_process, read_frames, destroy};
    reader->heap.fetch = remote_memory_read;
    return &reader->base;
}
