/* A status line while the pairs run. It shows only on a terminal, and not with --quiet. */
#ifndef FLAME_PAIRING_PROGRESS_H
#define FLAME_PAIRING_PROGRESS_H

#include "compare/plan.h"

bool progress_is_wanted(void);
/* `estimate` is of the time so far, or null before there is one. */
void progress_show(const struct step *step, size_t number, const struct estimate *estimate);
/* Call it before anything else is logged. */
void progress_clear(void);

#endif
