/* Taking tokens and passwords out of a command, a URL or a message. */
#ifndef AUDIT_REDACT_H
#define AUDIT_REDACT_H

#include "base/arena.h"

#define AUDIT_REDACTED "[REDACTED]"

/* `text` with each secret replaced by AUDIT_REDACTED; `text` itself if it has none. Linear in its length. */
const char *audit_redact(struct arena *arena, const char *text);

#endif
