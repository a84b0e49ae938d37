/* `--jit`: asks Node.js, the JVM, .NET and Python to list the code that they generate. */
#ifndef FLAME_RECORD_JIT_ENVIRONMENT_H
#define FLAME_RECORD_JIT_ENVIRONMENT_H

#include <stdbool.h>

/* A copy of `environment` with the runtimes' variables extended. What they held still has the last
 * word. One free() releases the copy, which borrows the other variables. */
char **jit_environment(char *const *environment, bool spares_python);

#endif
