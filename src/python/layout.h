/* Where CPython keeps what a profiler reads: offsets into its structures, named as its headers name
 * them. They are the same on x86-64 and AArch64. tests/python/layout_check.c holds them to the
 * headers of each version that is installed. */
#ifndef FLAME_PYTHON_LAYOUT_H
#define FLAME_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OLDEST_PYTHON = 10, NEWEST_PYTHON = 14 }; /* minor versions of Python 3 */

/* These are the same in all of them. */
enum {
    OBJECT_TYPE = 8,
    TYPE_NAME = 24,
    BYTES_SIZE = 16,
    BYTES_DATA = 32,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    GIL_LAST_HOLDER = 8,
    FIRST_ENTRY_OWNER = 3, /* from 3.12, a frame with this owner or a later one is on the C stack */
    LARGEST_CODE_HEADER = 256,
};

struct python_layout {
    uint32_t minor_version;
    struct {
        uint32_t interpreters_head;
        uint32_t gil; /* up to 3.11 */
    } runtime;
    struct {
        uint32_t next, threads_head, gc_collecting;
        uint32_t gil; /* a pointer, from 3.12 */
    } interpreter;
    struct {
        uint32_t next, interpreter, thread_id;
        uint32_t cframe;        /* up to 3.12 */
        uint32_t current_frame; /* 3.10, and from 3.13 */
    } thread;
    struct {
        uint32_t previous;
        uint32_t current_frame; /* from 3.11 */
    } cframe;
    struct {
        uint32_t previous, code, instruction;
        uint32_t owner; /* from 3.12 */
    } frame;
    struct {
        uint32_t file, name, line_table, first_line;
        uint32_t header_size; /* from 3.11, the instructions follow */
    } code;
    struct {
        uint32_t ascii_data, other_data;
    } string;
};

/* `runtime` holds the first bytes of _PyRuntime, where versions from 3.13 on publish their offsets.
 * False for a version or a kind of build that we do not know. */
bool python_layout_find(unsigned minor_version, const void *runtime, size_t size,
                        struct python_layout *layout);

#endif
