/* Divides a profile by its threads' `command`: one part for each test of a suite, or for each input
 * file. A thread without a command goes by its program's name. */
#ifndef FLAME_PROFILE_SPLIT_H
#define FLAME_PROFILE_SPLIT_H

#include "profile/call_tree.h"

/* A part's FACT_NAME is its command. It keeps the facts about the machine and the recorder, and
 * none that measure the whole run. */
typedef ARRAY(struct profile) profile_parts;

#define AUTO_PROFILE_PARTS AUTO(profile_parts_deinit) profile_parts

/* The view's `split_limit` heaviest parts by what it shows, heaviest first. If there are more, one
 * last part named MARKER_OTHER holds them all. A limit of 0 stands for the default. Times and notes
 * stay those of the whole, so whoever shows them needs files/own_parts.h. */
profile_parts profile_split(const struct profile *profile, const struct view_options *view);
void profile_parts_deinit(profile_parts *parts);

/* The name of the part that a thread belongs to; never empty. */
const char *split_part_name(const struct profile *profile, thread_id id);

/* Gives every sample this command, so that the profile stays one part after a merge. */
void profile_set_command(struct profile *profile, const char *command);

#endif
