/* The accepted policy is kept as its blob, in the state folder, under the hash of the project's root. Hooks
 * leave two notes beside it, which only save or cause a step: see accepted_check. */
#include "enforce/accepted.h"

#include "audit/record.h"
#include "base/cleanup.h"
#include "base/display.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/places.h"
#include "policy/programs.h"
#include "system/console.h"
#include "system/temporary.h"

#include <string.h>

#define UNLISTED "%s.unlisted" /* no launch has yet shown what the policy exposes */
#define LOOSER "%s.looser"     /* holds the hash of a policy that was found to be */

enum { MOST_LINES = 40 };

bool policy_is_same(const polrt_policy *a, const polrt_policy *b)
{
    if (!a || !b)
        return a == b;
    size_t a_size, b_size;
    const void *a_bytes = polrt_policy_bytes(a, &a_size), *b_bytes = polrt_policy_bytes(b, &b_size);
    return a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0;
}

static bool save_blob(const char *path, const polrt_policy *policy)
{
    size_t size;
    const void *bytes = polrt_policy_bytes(policy, &size);
    return file_replace(path, bytes, size, 0600);
}

/* What polc printed, less what is tightened. The last line, which has the counts, is always kept. */
static const char *abridged(struct arena *arena, const char *report)
{
    const char *end = report, *last = report;
    unsigned lines = 0;

    for (const char *at = report; (at = strchr(at, '\n')) && at[1];)
        last = ++at;
    for (; end < last && strncmp(end, "tightened", strlen("tightened")) != 0 && (lines < MOST_LINES || *end == ' ');
         lines++)
        end = strchr(end, '\n') + 1;
    return arena_printf(arena, "%.*s%s%s", (int)(end - report), report,
                        lines >= MOST_LINES && end < last ? "...\n" : "", last);
}

const char *policy_loosening(struct arena *arena, const polrt_policy *old, const polrt_policy *new)
{
    /* These very bytes are compared, in a folder that no sandbox shows, and not whatever the files hold by now. */
    const char *state = place_xdg(arena, PLACE_STATE), *polc = program_beside(arena, "polc");
    const char *work = state && polc && file_make_folders(state, 0700) ? temporary_folder_in(arena, state) : NULL;
    if (!work)
        return "The two could not be compared, for want of polc or of a state folder to work in.\n";

    const char *const paths[] = {path_child(arena, work, "old"), path_child(arena, work, "new")};
    struct program_run run = {.argv = (const char *[]){polc, "--diff", "--", paths[0], paths[1], NULL},
                              .capture = true};
    bool safe = save_blob(paths[0], old) && save_blob(paths[1], new) && program_run(arena, &run);
    temporary_remove(work);
    if (safe)
        return NULL;
    return run.output && *run.output ? abridged(arena, run.output) : "The two could not be compared.\n";
}

static const char *accepted_path(struct arena *arena, const struct rules *rules)
{
    const char *state = place_xdg(arena, PLACE_STATE), *root = rules->choice.root;

    if (!state)
        return NULL;
    struct audit_hash hash = audit_hash_bytes(root, strlen(root));
    return arena_printf(arena, "%s/accepted/%s", state, hash.hex);
}

static void remember(struct arena *arena, const char *path, const polrt_policy *policy)
{
    if (!path || !file_make_folders(path_parent(arena, path), 0700) || !save_blob(path, policy))
        fprintf(stderr, "polrt: warning: cannot remember the policy, so a later change to it may not be shown: %s\n",
                path ? arena_printf(arena, "%s: %s", display_text(arena, path), strerror(errno))
                     : "neither HOME nor XDG_STATE_HOME is set");
}

static void list_openings(struct arena *arena, const polrt_policy *policy)
{
    static const struct {
        enum polrt_list list;
        const char *label;
    } openings[] = {
        {POLRT_EXPOSE_WRITE, "writable"},     {POLRT_EXPOSE_READ, "readable"},       {POLRT_ENV_ALLOWED, "variables"},
        {POLRT_NETWORK_ALLOWED, "reachable"}, {POLRT_NETWORK_PUBLISH, "open ports"},
    };
    const char *heading = "polrt: this is the first launch in this project. Outside it, the policy exposes:\n";
    struct polrt_entry entry;

    for (size_t kind = 0; kind < COUNT_OF(openings); kind++) {
        size_t count = 0;
        for (size_t i = 0; polrt_entry_at(policy, i, &entry); i++) {
            if (entry.list != openings[kind].list)
                continue;
            if (count++ == 0)
                fprintf(stderr, "%s  %-10s", heading, openings[kind].label);
            fprintf(stderr, "%s %s", count > 1 ? "," : "", display_text(arena, entry.text));
            heading = "";
        }
        if (count)
            fputc('\n', stderr);
    }
}

