/* polrt audit: reading and checking the audit log. */
#include "audit/record.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/console.h"
#include "base/display.h"
#include "base/values.h"
#include "cli/cli.h"
#include "cli/log/log.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FOLLOW_PAUSE_MS = 100, KEEP_GOING = -1 };

static const char help[] = "Usage: polrt audit tail [-n COUNT] [--follow] [FILTER...] [TEXT...]\n"
                           "       polrt audit search [FILTER...] [TEXT...]\n"
                           "       polrt audit stats [FILTER...] [TEXT...]\n"
                           "       polrt audit verify [--from NUMBER] [--anchor HASH]\n\n"
                           "  tail    show the latest records\n"
                           "  search  show every record that fits\n"
                           "  stats   count them, and show which rules stop and ask most\n"
                           "  verify  name the first record that was changed, removed or reordered\n\n"
                           "Filters (a repeated one adds an alternative; each TEXT must occur, in any case):\n"
                           "      --agent NAME       --session NAME       --tool NAME       --rule NAME\n"
                           "      --user NAME        --host NAME          --project DIR     --run ID\n"
                           "      --event launch|launch-refused|end|accept|allow|undo\n"
                           "      --decision allow|watch|ask|webhook|deny\n"
                           "      --since WHEN       an age (2h, 3 days ago), a day (yesterday, monday, 2026-12-26)\n"
                           "      --until WHEN       or a time (9am, 2026-12-26T14:00; local unless it ends in Z)\n\n"
                           "Options:\n"
                           "      --audit-dir DIR    the log's folder (default: ~/.local/state/polc/audit); or a\n"
                           "                         file or tree of collected logs. It may be repeated\n"
                           "      --json             JSON; from tail and search, one record a line\n"
                           "      --full             shorten nothing\n"
                           "  -n, --lines COUNT      how many records tail shows (default: 20)\n"
                           "  -f, --follow           go on showing records as they are written\n"
                           "      --from NUMBER      accept that records before this one were archived\n"
                           "      --anchor HASH      require a record with this hash, noted earlier\n"
                           "  -h, --help             show this help\n";

struct invocation {
    struct arena *arena;
    struct words folders, logs; /* as they were given, and the logs in them */
    bool is_collection;         /* that is anything but one audit folder */
    bool folder_named, json, follow;
    uint64_t count;
    struct audit_style style;
    struct audit_query query;
    struct audit_verify_options verify;
};

/* ---- tail, search and stats ---- */

static int finish_search(struct audit_merge *merge)
{
    if (merge->error)
        console_error("cannot read %s", merge->error);
    if (merge->skipped > 0)
        fprintf(stderr, "polrt: warning: skipped %" PRIu64 " unreadable line%s; run 'polrt audit verify'\n",
                merge->skipped, merge->skipped == 1 ? "" : "s");
    merge->skipped = 0;
    return merge->error ? CLI_FAILURE : 0;
}

static int show_records(const struct invocation *invocation, struct audit_merge *merge, uint64_t after)
{
    while (after > 0 && audit_merge_next(merge))
        after--;
    for (const struct audit_entry *entry; !merge->error && !ferror(stdout) && (entry = audit_merge_next(merge));) {
        AUTO_ARENA struct arena arena = {0};
        json_auto_t *record = audit_entry_parse(entry);
        if (!record)
            merge->skipped++;
        else if (invocation->json)
            puts(audit_json_text(&arena, record));
        else
            audit_show_record(stdout, record, invocation->style);
    }
    return finish_search(merge);
}

static int run_search(const struct invocation *invocation)
{
    AUTO_MERGE struct audit_merge merge;
    audit_merge_open(&merge, &invocation->logs, &invocation->query);
    return show_records(invocation, &merge, 0);
}

static bool is_filtered(const struct audit_query *query)
{
    return query->terms.count > 0 || query->since.text[0] || query->until.text[0];
}

static bool open_tail(const struct invocation *invocation, struct audit_merge *merge)
{
    return audit_merge_open(merge, &invocation->logs, &invocation->query) &&
           (is_filtered(&invocation->query) || audit_merge_seek_last(merge, invocation->count));
}

