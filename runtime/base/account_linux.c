/* polrt is a static program, which cannot load the system's name services as getpwuid would. So for an account that is
 * kept elsewhere, such as in LDAP, getent asks them. */
#include "base/account.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/process.h"
#include "base/spawning.h"
#include "base/words.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/wait.h>

#define GETENT "/usr/bin/getent"

enum { NO_SUCH_KEY = 2 /* getent's exit status */, LARGEST_LIST = 64 << 20 };

/* fgetpwent must be able to seek, which a pipe cannot. */
static struct account find_in(struct arena *arena, int fd)
{
    AUTO_ARENA struct arena work = {0};
    const uid_t own = getuid();
    size_t size;
    char *text = fd < 0 ? NULL : file_read_fd(&work, fd, LARGEST_LIST, &size);
    AUTO_FILE FILE *accounts = text ? fmemopen(text, size + 1, "r") : NULL;

    for (const struct passwd *user; accounts && (user = fgetpwent(accounts));)
        if (user->pw_uid == own && user->pw_dir)
            return (struct account){arena_strdup(arena, user->pw_name), arena_strdup(arena, user->pw_dir), false};
    return (struct account){.is_unknown = !accounts || !feof(accounts)};
}

struct account account_of_user(struct arena *arena)
{
    AUTO_FD int local = open("/etc/passwd", O_RDONLY | O_CLOEXEC);
    struct account account = find_in(arena, local);
    int ends[2], status = 0;
    pid_t child;

    if (account.name || (access(GETENT, F_OK) != 0 && errno == ENOENT))
        return account;
    if (!process_pipe(ends))
        return (struct account){.is_unknown = true};
    const struct spawn getent = {WORDS(GETENT, "passwd", arena_printf(arena, "%u", getuid())), WORDS(NULL),
                                 .files = {{STDOUT_FILENO, .from = ends[1]}}};
    bool started = spawn_start(&getent, &child) == 0;
    close(ends[1]);
    AUTO_FD int answer = ends[0];
    account = find_in(arena, answer);
    bool has_none = started && spawn_wait(child, &status) && WIFEXITED(status) && WEXITSTATUS(status) == NO_SUCH_KEY;
    account.is_unknown = !account.name && !has_none;
    return account;
}
