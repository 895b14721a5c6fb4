#include "names.h"

#include <sodium.h>
#include <stdbool.h>
#include <string.h>

struct name_slot {
    const char *name;
    const void *value;
};

/* The key is random so that no policy can be written to make its names collide. Nothing depends on the slots' order. */
static uint64_t hash_name(const char *name)
{
    static unsigned char key[crypto_shorthash_KEYBYTES];
    static bool keyed;
    if (!keyed) {
        randombytes_buf(key, sizeof key);
        keyed = true;
    }
    uint64_t hash = 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name), key);
    return hash;
}

static struct name_slot *find_slot(const struct names *names, const char *name)
{
    for (uint64_t probe = hash_name(name);; probe++) {
        struct name_slot *slot = &names->slots[probe & (names->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0)
            return slot;
    }
}

static void grow(struct arena *arena, struct names *names)
{
    struct names old = *names;
    names->capacity = old.capacity ? old.capacity * 2 : 8;
    names->slots = ARENA_NEW(arena, struct name_slot, names->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].name)
            *find_slot(names, old.slots[i].name) = old.slots[i];
    }
}

const void *names_get(const struct names *names, const char *name)
{
    return names->count ? find_slot(names, name)->value : NULL;
}

const void *names_put(struct arena *arena, struct names *names, const char *name, const void *value)
{
    if (names->count * 2 >= names->capacity)
        grow(arena, names);
    struct name_slot *slot = find_slot(names, name);
    const void *replaced = slot->value;
    names->count += !slot->name;
    *slot = (struct name_slot){name, value};
    return replaced;
}
