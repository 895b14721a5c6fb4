#include "audit/run.h"

#include "audit/audit.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/names.h"
#include "base/paths.h"
#include "base/places.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";

enum { TIME_DIGITS = 8 };

/* From the start of 2026, eight digits of milliseconds last until 2060. */
#define EPOCH_MS INT64_C(1767225600000)

static const char *spell(struct arena *arena, int64_t ms, uint64_t chance)
{
    char *id = arena_alloc(arena, RUN_ID_LENGTH + 1, 1);
    uint64_t time = ms > EPOCH_MS ? (uint64_t)(ms - EPOCH_MS) : 0;

    for (int i = TIME_DIGITS - 1; i >= 0; i--, time /= 32)
        id[i] = digits[time % 32];
    id[TIME_DIGITS] = '-';
    for (int i = TIME_DIGITS + 1; i < RUN_ID_LENGTH; i++, chance /= 32)
        id[i] = digits[chance % 32];
    return id;
}

const char *run_id_new(struct arena *arena)
{
    uint64_t chance;
    if (getentropy(&chance, sizeof chance) != 0)
        chance = (uint64_t)getpid();
    return spell(arena, clock_wall_ms(), chance);
}

bool run_id_is_valid(const char *text)
{
    return strlen(text) == RUN_ID_LENGTH && strspn(text, digits) == TIME_DIGITS && text[TIME_DIGITS] == '-' &&
           strspn(text + TIME_DIGITS + 1, digits) == RUN_ID_LENGTH - TIME_DIGITS - 1;
}

static const char *read_id(struct arena *arena, const char *link)
{
    char *id = arena_alloc(arena, RUN_ID_LENGTH + 2, 1);
    return readlink(link, id, RUN_ID_LENGTH + 1) > 0 && run_id_is_valid(id) ? id : NULL;
}

/* The ID is the target of a symbolic link, which takes one call to read, and which only one of two hooks can make. */
const char *run_id_of_session(struct arena *arena, const char *agent, const char *session)
{
    const char *key = arena_printf(arena, "%s %s", agent, session), *state = place_xdg(arena, PLACE_STATE);
    struct audit_hash hash = audit_hash_bytes(key, strlen(key));
    const char *link = state ? arena_printf(arena, "%s/sessions/%.32s", state, hash.hex) : NULL;
    const char *id = link ? read_id(arena, link) : NULL;

    if (!id && link && file_make_folders(path_parent(arena, link), 0700) &&
        (symlink(run_id_new(arena), link) == 0 || errno == EEXIST))
        id = read_id(arena, link);
    if (id)
        return id;
    /* With nowhere to keep it, the session's calls still share an ID, though one that tells no time. */
    id = arena_printf(arena, "%.*s-%.*s", TIME_DIGITS, "00000000", RUN_ID_LENGTH - TIME_DIGITS - 1, hash.hex);
    if (link)
        fprintf(stderr,
                "polrt: warning: cannot keep this session's run ID (%s), so this call's record and checkpoint are in "
                "run %s\n",
                strerror(errno), id);
    return id;
}

const char *run_session_name(const char *given, const char *fallback)
{
    const char *const candidates[] = {given, getenv(SESSION_VARIABLE), getenv("RAMPART_SESSION")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i][0])
            return candidates[i];
    return fallback;
}
