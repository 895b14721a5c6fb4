/* To preload on glibc. In the program that FAIL_IN names, allocation number FAIL_AT fails, and FAIL_MARK is created. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names for its own allocator
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static long countdown;
static const char *mark;

__attribute__((constructor)) static void arm(void)
{
    const char *program = getenv("FAIL_IN"), *at = getenv("FAIL_AT");

    mark = getenv("FAIL_MARK");
    if (program && at && mark && strcmp(program, program_invocation_short_name) == 0) {
        countdown = strtol(at, NULL, 10);
        unsetenv("LD_PRELOAD");
    }
}

/* Some libraries allocate tens of thousands of times. After the first of those, only a sample is counted. */
static bool is_counted(const void *caller)
{
    static unsigned long of_libraries;
    Dl_info from;

    return !dladdr(caller, &from) || !strstr(from.dli_fname, ".so") || strstr(from.dli_fname, "/libc.so") ||
           ++of_libraries < 200 || of_libraries % 401 == 0;
}

static bool fails(const void *caller)
{
    if (countdown == 0 || !is_counted(caller) || --countdown > 0)
        return false;
    close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(old, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
