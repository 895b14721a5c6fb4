/* polc -o FILE */
#include "cli/modes.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/places.h"
#include "load/lock.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_an_input(const input_list *inputs, const struct stat *output)
{
    for (size_t i = 0; i < inputs->count; i++) {
        struct stat input;
        if (inputs->items[i].path && stat(inputs->items[i].path, &input) == 0 && input.st_dev == output->st_dev &&
            input.st_ino == output->st_ino)
            return true;
    }
    return false;
}

/* This and write_blob return why the blob could not be written, or NULL. */
static const char *write_to_stream(const struct compilation *compilation, int fd)
{
    size_t size = 0;
    const void *blob = polrt_policy_bytes(compilation->policy, &size);

    if (isatty(fd))
        return "it is a terminal, and a compiled policy is not text";
    return file_write_all(fd, blob, size) ? NULL : strerror(errno);
}

static const char *write_blob(const struct compilation *compilation, const char *path)
{
    size_t size = 0;
    const void *blob = polrt_policy_bytes(compilation->policy, &size);
    struct stat existing;
    char resolved[PATH_MAX];

    if (stat(path, &existing) != 0)
        return file_replace(path, blob, size, 0666) ? NULL : strerror(errno);
    if (S_ISREG(existing.st_mode)) {
        if (is_an_input(&compilation->loader.inputs, &existing))
            return "it is one of the policy's own sources";
        if (fnmatch("*.yml", path, 0) == 0 || fnmatch("*.yaml", path, 0) == 0)
            return "that would replace a YAML file; -o names the output, as in: polc POLICY -o policy.bin";
        return realpath(path, resolved) && file_replace(resolved, blob, size, 0666) ? NULL : strerror(errno);
    }

    /* A device or a pipe is written to, never replaced. */
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? write_to_stream(compilation, fd) : strerror(errno);
}

/* Symbolic links stay, so that whoever reads the path again sees it if one is changed. */
static json_t *absolute_path(struct arena *arena, const char *cwd, const char *path)
{
    return value_text(path && cwd ? path_from(arena, cwd, path) : path);
}

static void print_sources(struct arena *arena, const struct loader *loader, const char *output)
{
    const char *cwd = place_cwd(arena);
    json_t *sources = json_array(), *protect = json_array();

    for (size_t i = 0; i < loader->inputs.count; i++) {
        const struct input *input = &loader->inputs.items[i];
        value_append(sources,
                     json_pack("{so so ss}", "name", value_text(input->name), "path",
                               absolute_path(arena, cwd, input->path), "sha256", input_sha256(arena, input->bytes)));
    }
    if (loader->lock) {
        value_append(protect, absolute_path(arena, cwd, loader->lock->folder));
        value_append(protect, absolute_path(arena, cwd, loader->lock->path));
    }
    value_print(stdout, json_pack("{so so so}", "output", value_text(output), "sources", sources, "protect", protect));
}

int mode_output(const struct invocation *invocation)
{
    const char *output = invocation->argument;
    bool to_stdout = strcmp(output, "-") == 0;
    if (to_stdout && invocation->flags[FLAG_JSON]) {
        diag_error(invocation->diag, NO_SPAN, "'-o -' and --json cannot both have the standard output");
        return STATUS_WRONG_CALL;
    }

    AUTO_COMPILATION struct compilation compilation = cli_compile(invocation);
    if (!compilation.policy)
        return STATUS_FAILED;
    const char *problem = to_stdout ? write_to_stream(&compilation, STDOUT_FILENO) : write_blob(&compilation, output);
    if (problem) {
        diag_error(invocation->diag, NO_SPAN, "cannot write '%s': %s", output, problem);
        return STATUS_FAILED;
    }
    if (invocation->flags[FLAG_JSON])
        print_sources(invocation->arena, &compilation.loader, output);
    return STATUS_OK;
}
