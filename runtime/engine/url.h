#ifndef ENGINE_URL_H
#define ENGINE_URL_H

#include "engine/scratch.h"

/* The host as a browser would read it: in lower case, with no user, port, brackets, escapes, blanks or final dot. */
struct text url_host(polrt_scratch *scratch, struct text url);

#endif
