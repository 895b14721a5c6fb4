#include "policy/cache.h"

#include "audit/audit.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "base/stamp.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT "polrt cache 2"

enum { BLOB_ALIGNMENT = 8, BLOB_FRONT = 64 /* has its checksum */ };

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

static struct cache_entry entry_named(struct arena *arena, const char *name, const char *absolute)
{
    const char *cache = place_xdg(arena, PLACE_CACHE), *home = place_home(arena);
    if (!cache)
        return (struct cache_entry){0};

    /* An include may start with ~, so the home folder is part of what the name means. */
    const char *key = arena_printf(arena, "%s\n%s\n%s", name, absolute, home ? home : "");
    const char *folder = arena_printf(arena, "%s/compiled", cache);
    return (struct cache_entry){folder, .path = path_child(arena, folder, sha256_hex(arena, key, strlen(key)))};
}

struct cache_entry cache_entry_for(struct arena *arena, const char *name, const char *absolute, const char *polc)
{
    struct stamp stamp = stamp_of(polc);
    /* The first release's entries are not overwritten, since they show what the user's files held under it. */
    struct cache_entry entry = entry_named(arena, arena_printf(arena, "2 %s", name), absolute);
    entry.compiler = sha256_hex(arena, &stamp, sizeof stamp);
    return entry;
}

struct cache_entry cache_entry_to_show(struct arena *arena, const char *key, const char *polc)
{
    struct cache_entry entry = cache_entry_for(arena, "shown", key, polc);
    if (entry.path) {
        entry.compiler = arena_printf(arena, "%s %s", entry.compiler, path_name(entry.path));
        entry.path = arena_printf(arena, "%s/shown-%c", entry.folder, *path_name(entry.path));
    }
    return entry;
}

/* polc is known by what a package or an image keeps of it, so that the entry can be deployed with them. */
struct cache_entry cache_entry_of_admin(struct arena *arena, const char *polc)
{
    struct stat status;
    if (stat(polc, &status) != 0 || path_open_to_users(arena, ADMIN_CACHE))
        return (struct cache_entry){0};
    const char *compiler =
        arena_printf(arena, POLC_VERSION " %lld %lld", (long long)status.st_size, (long long)status.st_mtime);
    return (struct cache_entry){.path = ADMIN_CACHE, .shared = true, .compiler = compiler};
}

struct cache_entry cache_entry_of_first_release(struct arena *arena, const char *path)
{
    return entry_named(arena, path, path);
}

static const char *read_regular(struct arena *arena, const char *path, size_t *size)
{
    return file_read_regular(arena, path, 0, POLICY_LARGEST_SOURCE, size);
}

const char *cache_digest(struct arena *arena, const char *path)
{
    AUTO_ARENA struct arena contents = {0};
    struct stat status;
    size_t size;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return "-";
    const char *bytes = read_regular(&contents, path, &size);
    return bytes ? sha256_hex(arena, bytes, size) : "!";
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
    return found && (!expected || strcmp(found, expected) == 0);
}

size_t cache_check(const struct cache_entry *entry, const char *bytes, size_t size, struct loaded_policy *loaded)
{
    struct arena *arena = &loaded->arena;
    size_t offset = 0;
    if (!take_expected(bytes, size, &offset, FORMAT))
        return 0;
    bool good = take_expected(bytes, size, &offset, entry->compiler);
    const char *hash = take_string(bytes, size, &offset), *digest;
    if (!hash || strlen(hash) != AUDIT_HASH_LENGTH)
        return 0;
    loaded->hash = arena_strdup(arena, hash);

    while ((digest = take_string(bytes, size, &offset)) && *digest) {
        const char *path = take_string(bytes, size, &offset), *number = take_string(bytes, size, &offset);
        size_t length = number ? strtoul(number, NULL, 10) : 0;
        if (!path || !number || length > size - offset)
            return 0;
        good = good && (*digest == '-' ? *cache_digest(arena, path) == '-' : file_holds(path, bytes + offset, length));
        offset += length;
        struct policy_input input = {arena_strdup(arena, path), arena_strdup(arena, digest)};
        LIST_PUSH(arena, &loaded->inputs, input);
    }
    offset = align_for_blob(offset);
    return good && digest && offset < size ? offset : 0;
}

struct output {
    struct arena *arena;
    LIST(char) bytes;
};

static void put_bytes(struct output *out, const void *bytes, size_t size)
{
    memcpy(LIST_RESERVE(out->arena, &out->bytes, size) + out->bytes.count, bytes, size);
    out->bytes.count += size;
}

static void put_string(struct output *out, const char *text)
{
    put_bytes(out, text, strlen(text) + 1);
}

/* False if it has changed since it was compiled. */
static bool put_input(struct output *out, const struct policy_input *input)
{
    size_t size = 0;
    bool is_file = *input->digest != '-';
    const char *contents = is_file ? read_regular(out->arena, input->path, &size) : "";
    if (!contents || (is_file && strcmp(sha256_hex(out->arena, contents, size), input->digest) != 0))
        return false;
    put_string(out, input->digest);
    put_string(out, input->path);
    put_string(out, arena_printf(out->arena, "%zu", size));
    put_bytes(out, contents, size);
    return true;
}

/* The entry has the text of its sources, so it is no more readable than they are. */
static void share(const char *path, const struct loaded_policy *loaded)
{
    mode_t mode = 0644;
    gid_t group = 0;
    struct stat status;

    for (size_t i = 0; i < loaded->inputs.count; i++) {
        if (stat(loaded->inputs.items[i].path, &status) != 0 || status.st_mode & S_IROTH)
            continue;
        mode &= status.st_mode & (group && group != status.st_gid ? 0600 : 0640);
        group = status.st_gid;
    }
    if (!group || chown(path, 0, group) == 0)
        chmod(path, mode);
}

void cache_store(const struct cache_entry *entry, const struct loaded_policy *loaded)
{
    AUTO_ARENA struct arena arena = {0};
    struct output out = {.arena = &arena};
    size_t size;
    const void *blob = polrt_policy_bytes(loaded->policy, &size);

    put_string(&out, FORMAT);
    put_string(&out, entry->compiler);
    put_string(&out, loaded->hash);
    for (size_t i = 0; i < loaded->inputs.count; i++)
        if (!put_input(&out, &loaded->inputs.items[i]))
            return;
    put_string(&out, "");
    while (out.bytes.count % BLOB_ALIGNMENT != 0)
        put_string(&out, "");
    put_bytes(&out, blob, size);
    if (file_replace(entry->path, out.bytes.items, out.bytes.count, 0600) && entry->shared)
        share(entry->path, loaded);
}

const char *cache_blob_hash(struct arena *arena, const char *path, const polrt_policy *policy)
{
    size_t size, found_size;
    const void *blob = polrt_policy_bytes(policy, &size);
    struct cache_entry entry = cache_entry_for(arena, "hash", path, path);
    const char *key = arena_printf(arena, FORMAT " %s %s ", entry.compiler, sha256_hex(arena, blob, BLOB_FRONT));

    const char *found = entry.path ? read_regular(arena, entry.path, &found_size) : NULL;
    if (found && strlen(found) == strlen(key) + AUDIT_HASH_LENGTH && strncmp(found, key, strlen(key)) == 0)
        return found + strlen(key);

    struct audit_hash hash = audit_hash_bytes(blob, size);
    const char *text = arena_printf(arena, "%s%s", key, hash.hex);
    if (entry.path && file_make_folders(entry.folder, 0700))
        file_replace(entry.path, text, strlen(text), 0600);
    return text + strlen(key);
}
