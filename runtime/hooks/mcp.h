/* What an MCP tool counts as, going by its name. */
#ifndef HOOKS_MCP_H
#define HOOKS_MCP_H

#include "hooks/agent.h"

/* `name` is the tool's own, or ends in that after the server's and an underscore. */
const struct hook_tool *hook_mcp_tool(struct arena *arena, const char *name);

#endif
