/* A code object's table from instructions to source lines. */
#ifndef FLAME_PYTHON_LINE_TABLE_H
#define FLAME_PYTHON_LINE_TABLE_H

#include "base/cursor.h"

/* `instruction` counts units of two bytes, and is -1 before the first has begun. Gives 0 for an
 * instruction that has no line, and false for one that is not in the code. */
bool line_table_find(unsigned minor_version, struct cursor table, uint32_t first_line,
                     int64_t instruction, uint32_t *line);

#endif
