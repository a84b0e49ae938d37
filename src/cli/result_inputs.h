/* A harness's results among the inputs of `flame diff`. */
#ifndef FLAME_CLI_RESULT_INPUTS_H
#define FLAME_CLI_RESULT_INPUTS_H

#include "profile/split.h"

/* Moves the paths that hold results from `paths` to `results`. */
void result_inputs_separate(string_list *paths, string_list *results);

/* Gives each of a side's profiles the results of the same place in the list. Where there are no
 * profiles, it adds ones without samples. */
struct error *result_inputs_load(const string_list *results, profile_parts *profiles);

#endif
