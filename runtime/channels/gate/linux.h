/* The parts of the gate. The thread that waits there is the target, as in seccomp_unotify(2). */
#ifndef CHANNELS_GATE_LINUX_H
#define CHANNELS_GATE_LINUX_H

#include "supervisor/judge.h"

#include <linux/seccomp.h>
#include <seccomp.h>

/* ---- arguments.c: copying a call's arguments out of the target ---- */

struct exec_arguments {
    int folder; /* the thread's descriptor that `path` starts from, or AT_FDCWD */
    const char *path;
    const char *const *argv; /* at least one */
};

/* False, with errno: EFAULT, E2BIG or ENAMETOOLONG where the call itself would fail so; else why it cannot be read. */
bool arguments_read(struct arena *arena, pid_t thread, const struct seccomp_data *call, struct exec_arguments *out);

/* One argument that is a path. NULL if it cannot be read. */
const char *arguments_read_path(struct arena *arena, pid_t thread, uint64_t address);

/* Whether it is an execve or an execveat. */
bool arguments_are_of_exec(const struct seccomp_data *call);

/* Whether the call uses the same ABI as this program. */
bool arguments_are_native(const struct seccomp_data *call);

/* ---- target.c: reaching into the target, so that a refusal looks the same as the shim's ---- */

/* The process that the thread belongs to. */
pid_t target_process(pid_t thread);

/* A descriptor for the process's stderr, with no more rights than its own. -1 if there is none to be had. */
int target_stderr(pid_t process);

/* Copy between the thread's memory and ours. */
bool target_read(pid_t thread, uint64_t address, void *bytes, size_t size);
bool target_poke(pid_t thread, uint64_t address, const void *bytes, size_t size);

/* Lets the call go on, or with an error makes it fail. */
void target_resume(int listener, const struct seccomp_notif *notice, int error);

/* Gives up after a moment if nobody reads. */
void target_write(int fd, const char *text);

/* Makes the thread's process exit as a blocked shell does, in place of returning from its execve. Hold the thread,
 * answer its call with EPERM, then end it. Holding needs ptrace; where that fails, the thread just gets the error. */
bool target_hold(pid_t thread);
void target_end(pid_t thread, const char *shim);

/* ---- program.c: finding the file that an execve will run. Paths are as the target sees them ---- */

struct program {
    const char *path;      /* absolute, but otherwise as it was given */
    const char *real_path; /* without symbolic links */
    dev_t device;
    ino_t inode;
    const char *interpreter, *interpreter_option; /* from a #! line, or NULL */
};

/* Compiled programs that were seen before, which saves reading them again. It never grows. */
struct program_cache {
    int root; /* of every process, or -1 */
    struct known_program {
        dev_t device;
        ino_t inode;
        time_t changed;
        char path[128], real_path[128];
    } known[128];
};

/* The path of the thread's descriptor, or of its current folder for AT_FDCWD; and of the program that it runs. NULL if
 * that cannot be read. */
const char *program_folder(struct arena *arena, pid_t thread, int fd);
const char *program_running(struct arena *arena, pid_t thread);

/* `path` starts from the thread's descriptor `folder`, or from `cwd` if that is AT_FDCWD. If no such program can be
 * seen it returns false, with the errno that the execve should get, and fills in only the paths. */
bool program_locate(struct arena *arena, struct program_cache *cache, pid_t thread, const char *cwd, int folder,
                    const char *path, struct program *out);

/* Adds to `execution`, whose own file is `program`, what runs in its place with no further exec: a script's
 * interpreter, which may be a script itself, and the program that the ELF loader is given. */
void program_find_successors(struct arena *arena, struct program_cache *cache, pid_t thread, struct program program,
                             struct execution *execution);

/* ---- special_cases.c ---- */

/* Whether `thread` runs git, and its exec of `executable` is a step that git takes by itself. */
bool is_internal_git_step(struct arena *arena, pid_t thread, const char *executable, const char *const *argv);

/* The command line that follows a shell's name among the arguments, or NULL. Takes NULL too. */
const char *launcher_line(const char *const *argv);

/* The arguments to judge the program at `executable` by. A known launcher's lack the line, which is judged when its
 * shell starts: as an operand of the launcher it would be mere text, and a path that it only mentions would count. */
const char *const *launcher_own_arguments(struct arena *arena, const char *executable, const char *const *argv);

/* For an rt_sigaction that sets the action for SIGCHLD. */
void restart_calls_of_dash(const struct seccomp_notif *notice);

/* ---- explain.c: telling the agent which wall a command has run into ---- */

struct obstacle;

struct explainer *explainer_new(struct supervisor *supervisor, struct sandbox *sandbox);
void explainer_free(struct explainer *explainer); /* takes NULL too */

/* Returns 0 or a negated errno, as libseccomp does. */
int explain_add_rules(scmp_filter_ctx filter, bool has_own_network);

/* A shell is about to be judged. The line before it may have ended without the loop having seen that yet. */
void explain_before_line(struct explainer *explainer);

/* A command line is about to start. */
void explain_line(struct explainer *explainer, const struct request *request);

/* The hidden files that were read before the walls were last brought up to date. */
void explain_reads(struct explainer *explainer);

void explain_exec(struct explainer *explainer, const struct sandbox_exec *exec);
void explain_missing_program(struct explainer *explainer, pid_t process, const char *name);
void explain_write(struct explainer *explainer, const struct sandbox_write *write, bool refused);
void explain_obstacle(struct explainer *explainer, pid_t process, const struct obstacle *obstacle);
void explain_connect(struct explainer *explainer, const struct seccomp_notif *notice);
void explain_exit(struct explainer *explainer, const struct seccomp_notif *notice);

/* ---- writes.c ---- */

/* Returns 0 or a negated errno, as libseccomp does. */
int writes_add_rules(scmp_filter_ctx filter);

void writes_answer(int listener, const struct seccomp_notif *notice, struct sandbox *sandbox,
                   struct explainer *explainer);

#endif