static bool ask(const char *loosening, enum consent consent)
{
    fprintf(stderr, "polrt: the project's policy may let through more than the one that you last accepted:\n%s",
            loosening);
    return console_accepts(consent, "Accept it?", "the changed policy was not accepted");
}

bool accepted_review(const struct rules *rules, enum consent consent)
{
    AUTO_ARENA struct arena arena = {0};
    const polrt_policy *present = rules->project.policy;
    polrt_policy *accepted = NULL;
    const char *loosening = NULL;

    if (rules->choice.named)
        return true;
    const char *path = accepted_path(&arena, rules);
    enum polrt_status status = path ? polrt_policy_open(path, &accepted) : POLRT_ERROR_SYSTEM;
    if (status == POLRT_OK) {
        if (unlink(arena_printf(&arena, UNLISTED, path)) == 0)
            list_openings(&arena, present);
        bool same = policy_is_same(accepted, present);
        loosening = same ? NULL : policy_loosening(&arena, accepted, present);
        polrt_policy_close(accepted);
        if (same)
            return true;
    } else if (!path || (status == POLRT_ERROR_SYSTEM && (errno == ENOENT || errno == ENOTDIR))) {
        list_openings(&arena, present);
    } else {
        const char *cause = polrt_status_text(status);
        loosening = arena_printf(&arena, "That one, %s, cannot be read: %s.\n", display_text(&arena, path), cause);
    }
    if (loosening && !ask(loosening, consent))
        return false;
    remember(&arena, path, present);
    return true;
}

/* Without verifying it, which would cost a hook as much again. */
static bool is_saved_at(const char *path, const polrt_policy *policy)
{
    size_t size;
    const void *bytes = polrt_policy_bytes(policy, &size);
    return file_holds(path, bytes, size);
}

static bool is_looser(struct arena *arena, const char *path, const polrt_policy *accepted, const polrt_policy *present)
{
    size_t size;
    const void *bytes = polrt_policy_bytes(present, &size);
    struct audit_hash hash = audit_hash_bytes(bytes, size);
    const char *note = arena_printf(arena, LOOSER, path), *known = file_read(arena, note, AUDIT_HASH_LENGTH, &size);

    if (known && strcmp(known, hash.hex) == 0)
        return true;
    if (!policy_loosening(arena, accepted, present))
        return false;
    file_replace(note, hash.hex, AUDIT_HASH_LENGTH, 0600);
    return true;
}

bool accepted_check(const struct rules *rules, polrt_policy **earlier)
{
    AUTO_ARENA struct arena arena = {0};
    const polrt_policy *present = rules->project.policy;
    const char *path = rules->choice.named ? NULL : accepted_path(&arena, rules);

    *earlier = NULL;
    if (!path || is_saved_at(path, present))
        return true;
    enum polrt_status status = polrt_policy_open(path, earlier);
    bool is_first = status == POLRT_ERROR_SYSTEM && (errno == ENOENT || errno == ENOTDIR);
    if (!is_first && (status != POLRT_OK || is_looser(&arena, path, *earlier, present)))
        return status == POLRT_OK;

    polrt_policy_close(*earlier);
    *earlier = NULL;
    remember(&arena, path, present);
    if (is_first)
        file_replace(arena_printf(&arena, UNLISTED, path), "", 0, 0600);
    return true;
}

void accepted_advance(const struct rules *old, const struct rules *new)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = new->choice.named ? NULL : accepted_path(&arena, new);
    polrt_policy *accepted = NULL;

    if (!path || polrt_policy_open(path, &accepted) != POLRT_OK)
        return;
    if (policy_is_same(accepted, old->project.policy) || !policy_loosening(&arena, accepted, old->project.policy))
        remember(&arena, path, new->project.policy);
    polrt_policy_close(accepted);
}
