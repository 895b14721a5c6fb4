#include "policy/cache.h"

#include "base/files.h"
#include "base/places.h"
#include "system/stamp.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT "polrt cache 1"

enum { BLOB_ALIGNMENT = 8 };

static size_t align_for_blob(size_t offset)
{
    return (offset + BLOB_ALIGNMENT - 1) / BLOB_ALIGNMENT * BLOB_ALIGNMENT;
}

static const char *sha256_hex(struct arena *arena, const void *bytes, size_t size)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, bytes, size);
    return sodium_bin2hex(arena_alloc(arena, 2 * sizeof hash + 1, 1), 2 * sizeof hash + 1, hash, sizeof hash);
}

struct cache_entry cache_entry_for(struct arena *arena, const char *name, const char *absolute, const char *polc)
{
    struct stamp stamp = stamp_of(polc);
    struct cache_entry entry = {.compiler = sha256_hex(arena, &stamp, sizeof stamp)};
    const char *cache = place_xdg(arena, PLACE_CACHE), *home = place_home(arena);
    if (!cache)
        return entry;

    /* An include may start with ~, so the home folder is part of what the name means. */
    const char *key = arena_printf(arena, "%s\n%s\n%s", name, absolute, home ? home : "");
    entry.folder = arena_printf(arena, "%s/compiled", cache);
    entry.path = arena_printf(arena, "%s/%s", entry.folder, sha256_hex(arena, key, strlen(key)));
    return entry;
}

const char *cache_digest(struct arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return "-";
    AUTO_ARENA struct arena contents = {0};
    size_t size;
    const char *bytes = file_read(&contents, path, (size_t)status.st_size, &size);
    return bytes ? sha256_hex(arena, bytes, size) : "-";
}

/* The string at `*offset`, or NULL if it does not end within the entry. */
static const char *take_string(const char *bytes, size_t size, size_t *offset)
{
    const char *start = bytes + *offset, *end = memchr(start, '\0', size - *offset);
    if (!end)
        return NULL;
    *offset += (size_t)(end - start) + 1;
    return start;
}

static bool take_expected(const char *bytes, size_t size, size_t *offset, const char *expected)
{
    const char *found = take_string(bytes, size, offset);
    return found && strcmp(found, expected) == 0;
}

size_t cache_check(const struct cache_entry *entry, const char *bytes, size_t size, struct loaded_policy *loaded)
{
    size_t offset = 0;
    if (!take_expected(bytes, size, &offset, FORMAT) || !take_expected(bytes, size, &offset, entry->compiler))
        return 0;

    const char *digest;
    while ((digest = take_string(bytes, size, &offset)) && *digest) {
        const char *path = take_string(bytes, size, &offset);
        if (!path || strcmp(cache_digest(&loaded->arena, path), digest) != 0)
            return 0;
        struct policy_input input = {arena_strdup(&loaded->arena, path), arena_strdup(&loaded->arena, digest)};
        LIST_PUSH(&loaded->arena, &loaded->inputs, input);
    }
    offset = align_for_blob(offset);
    return digest && offset < size ? offset : 0;
}

void cache_store(const struct cache_entry *entry, const struct loaded_policy *loaded)
{
    AUTO_ARENA struct arena arena = {0};
    size_t blob_size, list_size = sizeof FORMAT + strlen(entry->compiler) + 2;
    const void *blob = polrt_policy_bytes(loaded->policy, &blob_size);
    for (size_t i = 0; i < loaded->inputs.count; i++)
        list_size += strlen(loaded->inputs.items[i].digest) + strlen(loaded->inputs.items[i].path) + 2;
    list_size = align_for_blob(list_size);

    char *bytes = arena_alloc(&arena, list_size + blob_size, 1);
    char *next = stpcpy(bytes, FORMAT) + 1;
    next = stpcpy(next, entry->compiler) + 1;
    for (size_t i = 0; i < loaded->inputs.count; i++) {
        next = stpcpy(next, loaded->inputs.items[i].digest) + 1;
        next = stpcpy(next, loaded->inputs.items[i].path) + 1;
    }
    memcpy(bytes + list_size, blob, blob_size);
    file_replace(entry->path, bytes, list_size + blob_size, 0600);
}
