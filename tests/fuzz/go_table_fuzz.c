#include "symbol/go_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input serves as both the table and the functions' data. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct go_table table = {0};
    if (!go_table_init(&table, cursor_over(data, size), cursor_over(data, size), 0))
        return 0;
    AUTO_FREE struct source_frames frames = {0};
    for (uint64_t address = 0; address < 0x40; address += 4)
        go_table_find(&table, address, &frames);
    array_for_each (frame, &frames)
        if (!strlen(frame->name) || (frame->file && !strlen(frame->file)))
            abort();
    return 0;
}
