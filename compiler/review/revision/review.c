#include "review/revision/review.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "load/builtin.h"
#include "load/lock.h"
#include "load/remote.h"
#include "policy/rules.h"
#include "policy/starter.h"
#include "review/check/check.h"
#include "review/diff/examples.h"
#include "review/revision/snapshot.h"

#include <stdlib.h>
#include <strings.h>

struct trees {
    struct tree_review *review;
    const char *top;
    struct snapshot old, new;
};

/* A file or a remote include that went into a policy, and what tells its content. */
struct ingredient {
    const char *name, *version;
    bool is_remote;
};

/* One policy, as one of the two trees has it. It must not move. */
struct version {
    const struct trees *trees;
    const struct snapshot *snapshot;
    struct diag diag;
    struct compilation compilation;
    bool compiles;
    LIST(struct ingredient) ingredients;
    struct words unread;
};

/* ---- Compiling from a snapshot ---- */

static const char *resolve_path(const struct loader *loader, const char *path)
{
    const struct version *version = loader->context;
    const char *real = snapshot_resolve(version->snapshot, path, NULL);
    return real ? path_tidy(loader->arena, path_child(loader->arena, version->trees->top, real)) : NULL;
}

static struct bytes read_path(const struct loader *loader, const char *path, size_t limit, const char **problem)
{
    const struct version *version = loader->context;
    return snapshot_read(version->snapshot, path, limit, problem);
}

static bool passes_over(const struct loader *loader, const char *path)
{
    struct version *version = loader->context;
    const char *content = path[0] == '/' || path_starts_at_home(path) ? "" : NULL;

    if (!content)
        snapshot_resolve(version->snapshot, path, &content);
    if (content) {
        LIST_PUSH(loader->arena, &version->ingredients, (struct ingredient){path, content, false});
        words_add(loader->arena, &version->unread, path, NULL);
    }
    return content != NULL;
}

/* A copy that git ignores will do too, as long as no link leads to it. */
static struct bytes read_ignored(const struct trees *trees, const char *path)
{
    struct arena *arena = trees->review->arena;
    const char *whole = path_tidy(arena, path_child(arena, trees->top, path)), *problem;

    if (strcmp(path_trace(arena, whole).real, whole) != 0)
        return (struct bytes){0};
    return input_read(arena, whole, REMOTE_MAX_BYTES, &problem);
}

/* The pin vouches for a copy, so either tree's cache may supply it. */
static struct bytes get_cached(struct loader *loader, struct item url)
{
    struct arena *arena = loader->arena;
    struct version *version = loader->context;
    const struct lock *lock = lock_open(loader);
    const struct pin *pin = lock_find(&lock->pins, url.text);
    const char *problem;

    if (!pin && !lock->broken)
        diag_error(loader->diag, url.span, "%s has no pin; run: %s", url.text, remote_review_command(loader));
    if (!pin)
        return (struct bytes){0};
    LIST_PUSH(arena, &version->ingredients, (struct ingredient){url.text, pin->sha256, true});

    const char *path = lock_cache_path(arena, lock, pin);
    const struct bytes copies[] = {snapshot_read(version->snapshot, path, REMOTE_MAX_BYTES, &problem),
                                   snapshot_read(&version->trees->old, path, REMOTE_MAX_BYTES, &problem),
                                   read_ignored(version->trees, path)};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        if (copies[i].data && strcmp(input_sha256(arena, copies[i]), pin->sha256) == 0)
            return copies[i];
        if (copies[i].data && i == 0) {
            diag_error(loader->diag, url.span, "the cached copy '%s' does not match its pinned SHA-256", path);
            return (struct bytes){0};
        }
    }
    words_add(arena, &version->unread, url.text, NULL);
    return (struct bytes){0};
}

static bool is_rampart_file(const char *path)
{
    return strcasecmp(path, RAMPART_FILE_NAME) == 0;
}

