/* The other commands that a command's data comes from or goes to. */
#ifndef DECIDE_RELATIONS_H
#define DECIDE_RELATIONS_H

#include "engine/decide/judge.h"

typedef VECTOR(struct command *) command_list;

/* The simple commands that stand in this relation to it. */
command_list related_commands(struct judge *judge, struct command *command, enum blob_relation relation);

#endif
