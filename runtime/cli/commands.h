/* The subcommands of polrt. Each is declared here and has a row in main.c. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int wrap_main(int argc, char **argv);
int setup_main(int argc, char **argv);
int hook_main(int argc, char **argv);
int eval_main(int argc, char **argv);
int pending_main(int argc, char **argv);
int approve_main(int argc, char **argv);
int deny_main(int argc, char **argv);
int accept_main(int argc, char **argv);
int audit_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

#endif
