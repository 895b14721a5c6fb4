/* A first policy for a project, from what is in it. */
#ifndef CLI_PROPOSAL_H
#define CLI_PROPOSAL_H

#include "base/arena.h"

/* Commented YAML. `agent` is a program's name or absolute path; with NULL the agents are guessed from the project. */
const char *proposal_for_project(struct arena *arena, const char *root, const char *agent);

#endif
