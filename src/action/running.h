/* What the ways of running the command in the stage `record` have in common. */
#ifndef FLAME_ACTION_RUNNING_H
#define FLAME_ACTION_RUNNING_H

#include "action/action.h"

/* For a recording of `command`, with no environment or path yet. An error names the inputs. */
struct error *running_options(const struct action *action, const word_list *command,
                              struct record_options *options);

/* Makes the result the step's, and the row's. */
void running_note_result(struct action *action, const struct record_result *result);
/* The same for a job that was cancelled while something other than head's command ran. */
void running_note_cancellation(struct action *action, int signal);

#endif
