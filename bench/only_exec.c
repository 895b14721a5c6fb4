/* The least that a shim can do. With no arguments, the least that a program can do. */
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 1)
        return 0;
    execv("/bin/bash", argv);
    return 127;
}
