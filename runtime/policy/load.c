#include "policy/load.h"

#include "audit/audit.h"
#include "base/cleanup.h"
#include "base/console.h"
#include "base/display.h"
#include "base/files.h"
#include "base/names.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "base/temporary.h"
#include "policy/cache.h"
#include "policy/journal.h"
#include "policy/programs.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <polrt_blob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* One load in progress. */
struct loader {
    struct arena *arena;
    struct policy_options options;
    const char *name, *absolute, *polc;
    const char *text; /* in place of a file, or NULL */
    struct cache_entry entry;
    struct words earlier_inputs; /* of an entry that is out of date */
    bool needs_review;
    struct loaded_policy *out;
};

bool policy_input_is_current(const struct policy_input *input)
{
    AUTO_ARENA struct arena arena = {0};
    return !input->digest || strcmp(cache_digest(&arena, input->path), input->digest) == 0;
}

bool policy_input_is_in_project(const struct policy_input *input, const char *root)
{
    AUTO_ARENA struct arena arena = {0};
    if (!input->digest)
        return false;
    struct trace trace = path_trace(&arena, input->path);
    bool inside = path_below(input->path, root) || path_below(trace.real, root);
    for (size_t i = 0; i < trace.links.count; i++)
        inside |= path_below(trace.links.items[i].path, root) != NULL;
    return inside;
}

bool policy_input_was_empty(const struct loaded_policy *loaded, const char *path)
{
    static const char nothing[] = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    for (size_t i = 0; i < loaded->inputs.count; i++) {
        const struct policy_input *input = &loaded->inputs.items[i];
        if (input->digest && strcmp(input->path, path) == 0)
            return strcmp(input->digest, nothing) == 0;
    }
    return false;
}

static void unmap(struct loaded_policy *loaded)
{
    if (loaded->mapping)
        munmap(loaded->mapping, loaded->mapping_size);
    loaded->mapping = NULL;
    loaded->mapping_size = 0;
}

void policy_unload(struct loaded_policy *loaded)
{
    if (loaded->policy)
        polrt_policy_close(loaded->policy);
    unmap(loaded);
    arena_free(&loaded->arena);
    *loaded = (struct loaded_policy){0};
}

void policy_copy(const struct loaded_policy *from, struct loaded_policy *out)
{
    *out = (struct loaded_policy){0};
    if (!from->policy)
        return;
    struct arena *arena = &out->arena;
    size_t size;
    const void *bytes = polrt_policy_bytes(from->policy, &size);
    if (polrt_policy_open_memory(arena_copy(arena, bytes, size), size, &out->policy) != POLRT_OK)
        arena_out_of_memory(); /* these bytes have been verified before */
    out->identity = arena_strdup(arena, from->identity);
    out->hash = from->hash ? arena_strdup(arena, from->hash) : NULL;
    for (size_t i = 0; i < from->inputs.count; i++) {
        const struct policy_input *input = &from->inputs.items[i];
        const char *digest = input->digest ? arena_strdup(arena, input->digest) : NULL;
        LIST_PUSH(arena, &out->inputs, (struct policy_input){arena_strdup(arena, input->path), digest});
    }
}

const char *policy_hash(struct arena *arena, const struct loaded_policy *loaded)
{
    if (loaded->hash)
        return loaded->hash;
    size_t size;
    const void *bytes = polrt_policy_bytes(loaded->policy, &size);
    struct audit_hash hash = audit_hash_bytes(bytes, size);
    return arena_strdup(arena, hash.hex);
}

bool policy_save(const char *path, const polrt_policy *policy)
{
    size_t size;
    const void *bytes = polrt_policy_bytes(policy, &size);
    return file_replace(path, bytes, size, 0600);
}

/* False, with errno, if the file cannot be read. An empty one leaves no mapping. */
static bool map_file(const char *path, struct loaded_policy *out)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    if (status.st_size == 0)
        return true;
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    out->mapping = mapping;
    out->mapping_size = (size_t)status.st_size;
    return true;
}

