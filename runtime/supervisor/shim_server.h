/* The channel through which the shim asks, where there is no gate to judge its exec. */
#ifndef SUPERVISOR_SHIM_SERVER_H
#define SUPERVISOR_SHIM_SERVER_H

#include "supervisor/server.h"
#include "supervisor/supervisor.h"

/* NULL, with errno, on failure. Close it only when none of its requests is waiting. */
struct server *shim_server_open(struct supervisor *supervisor, const char *socket_path);

#endif
