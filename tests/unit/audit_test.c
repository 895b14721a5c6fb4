/* The writer, checked by the readers. tests/e2e/test_audit.py checks those against a second writer. */
#include "../random.h"
#include "audit/record.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "cli/log/log.h"
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define FIRST_FILE "1970-01-01.000001.jsonl"

enum { DAY_MS = 24 * 3600 * 1000 };

static struct arena arena;
static const char *scratch, *folder;
static struct audit *audit;
static int64_t now_ms;

static int64_t test_clock(void)
{
    return now_ms;
}

static void reopen(uint64_t rotate_size)
{
    audit_close(audit);
    audit = audit_open(&(struct audit_options){.folder = folder, .rotate_size = rotate_size, .clock_ms = test_clock});
}

static int set_up(void **state)
{
    (void)state;
    scratch = mkdtemp(arena_strdup(&arena, "/tmp/polc-audit-XXXXXX"));
    folder = arena_printf(&arena, "%s/state/audit", scratch);
    now_ms = 1234;
    reopen(0);
    return audit_error(audit) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    audit_close(audit);
    audit = NULL;
    int result = nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&arena);
    return result;
}

static const char *in_folder(const char *name)
{
    return arena_printf(&arena, "%s/%s", folder, name);
}

static char *contents(const char *name)
{
    size_t size;
    char *text = file_read(&arena, in_folder(name), SIZE_MAX, &size);
    assert_non_null(text);
    return text;
}

static void overwrite(const char *name, const char *text, size_t size)
{
    AUTO_FD int fd = open(in_folder(name), O_WRONLY | O_TRUNC | O_CLOEXEC);
    assert_true(file_write_all(fd, text, size));
}

static bool append_call(struct polrt_call call)
{
    return audit_append(audit,
                        &(struct audit_record){.call = &call, .verdict = &(struct polrt_verdict){.message = ""}});
}

static bool append(const char *command)
{
    return append_call((struct polrt_call){.tool = "exec", .command = command});
}

static void append_many(int count)
{
    for (int i = 0; i < count; i++)
        assert_true(append("true"));
}

static struct audit_report expect(enum audit_problem problem, uint64_t records)
{
    struct audit_report report = audit_verify(&arena, folder, (struct audit_verify_options){0});
    assert_string_equal(audit_problem_name(report.problem), audit_problem_name(problem));
    assert_int_equal(report.records, records);
    return report;
}

static const char *last_member(const char *key)
{
    AUTO_READER struct audit_reader reader;
    assert_true(audit_reader_open(&reader, folder) && audit_reader_seek_last(&reader, 1));
    struct audit_entry entry;
    assert_true(
        audit_search_next(&(struct audit_search){&reader, &(struct audit_query){.terms.count = 0}, 0, false}, &entry));
    json_auto_t *record = audit_entry_parse(&entry);
    assert_non_null(audit_member(record, key));
    if (audit_key_named(key) != AUDIT_KEY_COUNT)
        assert_string_equal(audit_spelling_read(&arena, entry.spellings[audit_key_named(key)]),
                            audit_member(record, key));
    return arena_strdup(&arena, audit_member(record, key));
}

static void a_record_has_every_key_and_no_secret(void **state)
{
    struct polrt_call call = {.tool = "exec",
                              .command = "ls; TOKEN=abc rm x",
                              .cwd = "/p",
                              .agent = "aider",
                              .session = "s",
                              .agent_depth = 2};
    struct polrt_verdict verdict = {.decision = POLRT_ASK,
                                    .policy = "no-rm",
                                    .message = "Sure?",
                                    .file = "p.yml",
                                    .line = 7,
                                    .subject = "TOKEN=abc rm x"};
    const char *start = arena_printf(
        &arena,
        "{\"v\":2,\"seq\":1,\"time\":\"1970-01-01T00:00:01.234Z\",%s,\"session\":\"s\",\"agent\":\"aider\","
        "\"tool\":\"exec\",\"command\":\"ls; TOKEN=[REDACTED] rm x\",\"cwd\":\"/p\",\"decision\":\"ask\","
        "\"rule\":\"no-rm\",\"source\":\"p.yml:7\",\"subject\":\"TOKEN=[REDACTED] rm x\",\"message\":\"Sure?\","
        "\"approval\":\"denied\",\"mode\":\"monitor\",\"via\":\"shim\",\"policy_hash\":\"ab\",\"agent_depth\":2,"
        "\"prev\":\"0000",
        audit_origin_members(&arena, NULL, NULL));
    struct stat status;

    (void)state;
    assert_true(audit_append(audit, &(struct audit_record){&call, &verdict, "shim", true, "ab", .approval = "denied"}));
    assert_string_equal(arena_copy(&arena, contents(FIRST_FILE), strlen(start)), start);
    expect(AUDIT_INTACT, 1);
    assert_true(stat(in_folder(FIRST_FILE), &status) == 0 && (status.st_mode & 077) == 0);
}

