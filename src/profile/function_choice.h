/* Which functions the operand of `flame list` or `flame peek` means. It is a pattern, or a name
 * with brackets just as a table printed it, such as "parse(int)" or "map<…>::find". */
#ifndef FLAME_PROFILE_FUNCTION_CHOICE_H
#define FLAME_PROFILE_FUNCTION_CHOICE_H

#include <stdint.h>

#include "base/array.h"

struct function_option {
    const char *shown, *plain; /* with and without `display_names` */
    uint32_t id;               /* the caller's */
};

/* Release it with `free(options.items)`. */
typedef ARRAY(struct function_option) function_options;

/* Keeps those that are meant, in their order. It is no error if there are none. */
struct error *function_options_choose(function_options *options, const char *text);

/* For when there were none. */
struct error *function_choice_failure(const char *text);

#endif
