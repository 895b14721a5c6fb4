/* What polc --explain costs from YAML, beside a policy that is compiled already. */
#include "base/words.h"
#include "bench.h"
#include "checkout.h"

static void race(const struct bench *bench, const char *name, const char *policy)
{
    const char *polc = bench_program(bench, "polc"), *line = "git push --force origin main";

    bench_run_process(&(struct process){.argv = WORDS(polc, policy, "-o", "../explain.bin")});
    bench_report_processes(bench, name, (struct process){.argv = WORDS(polc, policy, "--explain", line)},
                           (struct process){.argv = WORDS(polc, "../explain.bin", "--explain", line)}, 200, 1.5);
}

void bench_explain(const struct bench *bench)
{
    checkout_enter(bench, "explain", CHECKOUT_FILES, 1);
    race(bench, "--explain from YAML, beside a blob", bench->policy);
    race(bench, "the same with the starter policy", ".stonewall.yml");
    checkout_leave(bench, "explain");
}