/* How many records that fit come before the last few. Counting first keeps memory constant. */
static uint64_t count_earlier(const struct invocation *invocation)
{
    AUTO_MERGE struct audit_merge merge;
    uint64_t count = 0;

    if (open_tail(invocation, &merge))
        while (audit_merge_next(&merge))
            count++;
    return count > invocation->count ? count - invocation->count : 0;
}

static int run_tail(const struct invocation *invocation)
{
    uint64_t earlier = is_filtered(&invocation->query) || invocation->is_collection ? count_earlier(invocation) : 0;
    AUTO_MERGE struct audit_merge merge;

    for (open_tail(invocation, &merge);; earlier = 0) {
        int status = show_records(invocation, &merge, earlier);
        if (status != 0 || !invocation->follow || fflush(stdout) != 0)
            return status;
        /* Waiting on the output notices at once when whoever reads it has gone. */
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_PAUSE_MS) > 0)
            return 0;
        audit_merge_refresh(&merge);
    }
}

static int run_stats(const struct invocation *invocation)
{
    AUTO_STATS struct audit_stats stats = {0};
    AUTO_MERGE struct audit_merge merge;

    if (audit_merge_open(&merge, &invocation->logs, &invocation->query))
        for (const struct audit_entry *entry; (entry = audit_merge_next(&merge));)
            audit_stats_add(&stats, entry);
    if (finish_search(&merge) != 0)
        return CLI_FAILURE;
    if (invocation->json)
        audit_stats_show_json(stdout, &stats);
    else
        audit_stats_show(stdout, &stats, invocation->style, isatty(STDOUT_FILENO));
    return 0;
}

/* ---- verify ---- */

static json_t *number_or_null(uint64_t number)
{
    return number > 0 ? json_integer((json_int_t)number) : json_null();
}

static void show_report_json(struct arena *arena, const char *folder, const struct audit_report *report)
{
    bool intact = report->problem == AUDIT_INTACT;
    json_auto_t *result = json_pack("{sb sI sI sI so}", "ok", intact, "records", (json_int_t)report->records, "files",
                                    (json_int_t)report->files, "interrupted", (json_int_t)report->interrupted,
                                    "head_rebuilt", number_or_null(report->head_rebuilt));

    value_set_text(result, "folder", folder);
    if (intact)
        json_object_set_new(result, "hash", report->records > 0 ? json_string(report->last.hash.hex) : json_null());
    else
        json_object_update_new(result, json_pack("{ss so ss? so ss}", "problem", audit_problem_name(report->problem),
                                                 "seq", number_or_null(report->seq), "file",
                                                 report->file.number ? report->file.name : NULL, "line",
                                                 number_or_null(report->line), "message", report->message));
    puts(audit_json_text(arena, result));
}

static void show_report(const struct invocation *invocation, const char *folder, const struct audit_report *report)
{
    if (report->problem == AUDIT_INTACT) {
        if (invocation->is_collection)
            printf("%s: ", display_text(invocation->arena, folder));
        printf("ok: %" PRIu64 " record%s in %zu file%s\n", report->records, report->records == 1 ? "" : "s",
               report->files, report->files == 1 ? "" : "s");
        if (report->records > 0 && !invocation->is_collection)
            printf("last hash: %s\n", report->last.hash.hex);
        if (report->interrupted > 0)
            printf("note: %" PRIu64 " write%s interrupted, as by kill -9 or a crash\n", report->interrupted,
                   report->interrupted == 1 ? " was" : "s were");
        if (report->head_rebuilt > 0)
            printf("note: the head was lost before record %" PRIu64 ", so the log may have been cut off there\n",
                   report->head_rebuilt);
    } else if (report->problem == AUDIT_UNREADABLE) {
        console_error("%s", report->message);
    } else {
        const char *place = display_text(invocation->arena, folder);
        if (report->file.number > 0)
            place = arena_printf(invocation->arena, "%s/%s", place, report->file.name);
        if (report->line > 0)
            place = arena_printf(invocation->arena, "%s:%" PRIu64, place, report->line);
        printf("%s: %s\n", place, report->message);
    }
}

