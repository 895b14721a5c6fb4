/* Whether judging a line takes time and memory in step with its length, for each way in which a line can be long. */
#include "engine.h"

#include "base/cleanup.h"
#include "engine/scratch.h"

enum { USUAL_PIECES = 200, TIMES = 10, ROUNDS = 21 };

static const struct shape {
    const char *name, *start, *piece, *end;
} shapes[] = {
    {"a here-document", "cat > f <<EOF\n", "    if (x > $limit) return 'a line';\n", "EOF"},
    {"operands", "rm -f", " build/a.o", ""},
    {"a list", "true", "; (cd src && make -j2 >log)", ""},
    {"a pipeline", "cat f", " | sed s/a/b/", ""},
    {"substitutions", "echo", " \"$(date +%s)\"", ""},
    {"a script for eval", "eval '", "x=1; echo $x; ", "'"},
};

struct trial {
    const struct engine *engine;
    const char *line;
    size_t memory;
};

static struct trial trial_of(const struct engine *engine, const struct shape *shape, size_t pieces)
{
    char *line = arena_alloc(engine->bench->arena,
                             strlen(shape->start) + pieces * strlen(shape->piece) + strlen(shape->end) + 1, 1);
    char *end = stpcpy(line, shape->start);

    while (pieces--)
        end = stpcpy(end, shape->piece);
    stpcpy(end, shape->end);
    return (struct trial){engine, line, 0};
}

static void judge(void *context)
{
    struct trial *trial = context;
    const struct engine *engine = trial->engine;
    struct polrt_call call = engine_exec_call(engine);

    call.command = trial->line;
    const struct polrt_verdict *verdict = polrt_decide(engine->policy, engine->scratch, &call);
    if (verdict->cause == POLRT_BY_LIMIT)
        bench_fail("%s", verdict->message);
    trial->memory = (size_t)(engine->scratch->next - engine->scratch->start);
}

void bench_growth(const struct bench *bench)
{
    AUTO_ENGINE struct engine engine = engine_open(bench);

    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        struct trial large = trial_of(&engine, shape, (size_t)USUAL_PIECES * TIMES),
                     usual = trial_of(&engine, shape, USUAL_PIECES);
        struct contender both[] = {{judge, &large, 0}, {judge, &usual, 0}};

        bench_race_on_cpu(bench, both, 2, ROUNDS);
        const char *detail = arena_printf(
            bench->arena, "%s for %zu bytes beside %s; %.1f times the memory", bench_duration(bench, both[0].seconds),
            strlen(large.line), bench_duration(bench, both[1].seconds), (double)large.memory / (double)usual.memory);
        bench_report(bench, (struct row){arena_printf(bench->arena, "ten times the length: %s", shape->name),
                                         both[0].seconds / both[1].seconds, "x the time", BAR_AT_MOST, 15, detail});
    }
}
