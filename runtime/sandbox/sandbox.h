/* The walls: starts an agent inside the kernel sandbox that its policy describes.
 *
 *     sandbox_plan      asks the host, and changes nothing
 *     sandbox_render    puts the plan in the backend's own form, which a dry run prints
 *     sandbox_spawn     starts the backend, which is then busy for some milliseconds
 *     sandbox_raise     waits for it, and completes the walls
 *     sandbox_release   lets the agent start
 *     sandbox_finish    undoes it all
 *
 * The same calls serve a launch without walls, which still gets its environment filtered and the gate installed. */
#ifndef SANDBOX_SANDBOX_H
#define SANDBOX_SANDBOX_H

#include "base/arena.h"
#include "polrt.h"

#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

enum sandbox_backend {
    SANDBOX_AUTO, /* the strongest that works here; none only if the policy has no walls */
    SANDBOX_NONE,
    SANDBOX_BWRAP,
    SANDBOX_LANDLOCK,
    SANDBOX_SEATBELT,
};

/* As --backend spells it, or "none". */
const char *sandbox_backend_name(enum sandbox_backend backend);

/* Whether the policy has `bin`, `project`, `expose`, `network` or `keys`. */
bool sandbox_wanted(const polrt_policy *policy);

/* Whether a floor or an administrator's policy, which may be NULL, has anything that only walls can keep. */
bool floor_needs_walls(const polrt_policy *floor);

/* Whether any of them has `network`. Each may be NULL. */
bool sandbox_walls_network(const polrt_policy *policy, const polrt_policy *floor, const polrt_policy *admin);

/* Whether naming it in bin.allowed lets the agent make user namespaces. */
bool sandbox_is_nesting_program(const char *name);

/* The policy of a project that this one lies in. Its entries are relative to its own root. */
struct sandbox_enclosing {
    const polrt_policy *policy;
    const char *root;
};

/* A credential that is to stay outside. */
struct sandbox_key {
    const char *name;
    const char *value;       /* or NULL. It is taken out of every other variable too */
    const char *placeholder; /* NULL if the proxy will not hold it */
    bool is_variable;        /* else it is in the user's settings, and `name` is its host */
    bool may_pass;           /* if it is not held, `env` decides about its variable; otherwise that is withheld */
};

/* A login in a file of expose.settings, whose copy has the last three in its place. */
struct sandbox_swap {
    const char *file, *written;
    const char *before, *placeholder, *after;
};

/* What the proxy does for the agent beside keeping `network`. All is zero if nothing. */
struct sandbox_relay {
    bool wanted;       /* programs are to use the proxy even where the network is shared */
    bool to_localhost; /* for localhost too */
    const struct sandbox_key *keys;
    size_t key_count;
    const struct sandbox_swap *swaps;
    size_t swap_count;

    /* By which programs trust the proxy: NAME=VALUE, more of GIT_CONFIG_PARAMETERS, and a file. Each may be NULL. */
    const char *const *variables;
    const char *git_settings, *java_trust;
};

#define SANDBOX_NO_WALLS_FOR_KEYS "without a sandbox nothing can be kept from it"

/* Paths are absolute. Lists end in NULL; only `unchangeable` and `enclosing` may be NULL. All of it must outlast the
 * sandbox. */
struct sandbox_request {
    const polrt_policy *policy;
    const polrt_policy *floor;    /* or NULL. What it forbids stays forbidden, whatever `policy` says */
    const polrt_policy *admin;    /* or NULL. It is a floor for both of those */
    const polrt_policy *borrower; /* or NULL. It has no walls and runs in those of `policy`; its env.hidden holds too */

    /* What these hide in the project stays hidden too. The list ends in a NULL `policy`, and may repeat a root. */
    const struct sandbox_enclosing *enclosing;

    polrt_scratch *scratch; /* for looking up entries; nothing is kept in it between calls */
    enum sandbox_backend backend;
    bool dry_run;              /* nothing will start, so try the backend now and not at the start */
    bool gate_checks_programs; /* the caller promises to ask sandbox_refuses_program about every execve */

