/* Environments of equal size for the two sides. The environment lies on top of a program's stack,
 * so its size decides how the stack is aligned, and with that a little of the program's speed. */
#ifndef FLAME_PAIRING_ENVIRONMENT_H
#define FLAME_PAIRING_ENVIRONMENT_H

#include "pairing/pairing.h"

/* Ends with a null pointer, and owns its settings. */
typedef ARRAY(char *) environment_list;

/* Copies each side's, with PWD set to its directory. Where they differ in size, both get a variable
 * FLAME_PADDING that makes up for it. */
void environments_equalise(const struct paired_command sides[SIDES], environment_list equal[SIDES]);
void environment_list_deinit(environment_list *environment);

#endif
