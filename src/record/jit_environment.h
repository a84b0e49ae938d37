/* `--jit`: asks Node.js, the JVM and Python to list the code that they generate. */
#ifndef FLAME_RECORD_JIT_ENVIRONMENT_H
#define FLAME_RECORD_JIT_ENVIRONMENT_H

/* A copy of `environment` with NODE_OPTIONS, JAVA_TOOL_OPTIONS and PYTHONPERFSUPPORT extended. What
 * they held still has the last word. One free() releases the copy, which borrows the other
 * variables. */
char **jit_environment(char *const *environment);

#endif
