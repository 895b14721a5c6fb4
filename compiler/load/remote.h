/* Remote includes, as an ordinary compilation gets them. */
#ifndef COMPILER_LOAD_REMOTE_H
#define COMPILER_LOAD_REMOTE_H

#include "load/load.h"

enum { REMOTE_MAX_BYTES = 1024 * 1024 };

/* Only ever the content that the lock pins: from the cache, or else from the server. */
remote_getter remote_get_pinned;

/* What the server has now. Reports a failure, and returns nothing. */
struct bytes remote_download(const struct loader *loader, struct item url);

/* The command that reviews the loader's remote includes, as a user would type it. */
const char *remote_review_command(const struct loader *loader);

#endif
