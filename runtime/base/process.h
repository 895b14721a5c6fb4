/* What the system knows about processes. Linux and macOS each have a file that implements this. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_facts {
    pid_t parent, group, session;
    uint64_t started;  /* tells a process from a later one with the same number */
    uint64_t terminal; /* the device that controls it, or 0 */
    bool ended;        /* it only waits to be reaped */
    bool stopped;      /* by a signal, as after Ctrl-Z */
    char name[16];     /* the start of its program's name */
};

/* False if there is no such process. */
bool process_facts(pid_t pid, struct process_facts *out);

/* False only if the thread is known not to be in the system call of that number. Always false on macOS. */
bool process_may_be_in_call(pid_t thread, int number);

struct process_list {
    pid_t *items;
    size_t count, capacity;
};

/* Every process that can be seen. */
struct process_list process_list_all(struct arena *arena);

/* The process that connected the other end of a Unix socket, or -1 if it cannot be seen from here. */
pid_t process_of_peer(int socket_fd);

/* Opens for writing the terminal that is this standard stream of another process. -1 if it is something else, and on
 * macOS. */
int process_open_terminal(pid_t pid, int stream);

/* Its arguments up to a NULL. NULL if they cannot be read, and on macOS. */
const char *const *process_arguments(struct arena *arena, pid_t pid);

/* Whether something listens on this TCP port, in the process's own network. Always false on macOS. */
bool process_sees_listener(pid_t pid, unsigned port);

/* Keeps descendants under this process when their parents end. False where the system cannot. */
bool process_adopt_orphans(void);

/* Stops the user's other processes from tracing this one, or reading its memory and descriptors. */
void process_refuse_tracers(void);

/* From Linux 6.12 a process that asks for short turns gets them sooner, though no more time in all. It then waits less
 * behind a compiler, and a process that it wakes does not push it aside. Children inherit this. */
void process_ask_for_short_turns(void);

/* The real path of the running program. NULL, with errno, on failure. */
const char *process_own_path(struct arena *arena);

char *const *process_environment(void);

/* Closes every descriptor from `first` on. */
void process_close_from(int first);

/* A pipe whose ends close on exec. False, with errno, on failure. */
bool process_pipe(int ends[2]);

#endif