static void every_kind_of_call_is_recorded_as_text(void **state)
{
    (void)state;
    assert_true(append_call((struct polrt_call){.tool = "exec", .argv = (const char *[]){"rm", "a b", "", NULL}}));
    assert_string_equal(last_member("command"), "rm 'a b' ''");
    assert_true(append_call(
        (struct polrt_call){.tool = "read", .params = &(struct polrt_param){"file_path", "/a"}, .param_count = 1}));
    assert_string_equal(last_member("path"), "/a");
    assert_true(append("\033[2J\x7f\xc2\x9b\n\xff"));
    assert_string_equal(last_member("command"), "\033[2J\x7f\xc2\x9b\n\xef\xbf\xbd");
    assert_non_null(strstr(contents(FIRST_FILE), "\"\\u001B[2J\\u007f\\u009B\\n\\uFFFD\""));
}

static void the_longest_record_can_be_read(void **state)
{
    enum { SIZE = 2 * AUDIT_COMMAND_LIMIT };
    char *text = memset(arena_alloc(&arena, SIZE + 1, 1), 1, SIZE);
    struct polrt_call call = {.tool = text,
                              .command = text,
                              .path = text,
                              .url = text,
                              .executable = text,
                              .agent = text,
                              .session = text,
                              .cwd = text};
    struct polrt_verdict verdict = {
        .decision = POLRT_DENY, .policy = text, .message = text, .file = text, .subject = text + 1};

    (void)state;
    assert_true(audit_append(audit, &(struct audit_record){&call, &verdict, text, false, text, text, .program = text}));
    expect(AUDIT_INTACT, 1);
    assert_int_equal(strlen(last_member("command")), AUDIT_COMMAND_LIMIT);
    assert_non_null(strstr(contents(FIRST_FILE), "\"truncated\":true"));
}

static void files_rotate_by_day_and_size(void **state)
{
    (void)state;
    append_many(2);
    now_ms += DAY_MS;
    append_many(2);
    assert_int_equal(expect(AUDIT_INTACT, 4).files, 2);
    reopen(1);
    append_many(1);
    now_ms -= DAY_MS; /* the clock is set back */
    append_many(1);
    assert_int_equal(expect(AUDIT_INTACT, 6).files, 4);
    assert_non_null(strstr(contents("1970-01-02.000003.jsonl"), "\"seq\":5,"));
    assert_non_null(strstr(contents("1970-01-01.000004.jsonl"), "\"seq\":6,"));
}

static void several_processes_share_one_chain(void **state)
{
    enum { WRITERS = 4, EACH = 250, ALL = WRITERS * EACH };
    bool seen[ALL] = {0};

    (void)state;
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        for (int i = 0; i < EACH; i++) {
            if (i == 0 || writer % 2) /* as a hook does */
                reopen(20000);
            if (!append(arena_printf(&arena, "%d", writer * EACH + i)))
                _exit(1);
        }
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_true(expect(AUDIT_INTACT, ALL).files > 10);

    AUTO_READER struct audit_reader reader;
    struct audit_search search = {.reader = &reader, .query = &(struct audit_query){.terms.count = 0}};
    assert_true(audit_reader_open(&reader, folder));
    for (struct audit_entry entry; audit_search_next(&search, &entry);) {
        long number = strtol(entry.spellings[AUDIT_KEY_command].at, NULL, 10);
        assert_false(seen[number]);
        seen[number] = true;
    }
}

static void a_write_may_stop_at_any_byte(void **state)
{
    (void)state;
    append_many(2);
    const char *head = contents("head");
    size_t before = strlen(contents(FIRST_FILE));
    append_many(1);
    const char *log = contents(FIRST_FILE);

    for (size_t size = before + 1; size <= strlen(log); size++) {
        bool whole = size == strlen(log);
        overwrite(FIRST_FILE, log, size);
        overwrite("head", head, strlen(head));
        assert_int_equal(expect(AUDIT_INTACT, 2 + whole).interrupted, !whole);
        append_many(1);
        assert_int_equal(expect(AUDIT_INTACT, 3 + whole).interrupted, !whole);
    }
}

static void killed_writers_lose_no_finished_record(void **state)
{
    const char *command = memset(arena_alloc(&arena, 20001, 1), 'x', 20000);
    uint64_t seed = 1, finished = 0;

    (void)state;
    for (int round = 0; round < 30; round++) {
        int told[2];
        char byte = 0;
        assert_int_equal(pipe(told), 0);
        pid_t child = fork();
        if (child == 0) {
            reopen(100000);
            while (append(command) && write(told[1], &byte, 1) == 1)
                continue;
            _exit(1);
        }
        close(told[1]);
        assert_int_equal(read(told[0], &byte, 1), 1);
        usleep((useconds_t)random_below(&seed, 1000));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        for (finished++; read(told[0], &byte, 1) == 1;)
            finished++;
        close(told[0]);

        struct audit_report report = audit_verify(&arena, folder, (struct audit_verify_options){0});
        assert_int_equal(report.problem, AUDIT_INTACT);
        assert_in_range(report.records, finished, finished + 1);
        finished = report.records;
    }
}

