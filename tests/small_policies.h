/* Small random policies over the letters a and b, and all the short calls that tell them apart. */
#ifndef TESTS_SMALL_POLICIES_H
#define TESTS_SMALL_POLICIES_H

#include "base/arena.h"
#include "random.h"

#include <polrt.h>

struct generator {
    struct arena *arena;
    uint64_t random;
};

#define PICK(generator, ...) RANDOM_ITEM(&(generator)->random, ((const char *const[]){__VA_ARGS__}))

bool one_in(struct generator *generator, size_t odds);

/* As YAML, in which each rule is one line. */
const char *random_rule(struct generator *generator);
const char *random_policy(struct generator *generator);

struct probe {
    struct polrt_call call;
    bool plain; /* one command, spelt in the only way that it can be */
};

typedef LIST(struct probe) probe_list;

/* They are made in the project /b, with /a for a home. */
probe_list all_probes(struct arena *arena);

/* Takes the other side of the conditions on the caller, in turns. */
void vary_caller(struct polrt_call *call, size_t turn);

#endif