    const char *project_root, *cwd;
    const char *home;        /* or NULL */
    const char *const *argv; /* the agent as the user typed it; looked up on the PATH of `environment` */

    const char *const *environment; /* the user's own, before env.hidden */
    const char *const *variables;   /* NAME=VALUE, set on top of it and never hidden */
    const char *path_front;         /* a folder to lead PATH. It is visible inside, read-only */

    /* The guard's own files and folders. One that does not exist yet cannot be created from inside, either. */
    const char *const
        *unchangeable;           /* read-only wherever the policy shows them: a blob, a source outside the project */
    const char *audit_folder;    /* hidden whatever the policy exposes */
    const char *const *programs; /* always there, read-only, and allowed whatever bin.allowed says: the shim */

    struct sandbox_relay relay;

    /* With `network` or a relay: the proxy's port at 127.0.0.1, and its program, which must be among `programs`. */
    uint16_t proxy_port;
    const char *proxy_program;

    const char *ssh_socket; /* in `path_front`: where the filtered ssh agent would listen. May be NULL */
};

/* Whole sentences without a prefix or a final newline, safe to print. Each call below adds to it. */
struct sandbox_report {
    const char *error;           /* why the call failed, naming the path, program or kernel feature, and the fix */
    LIST(const char *) warnings; /* each promise that is weaker than the policy asks; the user must see these */
};

struct sandbox;
struct filter;

/* Chooses the backend and makes the plan, in `arena`. NULL, with the error, if the agent is missing or not allowed, or
 * if no backend works here. `report` must outlast the sandbox. The other steps return false with the error in it. */
struct sandbox *sandbox_plan(struct arena *arena, const struct sandbox_request *request, struct sandbox_report *report);

/* It fails if the backend cannot keep the plan. */
bool sandbox_render(struct sandbox *sandbox);

/* Never SANDBOX_AUTO. This and the warnings are final once sandbox_raise has succeeded. */
enum sandbox_backend sandbox_backend(const struct sandbox *sandbox);

/* For --dry-run: each entry with what it comes to on this machine, then the exact command or profile. */
void sandbox_print(const struct sandbox *sandbox, FILE *out);
json_t *sandbox_json(const struct sandbox *sandbox);

struct sandbox_launch {
    const struct filter *gate; /* or NULL. It is installed last, so the first execve that it sees is the agent's own */
    sigset_t signal_mask;      /* the agent's. It ignores just the signals that the caller ignores */

    /* Filled in by sandbox_raise. */
    int gate_error;        /* errno, if it failed because the gate was refused: EBUSY for a second listener */
    bool needs_proxy;      /* the proxy is the agent's way out, and must listen before sandbox_release */
    int network_namespace; /* the sandbox's, or -1 where it shares the caller's */

    /* Filled in by sandbox_release. */
    int gate_listener; /* close-on-exec and the caller's to close; -1 without a gate */
    pid_t agent;       /* the process that is about to exec the agent, as the caller numbers it */

    /* The caller's to wait for. It shares the caller's process group and terminal, and ends when the agent does, with
     * its status (a death by signal N may show as exit 128+N). */
    pid_t child;
};

/* After this, a forked copy of the caller can undo the launch with sandbox_finish. */
bool sandbox_spawn(struct sandbox *sandbox);
bool sandbox_raise(struct sandbox *sandbox, struct sandbox_launch *launch);

/* Undoes an attempt in which one of those two failed. Any forked copy must have ended, since it holds the attempt's
 * locks. True if there is now another plan, to be rendered and tried in turn. */
bool sandbox_fall_back(struct sandbox *sandbox);

/* The agent's execve then waits for the gate's answer. Behind walls it inherits no descriptor above 2. */
bool sandbox_release(struct sandbox *sandbox, struct sandbox_launch *launch);

/* Sends a signal to the agent itself. Async-signal-safe. */
void sandbox_signal(const struct sandbox *sandbox, int signal_number);

/* Why the agent cannot use the relay that was wanted, or NULL. */
const char *sandbox_why_no_relay(const struct sandbox *sandbox);

/* The root folder of every process inside, or -1 if one could have another. It stays the sandbox's to close. */
int sandbox_only_root(const struct sandbox *sandbox);