static int run_verify(const struct invocation *invocation)
{
    int status = 0;

    if (invocation->logs.count > 1 && (invocation->verify.from || invocation->verify.anchor))
        return cli_wrong_call("audit", "--from and --anchor are about one log, and there are %zu",
                              invocation->logs.count);
    for (size_t i = 0; i < invocation->logs.count; i++) {
        AUTO_ARENA struct arena arena = {0};
        const char *folder = invocation->logs.items[i];
        struct audit_report report = audit_verify(&arena, folder, invocation->verify);
        if (invocation->json)
            show_report_json(&arena, invocation->is_collection ? folder : NULL, &report);
        else
            show_report(invocation, folder, &report);
        status = report.problem == AUDIT_INTACT ? status : CLI_FAILURE;
    }
    return status;
}

/* ---- The command line ---- */

/* The letters stand for long options too; only those in the string given to getopt_long can be typed. */
static const struct option options[] = {
    {"audit-dir", required_argument, NULL, 'D'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {"full", no_argument, NULL, 'l'},
    {"agent", required_argument, NULL, 'm'},
    {"session", required_argument, NULL, 'm'},
    {"tool", required_argument, NULL, 'm'},
    {"rule", required_argument, NULL, 'm'},
    {"user", required_argument, NULL, 'm'},
    {"host", required_argument, NULL, 'm'},
    {"event", required_argument, NULL, 'm'},
    {"project", required_argument, NULL, 'p'},
    {"run", required_argument, NULL, 'r'},
    {"decision", required_argument, NULL, 'd'},
    {"since", required_argument, NULL, 's'},
    {"until", required_argument, NULL, 'u'},
    {"lines", required_argument, NULL, 'n'},
    {"follow", no_argument, NULL, 'f'},
    {"from", required_argument, NULL, 'F'},
    {"anchor", required_argument, NULL, 'A'},
    {0},
};

static const struct action {
    const char *name;
    int (*run)(const struct invocation *invocation);
    const char *options;
} actions[] = {
    {"tail", run_tail, "Djlmprdsunf"},
    {"search", run_search, "Djlmprdsu"},
    {"stats", run_stats, "Djlmprdsu"},
    {"verify", run_verify, "DjFA"},
};

static bool parse_number(const char *text, uint64_t *out)
{
    char *end;
    *out = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && *end == '\0' && *out < INT64_MAX;
}

static bool is_decision(const char *text)
{
    for (int decision = POLRT_ALLOW; decision <= POLRT_DENY; decision++)
        if (strcmp(text, polrt_decision_name((enum polrt_decision)decision)) == 0)
            return true;
    return false;
}

/* Returns what the option needs if `value` is not that; else NULL. */
static const char *take_option(struct invocation *invocation, const struct option *option, const char *value)
{
    struct audit_query *query = &invocation->query;

    switch (option->val) {
    case 'D':
        words_add(invocation->arena, &invocation->folders, value, NULL);
        invocation->folder_named = true;
        return *value ? NULL : "a folder";
    case 'j':
        invocation->json = true;
        return NULL;
    case 'l':
        invocation->style.full = true;
        return NULL;
    case 'f':
        invocation->follow = true;
        return NULL;
    case 'p':
        audit_query_project(invocation->arena, query, value);
        return *value ? NULL : "a folder";
    case 'r':
        audit_query_run(invocation->arena, query, value);
        return *value ? NULL : "a run's ID";
    case 's':
    case 'u':
        return audit_time_parse(value, clock_wall_ms(), option->val == 's' ? &query->since : &query->until)
                   ? NULL
                   : "an age such as 2h, a day such as yesterday, or a time such as 2026-12-26T14:00";
    case 'n':
    case 'F':
        return parse_number(value, option->val == 'n' ? &invocation->count : &invocation->verify.from) ? NULL
                                                                                                       : "a number";
    case 'A':
        invocation->verify.anchor = value;
        return strspn(value, "0123456789abcdef") == AUDIT_HASH_LENGTH && !value[AUDIT_HASH_LENGTH]
                   ? NULL
                   : "a record's hash of 64 hexadecimal digits";
    default:
        audit_query_member(invocation->arena, query, option->name, value);
        return option->val != 'd' || is_decision(value) ? NULL : "allow, watch, ask, webhook or deny";
    }
}

/* Returns KEEP_GOING, or the exit status. */
static int parse_arguments(struct invocation *invocation, const struct action **action, int argc, char **argv)
{
    LIST(const struct option *) given = {0};

    for (int index = -1, found; (found = getopt_long(argc, argv, ":fhn:", options, &index)) != -1; index = -1) {
        if (found == 'h')
            return fputs(help, stdout) < 0 ? CLI_FAILURE : 0;
        if (found == '?' || found == ':')
            return cli_wrong_option("audit", found, argv);
        const struct option *option = &options[index < 0 ? 0 : index];
        while (option->val != found)
            option++;
        const char *needed = take_option(invocation, option, optarg);
        if (needed)
            return cli_wrong_call("audit", "--%s takes %s, not '%s'", option->name, needed,
                                  display_text(invocation->arena, optarg));
        LIST_PUSH(invocation->arena, &given, option);
    }

    for (size_t i = 0; optind < argc && i < COUNT_OF(actions); i++)
        if (strcmp(argv[optind], actions[i].name) == 0)
            *action = &actions[i];
    if (!*action)
        return cli_wrong_call("audit", "expected tail, search, stats or verify");
    for (size_t i = 0; i < given.count; i++)
        if (!strchr((*action)->options, given.items[i]->val))
            return cli_wrong_call("audit", "%s does not take --%s", (*action)->name, given.items[i]->name);
    for (int i = optind + 1; i < argc; i++) {
        if ((*action)->run == run_verify)
            return cli_wrong_call("audit", "verify takes no operand; name a folder with --audit-dir");
        audit_query_text(invocation->arena, &invocation->query, argv[i]);
    }
    return KEEP_GOING;
}

/* A user who has not yet wrapped anything has no folder, and so no records. False, having said why, on failure. */
static bool find_logs(struct invocation *invocation, const struct action *action)
{
    struct arena *arena = invocation->arena;

    for (size_t i = 0; i < invocation->folders.count; i++) {
        size_t before = invocation->logs.count;
        const char *folder = invocation->folders.items[i],
                   *unlisted = audit_find_logs(arena, folder, &invocation->logs);
        bool is_top = unlisted && strcmp(unlisted, folder) == 0;
        bool is_to_come = is_top && errno == ENOENT && (invocation->follow || !invocation->folder_named);

        if (unlisted && !is_to_come && (action->run != run_verify || !is_top)) {
            console_error("cannot read %s: %s", display_text(arena, unlisted), strerror(errno));
            return false;
        }
        if (is_to_come && action->run != run_verify)
            fprintf(stderr, "polrt: no audit log in %s yet\n", display_text(arena, folder));
        if (invocation->logs.count == before)
            words_add(arena, &invocation->logs, folder, NULL);
        struct stat status;
        invocation->is_collection |= i > 0 || invocation->logs.items[before] != folder ||
                                     (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode));
    }
    invocation->style.names_user = invocation->is_collection;
    return true;
}

int audit_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct invocation invocation = {.arena = &arena, .count = 20, .style.colour = display_has_colour(stdout)};
    const struct action *action = NULL;

    int status = parse_arguments(&invocation, &action, argc, argv);
    if (status != KEEP_GOING || !action)
        return status;
    if (!invocation.folder_named)
        words_add(&arena, &invocation.folders, audit_default_folder(&arena), NULL);
    if (!invocation.folders.count)
        return cli_wrong_call("audit", "HOME is not set, so name the log's folder with --audit-dir");
    return find_logs(&invocation, action) ? action->run(&invocation) : CLI_FAILURE;
}