static enum polrt_status open_mapped(const struct loader *loader, size_t offset)
{
    struct loaded_policy *out = loader->out;
    if (!out->mapping)
        return POLRT_ERROR_NOT_BLOB;
    const char *blob = (const char *)out->mapping + offset;
    size_t size = out->mapping_size - offset;
    if (loader->options.private_copy) {
        blob = arena_copy(&out->arena, blob, size);
        unmap(out);
    }
    return polrt_policy_open_memory(blob, size, &out->policy);
}

static enum polrt_status open_blob(const struct loader *loader, const char *path)
{
    return map_file(path, loader->out) ? open_mapped(loader, 0) : POLRT_ERROR_SYSTEM;
}

static bool open_cached(struct loader *loader)
{
    struct loaded_policy *out = loader->out;
    if (loader->entry.path && map_file(loader->entry.path, out) && out->mapping) {
        size_t offset = cache_check(&loader->entry, out->mapping, out->mapping_size, out);
        out->from_cache = offset > 0 && open_mapped(loader, offset) == POLRT_OK;
        if (out->from_cache)
            return true;
    }
    for (size_t i = 0; i < out->inputs.count; i++)
        words_add(loader->arena, &loader->earlier_inputs, arena_strdup(loader->arena, out->inputs.items[i].path), NULL);
    policy_unload(out);
    return false;
}

bool policy_load_cached(const struct cache_entry *entry, struct loaded_policy *out)
{
    AUTO_ARENA struct arena arena = {0};
    *out = (struct loaded_policy){0};
    return open_cached(&(struct loader){&arena, .entry = *entry, .out = out});
}

/* JSON cannot spell a name that is not UTF-8, so the part that we already know is put back. */
static const char *restore_path(const struct loader *loader, const char *reported)
{
    const char *known = loader->absolute;
    for (size_t length = strlen(known); length > 0; length--) {
        if (known[length] != '/' && known[length] != '\0')
            continue;
        const char *spelt = display_utf8(loader->arena, known, length);
        if (strncmp(reported, spelt, strlen(spelt)) == 0)
            return arena_printf(loader->arena, "%.*s%s", (int)length, known, reported + strlen(spelt));
    }
    return reported;
}

void policy_add_input(struct loaded_policy *out, const char *path, const char *digest)
{
    for (size_t i = 0; i < out->inputs.count; i++)
        if (strcmp(out->inputs.items[i].path, path) == 0)
            return;
    struct policy_input input = {
        .path = arena_strdup(&out->arena, path),
        .digest = digest ? arena_strdup(&out->arena, digest) : cache_digest(&out->arena, path),
    };
    LIST_PUSH(&out->arena, &out->inputs, input);
}

/* Reads what `polc -o FILE --json` printed. */
static bool list_inputs(const struct loader *loader, const char *output)
{
    json_t *report = json_loads(output, 0, NULL), *item;
    json_t *sources = json_object_get(report, "sources"), *protect = json_object_get(report, "protect");
    size_t index;

    json_array_foreach(sources, index, item)
    {
        const char *path = json_string_value(json_object_get(item, "path"));
        if (path && !(loader->text && index == 0))
            policy_add_input(loader->out, restore_path(loader, path),
                             json_string_value(json_object_get(item, "sha256")));
    }
    json_array_foreach(protect, index, item)
    {
        if (json_is_string(item))
            policy_add_input(loader->out, restore_path(loader, json_string_value(item)), NULL);
    }
    bool understood = json_is_array(sources) && json_is_array(protect);
    json_decref(report);
    if (!understood)
        console_error("%s did not list the policy's sources", display_text(loader->arena, loader->polc));
    return understood;
}

static bool asks_for_review(const char *output)
{
    json_t *report = output ? json_loads(output, 0, NULL) : NULL;
    bool needed = json_is_true(json_object_get(report, "review_needed"));
    json_decref(report);
    return needed;
}

static bool take_compiled(const struct loader *loader, enum polrt_status status)
{
    if (status == POLRT_OK)
        loader->out->hash = policy_hash(&loader->out->arena, loader->out);
    else
        console_error("cannot use what polc compiled: %s", polrt_status_text(status));
    return status == POLRT_OK;
}