/* Whether the agent has a loopback of its own. */
bool sandbox_has_own_network(const struct sandbox *sandbox);

/* Whether there are walls, and the policy or the floor has `bin`. */
bool sandbox_checks_programs(const struct sandbox *sandbox);

/* For the gate: why bin.allowed keeps this program from starting, or NULL. Both paths are absolute, as the sandbox
 * sees them: the one given to execve, and the same without symbolic links. The text lasts until the next call. */
const char *sandbox_refuses_program(struct sandbox *sandbox, const char *path, const char *real_path,
                                    const char *const *argv);

/* Makes these files unchangeable again, after something outside has replaced them. True if none of them can now be
 * changed, or created, from inside. */
bool sandbox_guard(struct sandbox *sandbox, const char *const *unchangeable);

/* ---- The walls follow the project: the gate holds each exec and each write while they are updated ---- */

/* A program that is about to start. Paths are as the sandbox sees them. */
struct sandbox_exec {
    pid_t thread, process;
    const char *real_path, *cwd; /* `cwd` may be NULL */
    const char *const *argv;
};

/* Why it must not start, or NULL. The text lasts until the next call. */
const char *sandbox_refuses_exec(struct sandbox *sandbox, const struct sandbox_exec *exec);

/* Brings the walls up to date. Call it just before the program starts; with NULL if that is not known. Returns lines
 * for the program's stderr, which last until the next call, or NULL. */
const char *sandbox_before_exec(struct sandbox *sandbox, const struct sandbox_exec *exec);

/* For the checkpoints, until sandbox_finish or sandbox_fall_back: the watcher that is on the project, or NULL; and
 * whether changes to a real path are held back. */
struct watcher *sandbox_watcher(const struct sandbox *sandbox);
bool sandbox_holds(const struct sandbox *sandbox, const char *path);

/* A system call that is about to change a file. A thread can alter its paths after they were read, so they may only
 * ever decide in the agent's favour what is the agent's to decide. */
struct sandbox_write {
    enum write_kind { WRITE_OPEN, WRITE_MAKE, WRITE_CHANGE, WRITE_REMOVE, WRITE_RENAME } kind;
    pid_t thread;
    int number;                /* of the system call */
    const char *path, *source; /* absolute and clean, or NULL if unknown; `source` is for WRITE_RENAME */
    bool creates, exclusive;   /* it makes the file if there is none; it fails if there is one */
    bool swaps;                /* WRITE_RENAME exchanges the two */
    mode_t mode;               /* for WRITE_OPEN */
};

struct sandbox_answer {
    enum { ANSWER_PROCEED, ANSWER_DONE, ANSWER_ERROR, ANSWER_FILE } kind;
    int value;        /* the errno, or a descriptor to be the call's result, which is the caller's to close */
    const char *text; /* lines for the process's stderr, which last until the next call; or NULL */
};

struct sandbox_answer sandbox_before_write(struct sandbox *sandbox, const struct sandbox_write *write);

/* The walls change between those calls too. Call sandbox_update when the time comes, or when
 * one of the descriptors has its events; any call above may change them. It returns a warning to show at once, or NULL.
 */
struct sandbox_wait {
    int mounts_fd, news_fd; /* POLLPRI and POLLIN; -1 for none */
    int64_t deadline;       /* by clock_steady_ms */
};

struct sandbox_wait sandbox_waits_for(const struct sandbox *sandbox);
const char *sandbox_update(struct sandbox *sandbox, bool mounts_changed);

/* Once nothing of the agent's runs, this lets the kernel take the walls down before sandbox_finish. It closes
 * `mounts_fd`, and the walls are no longer updated. */
void sandbox_close_handles(struct sandbox *sandbox);

/* Call on every path, once the child has been reaped and whatever else the agent started has ended. Writes back what
 * the agent replaced and removes what the launch made. It may add warnings, and the error if the stage's last steps
 * failed. A forked copy may do this in the caller's place. It may be called twice. */
void sandbox_finish(struct sandbox *sandbox);

/* Removes a temporary folder that a killed run has left. */
void sandbox_remove_left_over(const char *folder);

#endif
