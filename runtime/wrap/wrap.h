/* polrt wrap: starts an agent inside its policy's walls, and supervises it to the end. */
#ifndef WRAP_WRAP_H
#define WRAP_WRAP_H

#include "sandbox/sandbox.h"

/* The exit status when polrt itself fails. */
enum { WRAP_FAILURE = 125 };

struct wrap_options {
    const char *policy, *audit_folder, *session; /* or NULL */
    const char *const *agent_argv;
    enum sandbox_backend backend;
    unsigned approval_timeout; /* seconds */
    bool monitor, syslog, dry_run, json, no_sandbox, no_gate, yes, plain, verbose;
};

/* Returns the exit status. */
int wrap_run(const struct wrap_options *options);

#endif
