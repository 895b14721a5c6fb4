/* The part of libc that the shim and the stage use, for Linux on x86-64. glibc's start-up asks the processor about
 * itself many times, and in a virtual machine each question traps: that took longer than all that either does. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names for them are reserved */

int main(int argc, char **argv);
_Noreturn void bare_start(long *stack);

static char **environment;
static int error_number;

/* The kernel leaves on the stack: argc, the arguments, NULL, the environment, NULL, and the auxiliary vector. */
__asm__(".text\n"
        ".globl _start\n"
        "_start: mov %rsp, %rdi\n"
        "        call bare_start\n");

__attribute__((used)) void bare_start(long *stack)
{
    char **argv = (char **)(stack + 1);
    environment = argv + stack[0] + 1;
    _exit(main((int)stack[0], argv));
}

int *__errno_location(void) /* NOLINT(bugprone-reserved-identifier): this is how errno is spelt */
{
    return &error_number;
}

static long call_with_six(long number, long first, long second, long third, long fourth, long fifth, long sixth)
{
    register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = fifth, r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    if (number >= 0)
        return number;
    errno = (int)-number;
    return -1;
}

static long call(long number, long first, long second, long third, long fourth)
{
    return call_with_six(number, first, second, third, fourth, 0, 0);
}

/* It passes three arguments. */
long syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    long first = va_arg(arguments, long), second = va_arg(arguments, long), third = va_arg(arguments, long);
    va_end(arguments);
    return call(number, first, second, third, 0);
}

void _exit(int status)
{
    for (;;)
        call(SYS_exit_group, status, 0, 0, 0);
}

/* It passes one argument. */
int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    int first = va_arg(arguments, int);
    va_end(arguments);
    return (int)call(SYS_fcntl, fd, command, first, 0);
}

/* It cannot create a file. */
int open(const char *path, int flags, ...)
{
    return (int)call(SYS_openat, AT_FDCWD, (long)path, flags, 0);
}

int close(int fd)
{
    return (int)call(SYS_close, fd, 0, 0, 0);
}

int dup(int fd)
{
    return (int)call(SYS_dup, fd, 0, 0, 0);
}

int dup2(int fd, int copy)
{
    return (int)call(SYS_dup2, fd, copy, 0, 0);
}

int getdtablesize(void)
{
    struct rlimit limit = {0};
    call(SYS_getrlimit, RLIMIT_NOFILE, (long)&limit, 0, 0);
    return (int)limit.rlim_cur;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel returns it */
    return (void *)call_with_six(SYS_mmap, (long)address, (long)size, protection, flags, fd, offset);
}

ssize_t read(int fd, void *bytes, size_t size)
{
    return call(SYS_read, fd, (long)bytes, (long)size, 0);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    return call(SYS_write, fd, (long)bytes, (long)size, 0);
}

int fstat(int fd, struct stat *status)
{
    return (int)call(SYS_fstat, fd, (long)status, 0, 0);
}

int isatty(int fd)
{
    struct termios settings; /* larger than the kernel's */
    return call(SYS_ioctl, fd, TCGETS, (long)&settings, 0) == 0;
}

int socket(int domain, int type, int protocol)
{
    return (int)call(SYS_socket, domain, type, protocol, 0);
}

int connect(int fd, const struct sockaddr *address, socklen_t size)
{
    return (int)call(SYS_connect, fd, (long)address, size, 0);
}

ssize_t send(int fd, const void *bytes, size_t size, int flags)
{
    return call(SYS_sendto, fd, (long)bytes, (long)size, flags);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    return call(SYS_sendmsg, fd, (long)message, flags, 0);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return call(SYS_recvmsg, fd, (long)message, flags, 0);
}

ssize_t readlink(const char *restrict path, char *restrict target, size_t size)
{
    return call(SYS_readlink, (long)path, (long)target, (long)size, 0);
}

int chdir(const char *path)
{
    return (int)call(SYS_chdir, (long)path, 0, 0, 0);
}

char *getcwd(char *path, size_t size)
{
    return call(SYS_getcwd, (long)path, (long)size, 0, 0) < 0 ? NULL : path;
}

int nanosleep(const struct timespec *duration, struct timespec *left)
{
    return (int)call(SYS_nanosleep, (long)duration, (long)left, 0, 0);
}

/* It passes one argument. */
int prctl(int option, ...)
{
    va_list arguments;
    va_start(arguments, option);
    long first = va_arg(arguments, long);
    va_end(arguments);
    return (int)call(SYS_prctl, option, first, 0, 0);
}

/* The kernel's own set is the first word of libc's. */
int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict before)
{
    return (int)call(SYS_rt_sigprocmask, how, (long)set, (long)before, sizeof(long));
}

/* It cannot install a handler, only SIG_DFL and SIG_IGN. */
sig_t signal(int number, sig_t disposition)
{
    struct {
        sig_t disposition;
        long flags, restorer, mask;
    } action = {.disposition = disposition}, before = {0};
    return call(SYS_rt_sigaction, number, (long)&action, (long)&before, sizeof(long)) ? SIG_ERR : before.disposition;
}

pid_t fork(void)
{
    return (pid_t)call(SYS_fork, 0, 0, 0, 0);
}

pid_t wait(int *status)
{
    return (pid_t)call(SYS_wait4, -1, (long)status, 0, 0);
}

int execve(const char *path, char *const *argv, char *const *variables)
{
    return (int)call(SYS_execve, (long)path, (long)argv, (long)variables, 0);
}

int execv(const char *path, char *const *argv)
{
    return execve(path, argv, environment);
}

unsigned long getauxval(unsigned long type)
{
    char **end = environment;
    while (*end)
        end++;
    for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(end + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

char *getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **variable = environment; *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    return NULL;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const char *a, const char *b, size_t limit)
{
    for (size_t i = 0; i < limit && (a[i] || b[i]); i++)
        if (a[i] != b[i])
            return (unsigned char)a[i] - (unsigned char)b[i];
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strrchr(const char *text, int wanted)
{
    for (size_t i = strlen(text) + 1; i-- > 0;)
        if (text[i] == (char)wanted)
            return (char *)text + i;
    return NULL;
}

/* The compiler may also call these two by itself. */
void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