/* With no `path`, what applies where there is no such file as `missing`. */
static void compile_version(struct version *version, const char *path, const char *missing)
{
    static const struct loader_files files = {resolve_path, read_path, passes_over};
    struct tree_review *review = version->trees->review;
    struct arena *arena = review->arena;
    const char *draft = path ? NULL : starter_text(arena, version->trees->top, NULL);

    /* The default of Rampart's project policy does not count. */
    if (is_rampart_file(path ? path : missing))
        draft = arena_printf(arena, "{include: [%s], default_action: allow}", path ? path : "");
    version->compilation = compilation_new(arena, &version->diag, draft ? STARTER_NAME : path);
    struct loader *loader = &version->compilation.loader;
    loader->discovered = draft || strcmp(path, POLICY_FILE_NAME) == 0;
    loader->draft = (struct bytes){draft, draft ? strlen(draft) : 0};
    loader->get_remote = get_cached;
    loader->confined = &files;
    loader->context = version;
    version->compiles = compilation_run(&version->compilation);
    if (version->compilation.policy)
        LIST_PUSH(arena, &review->blobs, version->compilation.policy);

    for (size_t i = 0; i < loader->inputs.count; i++) {
        const struct input *input = &loader->inputs.items[i];
        bool is_lock = loader->lock && input->path == loader->lock->path;
        if (!is_lock && input->bytes.data != draft)
            LIST_PUSH(arena, &version->ingredients,
                      (struct ingredient){input->path ? path_tidy(arena, input->path) : input->name,
                                          input_sha256(arena, input->bytes), false});
    }
}

/* ---- Comparing ---- */

static const struct ingredient *find_ingredient(const struct version *version, const char *name)
{
    for (size_t i = 0; i < version->ingredients.count; i++)
        if (strcmp(version->ingredients.items[i].name, name) == 0)
            return &version->ingredients.items[i];
    return NULL;
}

/* Returns whether anything differs. A built-in is not listed, since it comes and goes with a line of a file that is. */
static bool compare_ingredients(struct arena *arena, const struct version *old, const struct version *new,
                                struct policy_review *policy)
{
    bool differs = false;

    for (size_t i = 0; i < old->ingredients.count + new->ingredients.count; i++) {
        bool of_new = i < new->ingredients.count;
        const struct ingredient *now = of_new ? &new->ingredients.items[i] : NULL;
        const struct ingredient *was =
            of_new ? find_ingredient(old, now->name) : &old->ingredients.items[i - new->ingredients.count];
        if (of_new ? was && strcmp(was->version, now->version) == 0 : find_ingredient(new, was->name) != NULL)
            continue;
        differs = true;
        const char *name = of_new ? now->name : was->name;
        if (!builtin_is_named(name) && strcmp(name, policy->path) != 0 && !policy->other)
            LIST_PUSH(arena, &policy->sources,
                      (struct source_change){!was  ? "added"
                                             : now ? "changed"
                                                   : "removed",
                                             name, was && was->is_remote ? was->version : NULL,
                                             now && now->is_remote ? now->version : NULL});
    }
    return differs;
}

static void add_doubt(struct arena *arena, struct policy_review *policy, const char *subject, const char *why)
{
    LIST_PUSH(arena, &policy->diff.undecided, (struct change){"sandbox", subject, .why = why});
}

/* A policy in a subfolder makes that a project of its own. The diff takes both policies' paths from one root, so it
 * cannot see that the entries above, which reached into the folder, no longer do. Hidden paths stay hidden. */
static void allow_for_new_root(struct arena *arena, const struct version *above, struct policy_review *policy)
{
    const char *root = path_parent(arena, policy->other), *folder = path_parent(arena, policy->path);
    const char *below = strcmp(root, ".") == 0 ? folder : path_below(folder, root);
    const char *name = arena_copy(arena, below, strcspn(below, "/"));
    const struct document *document = &above->compilation.document;
    change_list *loosened = &policy->diff.loosened;
    size_t kept = 0;

    for (size_t i = 0; i < document->entries.count; i++) {
        const struct entry *entry = &document->entries.items[i];
        const char *first = arena_copy(arena, entry->item.text, strcspn(entry->item.text, "/"));
        if ((entry->list == POLRT_PROJECT_READONLY || entry->list == POLRT_PROJECT_HELD) && strcmp(first, "**") != 0 &&
            (strcmp(first, name) == 0 || name_fits(name, first)))
            add_doubt(arena, policy, entry->item.text,
                      "this entry of the policy above no longer applies in the folder, which is now a project");
    }
    for (size_t i = 0; i < loosened->count; i++)
        if (strcmp(loosened->items[i].about, "project") != 0 || strcmp(loosened->items[i].was.verdict, "hidden") != 0)
            loosened->items[kept++] = loosened->items[i];
    loosened->count = kept;
}

