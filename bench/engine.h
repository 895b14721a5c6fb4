/* What the topics that time libpolrt in this process share. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include "bench.h"
#include "engine/blob/blob.h"

struct engine {
    const struct bench *bench;
    polrt_policy *policy;
    polrt_scratch *scratch;
    LIST(const struct blob_pattern *) patterns; /* the globs, substrings, regexes and exceptions for commands */
    size_t hits;                                /* of the last pass over the commands */
};

struct engine engine_open(const struct bench *bench);
void engine_close(struct engine *engine);
#define AUTO_ENGINE __attribute__((cleanup(engine_close)))

/* A call from the project, which lacks only its command. */
struct polrt_call engine_exec_call(const struct engine *engine);

/* Such as "0.25 µs a command", from the time of one pass over them all. */
const char *engine_pace(const struct engine *engine, double seconds);

#endif
