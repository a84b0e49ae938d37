/* The descriptors that we inherited belong to the command. While we hold a copy, closing one does
 * not end a pipe or release a lock. */
#ifndef FLAME_RECORD_DESCRIPTORS_H
#define FLAME_RECORD_DESCRIPTORS_H

#include "record/record.h"

/* Opens /dev/null as each standard stream that is closed. Otherwise the profile could be opened as
 * descriptor 2, and get our messages. The command still finds them closed. */
void descriptors_occupy_standard(void);

/* Closes this process's copies, once a child has them. Standard error stays, for our messages, and
 * so does a descriptor that an output names, as through a link to /dev/stdout. */
void descriptors_release(const struct record_options *options);

#endif