static void compare_versions(const struct version *old, const struct version *new, const char *folder,
                             struct policy_review *policy)
{
    struct arena *arena = old->trees->review->arena;
    const struct polrt_call place = {
        .size = sizeof place, .cwd = folder, .home = place_home(arena), .project_root = folder};

    policy->compared = true;
    if (!old->compiles || !new->compiles) {
        add_doubt(arena, policy, policy->path, "one of the two policies does not compile");
        return;
    }
    for (size_t i = 0; i < old->unread.count + new->unread.count; i++) {
        const char *name = i < old->unread.count ? old->unread.items[i] : new->unread.items[i - old->unread.count];
        if (i < old->unread.count || !words_have(&old->unread, name))
            add_doubt(arena, policy, name,
                      strncmp(name, "https://", strlen("https://")) == 0
                          ? "a pinned text is not in .stonewall/cache, and nothing is fetched; commit that folder"
                          : "this include is not a file of the repository, and so is not read");
    }
    if (diff_is_safe(&policy->diff))
        policy->diff = diff_with_examples(arena, &old->compilation, &new->compilation, &place);
}

/* ---- One policy ---- */

static bool has_file(const struct snapshot *snapshot, const char *path)
{
    struct stat status;

    if (!path_map_find(&snapshot->entries, path))
        return is_rampart_file(path) && snapshot_resolve(snapshot, path, NULL);
    return !snapshot->is_work_tree || lstat(path, &status) == 0;
}

/* The policy that applies in the folder of `path`: that file, one further up, or NULL for none. */
static const char *policy_in_force(const struct snapshot *snapshot, const char *path)
{
    for (const char *folder = path_parent(snapshot->arena, path); !has_file(snapshot, path);) {
        if (is_rampart_file(path) || !strchr(path, '/'))
            return NULL;
        folder = path_parent(snapshot->arena, folder);
        path = path_tidy(snapshot->arena, path_child(snapshot->arena, folder, POLICY_FILE_NAME));
    }
    return path;
}

/* Returns whether it passes its tests and has no finding. */
static bool examine(const struct version *version, const char *folder, FILE *out)
{
    const struct tree_review *review = version->trees->review;
    bool passes = review->run_tests(review->context, &version->compilation, folder, out);
    struct findings findings = check_policy(review->arena, &version->compilation);

    if (findings.list.count)
        check_print_text(out, &findings);
    return passes && findings.list.count == 0;
}

static void review_policy(const struct trees *trees, const char *path)
{
    struct tree_review *review = trees->review;
    struct arena *arena = review->arena;
    const char *was = policy_in_force(&trees->old, path), *now = policy_in_force(&trees->new, path);
    const char *folder =
        is_rampart_file(path) ? trees->top : path_tidy(arena, path_child(arena, trees->top, path_parent(arena, path)));
    struct policy_review policy = {path, .status = !review->revision ? "found"
                                                   : was != path     ? "added"
                                                   : now != path     ? "removed"
                                                                     : "changed"};
    char *texts[2] = {0};
    size_t sizes[2] = {0};
    struct version old = {trees, &trees->old, .diag.out = open_memstream(&texts[0], &sizes[0])};
    struct version new = {trees, &trees->new, .diag.out = open_memstream(&texts[1], &sizes[1])};

    if (!old.diag.out || !new.diag.out)
        arena_out_of_memory();
    compile_version(&new, now, path);
    policy.unread = new.unread;
    policy.faulty = now == path && (!new.compiles || (!new.unread.count && !examine(&new, folder, new.diag.out)));
    if (review->revision) {
        const char *other = was != path ? was : now;
        if (other != path)
            policy.other = other ? other : is_rampart_file(path) ? "no rules" : "the starter policy";
        compile_version(&old, was, path);
        if (compare_ingredients(arena, &old, &new, &policy) || policy.other || old.compiles != new.compiles)
            compare_versions(&old, &new, folder, &policy);
        else
            policy.status = "unchanged";
        if (was && was != path && old.compiles && strchr(path, '/'))
            allow_for_new_root(arena, &old, &policy);
        if (now != path && strchr(path, '/') && !is_rampart_file(path))
            add_doubt(arena, &policy, path_parent(arena, path),
                      "an agent that starts in this folder now has the whole project above it, and its paths");
    }
    memory_stream_close(old.diag.out, &texts[0]);
    memory_stream_close(new.diag.out, &texts[1]);
    policy.messages = now == path ? arena_strdup(arena, texts[1]) : "";
    free(texts[0]);
    free(texts[1]);
    LIST_PUSH(arena, &review->policies, policy);
}

