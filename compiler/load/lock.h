/* The pins of a policy's remote includes and the cache of their content, in Stonewall's layout:
 *
 *     .stonewall/lock.yml
 *     .stonewall/cache/remote-policies/NAME-SHA256.yml
 */
#ifndef COMPILER_LOAD_LOCK_H
#define COMPILER_LOAD_LOCK_H

#include "load/load.h"

struct pin {
    const char *url, *sha256;
    const char *fetched; /* RFC 3339, or NULL */
};

typedef LIST(struct pin) pin_list;

struct lock {
    const char *folder, *path, *cache_folder;
    bool broken; /* it is there but cannot be read, which has been reported */
    pin_list pins;
};

/* The lock beside the loader's policy, which is read on the first call. A missing one has no pins. */
const struct lock *lock_open(struct loader *loader);

/* NULL if the URL has no pin. */
const struct pin *lock_find(const pin_list *pins, const char *url);

const char *lock_cache_path(struct arena *arena, const struct lock *lock, const struct pin *pin);

/* Each returns false with the cause in errno. A lock with no pins is deleted. */
bool lock_write(struct arena *arena, const struct lock *lock, const pin_list *pins);
bool lock_write_cache(struct arena *arena, const struct lock *lock, const struct pin *pin, struct bytes content);

#endif