/* The blob comes through a pipe, before the list of its sources, since the user could replace a temporary file. */
static bool compile_for_admin(struct loader *loader)
{
    struct loaded_policy *out = loader->out;
    struct program_run run = {WORDS(loader->polc, "-o", "/dev/fd/1", "--json", "--", loader->name), true,
                              .quiet = loader->options.quiet, .limit_ms = loader->options.limit_ms, .bare = true};
    struct blob_header header;

    if (!program_run(loader->arena, &run) || run.output_size < sizeof header)
        return false;
    memcpy(&header, run.output, sizeof header);
    if (header.size > run.output_size || !list_inputs(loader, run.output + header.size) ||
        !take_compiled(loader, polrt_policy_open_memory(arena_copy(&out->arena, run.output, header.size), header.size,
                                                        &out->policy)))
        return false;
    if (loader->entry.path && getuid() == 0)
        cache_store(&loader->entry, out);
    return true;
}

static bool compile_in(struct loader *loader, const char *work)
{
    struct arena *arena = loader->arena;
    const char *blob = path_child(arena, work, "policy.bin");
    const char *source = loader->text ? path_child(arena, work, path_name(loader->name)) : loader->name;
    if (loader->text && !file_replace(source, loader->text, strlen(loader->text), 0600)) {
        console_error("cannot write %s: %s", display_text(arena, source), strerror(errno));
        return false;
    }
    struct words argv = {0};
    words_add(arena, &argv, loader->polc, "-o", blob, "--json", loader->options.untrusted ? "--untrusted" : NULL, NULL);
    words_add(arena, &argv, "--", source, NULL);
    struct program_run run = {argv.items, true, .quiet = loader->options.quiet, .limit_ms = loader->options.limit_ms};
    bool compiled = program_run(arena, &run);
    loader->needs_review = !compiled && asks_for_review(run.output);
    return compiled && list_inputs(loader, run.output) && take_compiled(loader, open_blob(loader, blob));
}

static bool compile_in_folder(struct loader *loader)
{
    /* The cache is the better place to work, since no sandbox can write there. But under a wrap it is among the guard's
     * own files, and the rules would stop polc. */
    const char *cache = temporary_folder_of_wrap(loader->arena) ? NULL : loader->entry.folder;
    const char *work = cache && file_make_folders(cache, 0700) ? temporary_folder_in(loader->arena, cache) : NULL;
    if (!work)
        work = temporary_folder(loader->arena);
    if (!work) {
        console_error("cannot make a temporary folder to compile the policy in: %s", strerror(errno));
        return false;
    }
    bool compiled = compile_in(loader, work);
    temporary_remove(work);
    if (compiled && cache)
        cache_store(&loader->entry, loader->out);
    return compiled;
}

/* A signal that ends polrt waits until the temporary files are gone. */
static bool compile(struct loader *loader)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGTSTP);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool compiled = compile_in_folder(loader);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return compiled;
}

static bool review(const struct loader *loader)
{
    /* A URL can carry what an agent has read, past the walls of the run in which it was written. */
    if (loader->options.untrusted &&
        !console_confirm("The policy was changed while an agent ran. Fetch its remote includes, to review them?"))
        return false;
    const char *const *asking = (const char *[]){loader->polc, "--update", "--", loader->name, NULL};
    const char *const *accepting = (const char *[]){loader->polc, "--update", "--yes", "--", loader->name, NULL};
    return program_run(loader->arena, &(struct program_run){.argv = loader->options.accept ? accepting : asking});
}

static bool was_written_in_a_run(const struct loader *loader)
{
    if (loader->absolute[0] != '/')
        return false;
    const char *lock = path_child(loader->arena, path_parent(loader->arena, loader->absolute), ".stonewall/lock.yml");
    bool written = journal_suspects(loader->absolute) || journal_suspects(lock);
    for (size_t i = 0; i < loader->earlier_inputs.count && !written; i++)
        written = journal_suspects(loader->earlier_inputs.items[i]);
    return written;
}

