#include "compile.h"

#include "base/paths.h"
#include "base/places.h"
#include "emit/emit.h"
#include "load/remote.h"
#include "merge/merge.h"

#include <errno.h>
#include <string.h>

static const char *discover_policy(struct arena *arena, struct diag *diag)
{
    const char *cwd = place_cwd(arena);
    if (!cwd) {
        diag_error(diag, NO_SPAN, "cannot find the current folder: %s", strerror(errno));
        return NULL;
    }
    const char *path = place_project_policy(arena, place_project_root(arena, cwd));
    if (!path)
        return DEFAULT_POLICY;
    const char *nearby = path_below(path, cwd);
    return nearby ? nearby : path;
}

struct compilation compilation_new(struct arena *arena, struct diag *diag, const char *policy)
{
    const struct loader loader = {
        .arena = arena,
        .diag = diag,
        .policy = policy ? policy : discover_policy(arena, diag),
        .discovered = !policy,
        .get_remote = remote_get_pinned,
    };
    return (struct compilation){.loader = loader};
}

static void compile_files(struct compilation *compilation, unsigned errors_before)
{
    const struct loader *loader = &compilation->loader;
    size_t size = 0;

    compilation->document = merge_files(loader->arena, loader->diag, &loader->files, !loader->incomplete);
    const void *blob = emit_blob(loader->arena, loader->diag, &compilation->document, &size);
    if (!blob || loader->diag->errors != errors_before)
        return;
    enum polrt_status status = polrt_policy_open_memory(blob, size, &compilation->policy);
    if (status != POLRT_OK) {
        compilation->policy = NULL;
        diag_error(loader->diag, NO_SPAN, "the compiled policy does not verify: %s", polrt_status_text(status));
    }
}

bool compilation_run(struct compilation *compilation)
{
    struct loader *loader = &compilation->loader;
    unsigned errors_before = loader->diag->errors;

    if (!loader->policy)
        return false;
    load_policy(loader);
    compilation->policy = loader->blob;
    if (loader->files.count > 0)
        compile_files(compilation, errors_before);
    if (loader->test_file)
        compilation->document.tests = loader->test_file->document.tests;
    return compilation->policy && loader->diag->errors == errors_before;
}

void compilation_close(struct compilation *compilation)
{
    if (compilation->policy && compilation->release)
        compilation->release(compilation->owner);
    else if (compilation->policy)
        polrt_policy_close(compilation->policy);
    compilation->policy = NULL;
}
