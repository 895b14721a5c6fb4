/* What is already known of a process from those that it descends from. This is how the command line `git push` and the
 * exec of git that follows it come to be asked about, counted and recorded once. */
#ifndef SUPERVISOR_LINEAGE_H
#define SUPERVISOR_LINEAGE_H

#include "supervisor/request.h"

/* Holds only what concerns living processes. Starts zeroed. */
struct lineage {
    LIST(struct ancestor) known;
    LIST(struct ancestor) announced; /* commands that a hook has let through, and that have not started yet */
    struct arena arena;
};

void lineage_free(struct lineage *lineage);

/* Notes how a request ended. */
void lineage_remember(struct lineage *lineage, struct request *request, bool allowed);

/* Whether `pid` runs a command line that was judged, or descends from one that does. If so, gives its judgement's
 * stamp. The line that launched the agent is one only if `launch_counts`. */
bool lineage_has_line(struct lineage *lineage, pid_t pid, bool launch_counts, uint64_t *stamp);

/* Whether `pid` is, or descends from, the process whose request was allowed with this stamp. */
bool lineage_has_stamp(struct lineage *lineage, pid_t pid, uint64_t stamp);

struct announcement {
    uint64_t stamp;
    enum polrt_decision decision;
};

/* Whether this request starts a command that a hook has let through. If so the hook's call becomes its ancestor. Each
 * announced command serves one process and what that starts. */
bool lineage_follows_hook(struct lineage *lineage, struct request *request, struct announcement *out);

/* Whether all that would stop this request was already let through in one of its ancestors. */
bool lineage_covers(struct lineage *lineage, struct request *request);

/* Whether the process was refused these very arguments a moment ago, as happens when it goes on along PATH. */
bool lineage_just_refused(struct lineage *lineage, struct request *request);

#endif
