/* The HTML page of a use, which is uploaded by itself so that a link opens it. */
#ifndef FLAME_ACTION_PAGE_H
#define FLAME_ACTION_PAGE_H

#include "action/action.h"

/* Writes and offers the page, and puts a copy into the bundle if `formats` asks for one. With the
 * input `source` it holds files of the checkout that are as its commit has them, and no others. */
struct error *action_offer_page(struct action *action, const struct profile *profile);

#endif
