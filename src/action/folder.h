/* The temporary folder in which the stages of one use of the action keep their files. */
#ifndef FLAME_ACTION_FOLDER_H
#define FLAME_ACTION_FOLDER_H

#include "action/action.h"

const char *folder_parent(void);

/* Sets action->folder. A second use of one name in a job gets a longer name, and a warning. */
struct error *folder_create(struct action *action);

/* A container job runs as root, and the runner, which does not, has to delete what the job leaves.
 * This gives `path` and the folders in it to the owner of RUNNER_TEMP. Accepts null. */
void folder_give_to_runner(const char *path);

/* Marks this process as the one that records, until it ends. */
void folder_lock_for_recording(struct action *action);

/* Cancelling a container job signals only the `docker exec` client, so the recording goes on. This
 * stops it, and waits until it has saved its profile and its state. */
void folder_stop_recording(const char *folder);

#endif
