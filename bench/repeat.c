/* repeat COUNT PROGRAM [ARG...]: for each byte on stdin, runs the program COUNT times and then echoes the byte. So one
 * inside a wrap and one outside it can take turns. The program may be written as $SHELL. */
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv, char **environment)
{
    if (argc < 3)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    char *shell = getenv("SHELL");
    if (shell && strcmp(argv[2], "$SHELL") == 0)
        argv[2] = shell;

    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
        for (long i = 0; i < count; i++) {
            pid_t child;
            int status;
            if (posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environment) != 0 ||
                waitpid(child, &status, 0) != child || status != 0)
                return 1;
        }
        if (write(STDOUT_FILENO, &byte, 1) != 1)
            return 1;
    }
    return 0;
}