/* ---- The repository ---- */

static const char *git_line(struct arena *arena, const char *const *arguments)
{
    struct bytes output = snapshot_git(arena, arguments);
    return output.size ? arena_copy(arena, output.data, output.size - 1) : NULL;
}

static bool find_base(struct tree_review *review)
{
    struct arena *arena = review->arena;
    const char *commit = git_line(arena, WORDS("rev-parse", "--verify", "--quiet", "--end-of-options",
                                               arena_printf(arena, "%s^{commit}", review->revision)));

    if (!commit && strcmp(review->revision, "HEAD") == 0)
        return true; /* before the first commit, every policy is new */
    review->base = commit ? git_line(arena, WORDS("merge-base", commit, "HEAD")) : NULL;
    if (!review->base)
        diag_error(review->diag, NO_SPAN, "%s '%s'; in CI, fetch that branch and the whole history",
                   commit ? "HEAD has no commit in common with" : "git knows no commit", review->revision);
    return review->base != NULL;
}

/* Outer folders first. */
static int compare_paths(const void *a, const void *b)
{
    AUTO_ARENA struct arena arena = {0};
    const char *one = *(const char *const *)a, *other = *(const char *const *)b;
    int order = path_order(path_parent(&arena, one), path_parent(&arena, other));

    return order ? order : strcmp(one, other);
}

bool tree_review_run(struct tree_review *review)
{
    struct arena *arena = review->arena;
    struct trees trees = {
        review, git_line(arena, WORDS("rev-parse", "--show-toplevel")), {.arena = arena}, .new = {.arena = arena}};
    struct words paths = {0};

    if (!trees.top || chdir(trees.top) != 0) {
        diag_error(review->diag, NO_SPAN, "--review needs git on the PATH, and a work tree that git can read");
        return false;
    }
    if (review->revision && !find_base(review))
        return false;
    if (!snapshot_list(&trees.new, NULL) || (review->base && !snapshot_list(&trees.old, review->base))) {
        diag_error(review->diag, NO_SPAN, "git cannot list the repository's files");
        return false;
    }
    for (size_t i = 0; i < trees.new.paths.count + trees.old.paths.count; i++) {
        bool is_new = i < trees.new.paths.count;
        const char *path = is_new ? trees.new.paths.items[i] : trees.old.paths.items[i - trees.new.paths.count];
        /* Where the file system ignores case, any spelling of the name is a policy. */
        if ((strcasecmp(path_name(path), POLICY_FILE_NAME) == 0 || is_rampart_file(path)) &&
            (is_new ? has_file(&trees.new, path) : !has_file(&trees.new, path)))
            words_add(arena, &paths, path, NULL);
    }
    /* The folder of Rampart's project policy may be a link, which git lists in place of the file. */
    if (!words_have(&paths, RAMPART_FILE_NAME) &&
        (has_file(&trees.new, RAMPART_FILE_NAME) || has_file(&trees.old, RAMPART_FILE_NAME)))
        words_add(arena, &paths, RAMPART_FILE_NAME, NULL);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, compare_paths);
    for (size_t i = 0; i < paths.count; i++)
        review_policy(&trees, paths.items[i]);
    return true;
}

void tree_review_close(struct tree_review *review)
{
    for (size_t i = 0; i < review->blobs.count; i++)
        polrt_policy_close(review->blobs.items[i]);
}