/* A limit on file size cuts a write short just as a full disk does. */
static void a_failed_write_is_reported_and_undone(void **state)
{
    struct rlimit old, tight;

    (void)state;
    append_many(2);
    const char *before = contents(FIRST_FILE);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &old);
    tight = (struct rlimit){strlen(before) + 50, old.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    bool added = append("true");
    setrlimit(RLIMIT_FSIZE, &old);

    assert_false(added);
    assert_non_null(strstr(audit_error(audit), strerror(EFBIG)));
    assert_string_equal(contents(FIRST_FILE), before);
    append_many(1);
    assert_null(audit_error(audit));
    expect(AUDIT_INTACT, 3);
}

static void a_folder_that_cannot_be_made_is_reported(void **state)
{
    (void)state;
    folder = in_folder("head/\033");
    reopen(0);
    assert_non_null(strstr(audit_error(audit), "head/\\x1b: Not a directory"));
    assert_false(append("true"));
}

static void a_link_in_the_folder_is_not_followed(void **state)
{
    (void)state;
    assert_int_equal(symlink("elsewhere", in_folder(FIRST_FILE)), 0);
    assert_false(append("true"));
    assert_int_not_equal(access(in_folder("elsewhere"), F_OK), 0);
}

static void later_records_do_not_cover_up_a_cut(void **state)
{
    (void)state;
    append_many(3);
    const char *log = contents(FIRST_FILE), *head = contents("head");
    size_t one = strcspn(log, "\n") + 1;

    for (size_t extra = 0; extra <= 10; extra += 10) {
        overwrite(FIRST_FILE, log, one + extra);
        overwrite("head", head, strlen(head));
        assert_int_equal(expect(AUDIT_CUT_OFF, 1).seq, 2);
        append_many(1);
        assert_int_equal(expect(extra ? AUDIT_CHANGED : AUDIT_REMOVED, 1).seq, 2);
    }
    assert_int_equal(unlink(in_folder(FIRST_FILE)), 0);
    append_many(1);
    assert_int_equal(expect(AUDIT_REMOVED, 0).seq, 1);
}

static void a_lost_or_stale_head_is_rebuilt(void **state)
{
    (void)state;
    reopen(1);
    append_many(1);
    const char *stale = contents("head");
    append_many(2);
    overwrite("head", stale, strlen(stale));
    append_many(1);
    assert_int_equal(expect(AUDIT_INTACT, 4).head_rebuilt, 0);

    assert_int_equal(unlink(in_folder("head")), 0);
    expect(AUDIT_NO_HEAD, 4);
    append_many(1);
    assert_int_equal(expect(AUDIT_INTACT, 5).head_rebuilt, 5);
}

static void a_removed_folder_is_made_again(void **state)
{
    (void)state;
    append_many(2);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    append_many(1);
    expect(AUDIT_INTACT, 1);
}

static void a_later_format_is_left_alone(void **state)
{
    (void)state;
    overwrite("head", "polrt-audit 2 ", strlen("polrt-audit 2 "));
    assert_false(append("true"));
    assert_non_null(strstr(audit_error(audit), "later version"));
    expect(AUDIT_NEWER, 0);
}

static void any_changed_byte_is_found(void **state)
{
    (void)state;
    append_many(3);
    char *log = contents(FIRST_FILE);
    size_t size = strlen(log);

    for (size_t i = 0, line = 1; i < size; line += log[i++] == '\n') {
        log[i] ^= 1;
        overwrite(FIRST_FILE, log, size);
        log[i] ^= 1;
        assert_int_equal(expect(i == size - 1 ? AUDIT_CUT_OFF : AUDIT_CHANGED, line - 1).seq, line);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_record_has_every_key_and_no_secret),
        TEST(every_kind_of_call_is_recorded_as_text),
        TEST(the_longest_record_can_be_read),
        TEST(files_rotate_by_day_and_size),
        TEST(several_processes_share_one_chain),
        TEST(a_write_may_stop_at_any_byte),
        TEST(killed_writers_lose_no_finished_record),
        TEST(a_failed_write_is_reported_and_undone),
        TEST(a_folder_that_cannot_be_made_is_reported),
        TEST(a_link_in_the_folder_is_not_followed),
        TEST(later_records_do_not_cover_up_a_cut),
        TEST(a_lost_or_stale_head_is_rebuilt),
        TEST(a_removed_folder_is_made_again),
        TEST(a_later_format_is_left_alone),
        TEST(any_changed_byte_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
