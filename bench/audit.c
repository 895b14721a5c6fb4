/* What a record costs to write, and how fast `polrt audit` reads a million of them. */
#include "audit/audit.h"
#include "base/cleanup.h"
#include "bench.h"

#include <fcntl.h>
#include <string.h>

enum { BATCH = 100 };

struct writer {
    const struct bench *bench;
    struct audit_options options;
    struct audit *audit;
    size_t written;
};

/* One record in a hundred is a denial. */
static void append(struct writer *writer, struct audit *audit)
{
    static const struct polrt_verdict allowed = {.decision = POLRT_ALLOW, .message = ""};
    static const struct polrt_verdict denied = {
        .decision = POLRT_DENY, .policy = "no-force-push", .message = "Ask first", .file = "rules.yml", .line = 12};
    const struct bench *bench = writer->bench;
    struct polrt_call call = {
        .tool = "exec",
        .command = bench->commands.items[writer->written % bench->commands.count].text,
        .session = "bench",
        .cwd = bench->project,
    };
    struct audit_record record = {
        .call = &call,
        .verdict = writer->written++ % 100 == 0 ? &denied : &allowed,
        .via = "shim",
        .policy_hash = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
    };

    if (!audit_append(audit, &record))
        bench_fail("%s", audit_error(audit));
}

static void append_batch(void *context)
{
    struct writer *writer = context;
    for (int i = 0; i < BATCH; i++)
        append(writer, writer->audit);
}

static void reopen_batch(void *context)
{
    struct writer *writer = context;
    for (int i = 0; i < BATCH; i++) {
        struct audit *audit = audit_open(&writer->options);
        append(writer, audit);
        audit_close(audit);
    }
}

static void write_batch(void *fd)
{
    static const char line[500];
    for (int i = 0; i < BATCH; i++)
        if (write(*(int *)fd, line, sizeof line) < 0)
            bench_fail("cannot write: %s", strerror(errno));
}

static void report_appends(const struct bench *bench, struct writer *writer)
{
    AUTO_FD int plain = open("plain.log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    struct contender contenders[] = {{append_batch, writer, 0}, {reopen_batch, writer, 0}, {write_batch, &plain, 0}};

    bench_race(bench, contenders, COUNT_OF(contenders), 200);
    bench_report_ratio(bench, "appending a record beside a bare write", contenders[0].seconds / (double)BATCH,
                       contenders[2].seconds / (double)BATCH, 0);
    bench_report_ratio(bench, "opening, appending, closing beside it", contenders[1].seconds / (double)BATCH,
                       contenders[2].seconds / (double)BATCH, 0);
}

static void report_readers(const struct bench *bench, const struct writer *writer)
{
    const char *polrt = bench_program(bench, "polrt"), *folder = writer->options.folder;
    struct {
        const char *name;
        struct process process;
        double at_most;
    } readers[] = {
        {"cat", {.argv = (const char *[]){"sh", "-c", "cat \"$0\"/*.jsonl | wc -l", folder, NULL}}, 0},
        {"audit verify", {.argv = (const char *[]){polrt, "audit", "verify", "--audit-dir", folder, NULL}}, 0},
        {"audit search --decision deny",
         {.argv = (const char *[]){polrt, "audit", "search", "--decision", "deny", "--audit-dir", folder, NULL}},
         0},
        {"audit search TEXT",
         {.argv = (const char *[]){polrt, "audit", "search", "force", "--audit-dir", folder, NULL}},
         0},
        {"audit stats", {.argv = (const char *[]){polrt, "audit", "stats", "--audit-dir", folder, NULL}}, 4},
    };
    struct contender contenders[COUNT_OF(readers)];

    for (size_t i = 0; i < COUNT_OF(readers); i++)
        contenders[i] = (struct contender){bench_run_process, &readers[i].process, 0};
    bench_race(bench, contenders, COUNT_OF(readers), 3);
    for (size_t i = 1; i < COUNT_OF(readers); i++)
        bench_report_ratio(
            bench,
            arena_printf(bench->arena, "%s of %zu records, beside cat | wc -l", readers[i].name, writer->written),
            contenders[i].seconds, contenders[0].seconds, readers[i].at_most);
}

void bench_audit(const struct bench *bench)
{
    struct writer writer = {.bench = bench,
                            .options = {.folder = "million", .project = bench->project, .run = "0xg5xhxn-gh7rz"}};

    writer.audit = audit_open(&writer.options);
    report_appends(bench, &writer);
    while (writer.written < (bench->quick ? 1000 : 1000000))
        append(&writer, writer.audit);
    audit_close(writer.audit);
    report_readers(bench, &writer);
}