static bool load_source(struct loader *loader, bool can_read_twice)
{
    loader->polc = program_beside(loader->arena, "polc");
    if (!loader->polc)
        return false;
    if (loader->options.of_admin) {
        loader->entry = cache_entry_of_admin(loader->arena, loader->polc);
        return open_cached(loader) || compile_for_admin(loader);
    }
    if (can_read_twice)
        loader->entry =
            cache_entry_for(loader->arena, loader->text ? loader->text : loader->name, loader->absolute, loader->polc);
    if (open_cached(loader))
        return true;
    if (!loader->options.untrusted && !loader->options.accept && can_read_twice)
        loader->options.untrusted = was_written_in_a_run(loader);
    if (compile(loader))
        return true;
    return loader->needs_review && loader->options.offer_review && review(loader) && compile(loader);
}

static bool refuse_file(const struct loader *loader, const char *cause)
{
    if (!loader->options.quiet)
        console_error("cannot use the policy %s: %s", display_text(loader->arena, loader->name), cause);
    return false;
}

/* The file is not mapped for this, since an agent may be free to make it huge, or to cut it short under us. */
static bool starts_like_a_blob(const char *path)
{
    char start[sizeof BLOB_MAGIC - 1];
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    ssize_t got = fd < 0 ? 0 : read(fd, start, sizeof start);
    return got > 0 && memcmp(start, BLOB_MAGIC, (size_t)got) == 0;
}

static bool load_file(struct loader *loader)
{
    struct stat file;
    const char *cwd = loader->name[0] == '/' ? "" : place_cwd(loader->arena);
    if (!cwd || stat(loader->name, &file) != 0)
        return refuse_file(loader, strerror(errno));
    if (*cwd)
        loader->absolute = arena_printf(loader->arena, "%s/%s", cwd, loader->name);

    bool is_yaml = name_fits(loader->name, "*.yml *.yaml");

    /* A pipe, as in -p <(...), can be read only once, and polc needs it more. */
    if (S_ISFIFO(file.st_mode) && !loader->options.yaml_only && !(is_yaml && journal_suspects(loader->absolute))) {
        bool loaded = load_source(loader, false);
        loader->out->inputs.count = 0;
        return loaded;
    }
    if (!S_ISREG(file.st_mode))
        return refuse_file(loader, "it is not a file");

    if (!starts_like_a_blob(loader->name))
        return load_source(loader, true);
    if (loader->options.yaml_only)
        return refuse_file(loader, "it must be YAML, and a compiled policy is used only when -p names it");
    if (is_yaml && journal_suspects(loader->absolute))
        return refuse_file(loader, "a compiled policy was put there while an agent ran");

    enum polrt_status status = open_blob(loader, loader->name);
    if (status != POLRT_OK)
        return refuse_file(loader, polrt_status_text(status));
    struct policy_input input = {.path = arena_strdup(&loader->out->arena, loader->absolute)};
    LIST_PUSH(&loader->out->arena, &loader->out->inputs, input);
    if (loader->options.hash)
        loader->out->hash = cache_blob_hash(&loader->out->arena, input.path, loader->out->policy);
    return true;
}

static bool load(struct loader loader)
{
    AUTO_ARENA struct arena arena = {0};
    struct loaded_policy *out = loader.out;
    bool is_file = !loader.text && !builtin_is_named(loader.name);
    char real[PATH_MAX];

    loader.arena = &arena;
    loader.absolute = loader.name;
    *out = (struct loaded_policy){0};
    if (!(is_file ? load_file(&loader) : load_source(&loader, true))) {
        policy_unload(out);
        return false;
    }
    out->identity = arena_strdup(&out->arena, is_file && realpath(loader.name, real) ? real : loader.name);
    return true;
}

bool policy_load(const char *name, struct policy_options options, struct loaded_policy *out)
{
    return load((struct loader){.options = options, .name = name, .out = out});
}

bool policy_load_text(const char *name, const char *text, struct policy_options options, struct loaded_policy *out)
{
    return load((struct loader){.options = options, .name = name, .text = text, .out = out});
}
