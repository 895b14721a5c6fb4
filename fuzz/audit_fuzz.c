/* Any bytes as an audit folder, read by everything that reads one; and the same bytes as a command to record.
 * What comes before the first NUL is the log's one file, and what follows is its head. */
#include "audit/record.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "cli/log/log.h"
#include "fuzz.h"

#include <fcntl.h>
#include <string.h>

#define LOG_NAME "1970-01-01.000001.jsonl"

static char path[] = "/tmp/polc-fuzz-XXXXXX";
static int folder = -1;

static void empty_folder(void)
{
    AUTO_ARENA struct arena arena = {0};
    struct audit_files files;

    FUZZ_CHECK(audit_files_list(&arena, folder, &files));
    for (size_t i = 0; i < files.list.count; i++)
        unlinkat(folder, files.list.items[i].name, 0);
    unlinkat(folder, AUDIT_HEAD_NAME, 0);
}

static void remove_folder(void)
{
    empty_folder();
    rmdir(path);
}

static void put(const char *name, const void *bytes, size_t size)
{
    AUTO_FD int fd = audit_open_file(folder, name, O_WRONLY | O_CREAT);
    FUZZ_CHECK(fd >= 0 && file_write_all(fd, bytes, size));
}

static void check_printable(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        FUZZ_CHECK(text[i] == '\n' || ((unsigned char)text[i] >= ' ' && text[i] != 0x7f));
}

/* Jansson must find the same, unless a key is repeated or has an escape, or there are spaces. */
static void check_members(struct arena *arena, const struct audit_entry *entry)
{
    json_auto_t *record = json_loadb(entry->line.at, entry->line.length, JSON_REJECT_DUPLICATES, NULL);
    bool is_as_written = record && text_is(entry->line, audit_json_text(arena, record));
#define X(name)                                                                                    \
    FUZZ_CHECK(!record || !(is_as_written || entry->spellings[AUDIT_KEY_##name].at) ||             \
               text_equal(text_of(audit_spelling_read(arena, entry->spellings[AUDIT_KEY_##name])), \
                          text_of(audit_member(record, #name))));
    AUDIT_KEYS(X)
#undef X
}

static void read_everything(struct arena *arena)
{
    AUTO_READER struct audit_reader reader;
    AUTO_STATS struct audit_stats stats = {0};
    struct audit_search search = {.reader = &reader, .query = &(struct audit_query){.terms.count = 0}};
    char *shown;
    size_t size;
    FILE *out = open_memstream(&shown, &size);

    FUZZ_CHECK(out && audit_reader_open(&reader, path) && audit_reader_seek_last(&reader, 5));
    for (struct audit_entry entry; audit_search_next(&search, &entry);) {
        json_auto_t *record = audit_entry_parse(&entry);
        audit_stats_add(&stats, &entry);
        if (!record)
            continue;
        check_members(arena, &entry);
        audit_show_record(out, record, (struct audit_style){0});
        fputs(audit_json_text(arena, record), out);
    }
    audit_stats_show(out, &stats, (struct audit_style){0}, true);
    audit_stats_show_json(out, &stats);
    fclose(out);
    check_printable(shown, size);
    free(shown);
}

static int64_t first_day(void)
{
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (folder < 0) {
        FUZZ_CHECK(mkdtemp(path) && (folder = open(path, O_RDONLY | O_CLOEXEC)) >= 0);
        atexit(remove_folder);
    }
    AUTO_ARENA struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    size_t length = strlen(text);

    empty_folder();
    put(LOG_NAME, text, length);
    if (length < size)
        put(AUDIT_HEAD_NAME, text + length + 1, size - length - 1);
    struct audit_report before = audit_verify(&arena, path, (struct audit_verify_options){0});
    read_everything(&arena);

    struct audit *audit = audit_open(&(struct audit_options){.folder = path, .clock_ms = first_day});
    bool added =
        audit_append(audit, &(struct audit_record){.call = &(struct polrt_call){.tool = "exec", .command = text},
                                                   .verdict = &(struct polrt_verdict){.message = ""}});
    audit_close(audit);
    read_everything(&arena);

    /* Writing never spoils what came before, and never covers up a problem that the head or the chain showed. */
    struct audit_report after = audit_verify(&arena, path, (struct audit_verify_options){0});
    FUZZ_CHECK(added || before.problem == AUDIT_NEWER);
    FUZZ_CHECK(after.records + 1 >= before.records);
    FUZZ_CHECK(after.problem != AUDIT_INTACT || before.problem == AUDIT_INTACT || before.problem == AUDIT_NO_HEAD);
    return 0;
}
