/* The subcommands of polrt. Each is declared here and has a row in main.c. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int audit_main(int argc, char **argv);

#endif
