/* polrt-stage is the first program inside bubblewrap. Started through a link on the sandbox's PATH, it is instead a
 * relay to a program that must be started by its own path. */
#include "sandbox/linux/stage.h"

#include "sandbox/render/render.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool say(int fd, const char *text)
{
    return write(fd, text, strlen(text)) >= 0;
}

static const char *why_not_started(int error)
{
    return error == ENOENT   ? ": No such file or directory\n"
           : error == EACCES ? ": Permission denied\n"
           : error == EPERM  ? ": Operation not permitted\n"
           : error == E2BIG  ? ": Argument list too long\n"
                             : ": cannot be started\n";
}

static bool read_target(const char *link, char target[PATH_MAX])
{
    static const char targets[] = "../" SUPPLY_TARGETS "/";
    char path[PATH_MAX];
    const char *name = path_name(link);
    size_t folder_length = (size_t)(name - link);
    if (strlen(link) + sizeof targets > sizeof path)
        return false;

    memcpy(path, link, folder_length);
    memcpy(path + folder_length, targets, sizeof targets);
    memcpy(path + folder_length + strlen(targets), name, strlen(name) + 1);
    return readlink(path, target, PATH_MAX - 1) > 0;
}

static int relay(const char *link, char **argv)
{
    char target[PATH_MAX] = {0};
    if (!read_target(link, target)) {
        say(STDERR_FILENO, STAGE_NAME " is a part of `polrt wrap`, and does nothing by itself\n");
        return STAGE_FAILURE;
    }
    argv[0] = target;
    execv(target, argv);
    const char *cause = why_not_started(errno);
    say(STDERR_FILENO, path_name(link));
    say(STDERR_FILENO, cause);
    return STAGE_BLOCKED;
}

int main(int argc, char **argv)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
    const char *path = (const char *)getauxval(AT_EXECFN);
    bool by_own_name = strcmp(path_name(path), STAGE_NAME) == 0;
    if (by_own_name && argc == 2 && strcmp(argv[1], "--version") == 0)
        return !say(STDOUT_FILENO, STAGE_NAME " " POLC_VERSION "\n");
    if (!by_own_name || argc != 2 || strcmp(argv[1], STAGE_OPTION) != 0)
        return relay(path, argv);

    /* Until here stderr was a pipe, on which polrt hears bubblewrap's complaints. */
    if (dup2(STAGE_STDERR_FD, STDERR_FILENO) < 0)
        return STAGE_FAILURE;
    close_from(STAGE_STDERR_FD);
    stage_run((struct stage){.channel = STAGE_CHANNEL_FD, .mounted = true, .walls = true});
}
