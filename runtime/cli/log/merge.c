/* Several logs, read as one in the order of time. */
#include "cli/log/log.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

struct audit_stream {
    struct audit_reader reader;
    struct audit_search search;
    struct audit_entry next;
    bool has_next, ended;
};

/* Each log keeps two descriptors open, and a team's may be more than the usual limit allows. */
static void allow_more_files(size_t logs)
{
    struct rlimit limit;
    rlim_t wanted = 2 * (rlim_t)logs + 64;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool fail(struct audit_merge *merge, const struct audit_stream *stream)
{
    merge->error = audit_reader_error(&merge->arena, &stream->reader);
    return false;
}

bool audit_merge_open(struct audit_merge *merge, const struct words *logs, const struct audit_query *query)
{
    *merge = (struct audit_merge){0};
    merge->streams = ARENA_NEW(&merge->arena, struct audit_stream, logs->count);
    allow_more_files(logs->count);
    while (merge->count < logs->count) {
        struct audit_stream *stream = &merge->streams[merge->count];
        stream->search = (struct audit_search){.reader = &stream->reader, .query = query};
        if (!audit_reader_open(&stream->reader, logs->items[merge->count++]) && errno != ENOENT)
            return fail(merge, stream);
    }
    return true;
}

bool audit_merge_seek_last(struct audit_merge *merge, uint64_t count)
{
    for (size_t i = 0; i < merge->count; i++)
        if (!audit_reader_seek_last(&merge->streams[i].reader, count))
            return fail(merge, &merge->streams[i]);
    return true;
}

bool audit_merge_refresh(struct audit_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        merge->streams[i].ended = false;
        if (!audit_reader_refresh(&merge->streams[i].reader) && errno != ENOENT)
            return fail(merge, &merge->streams[i]);
    }
    return true;
}

static bool is_earlier(const struct audit_entry *entry, const struct audit_entry *other)
{
    struct text a = entry->spellings[AUDIT_KEY_time], b = other->spellings[AUDIT_KEY_time];
    return a.length != b.length ? a.length < b.length : a.length && memcmp(a.at, b.at, a.length) < 0;
}

const struct audit_entry *audit_merge_next(struct audit_merge *merge)
{
    struct audit_stream *first = NULL;

    for (struct audit_stream *stream = merge->streams; stream < merge->streams + merge->count; stream++) {
        if (!stream->has_next && !stream->ended) {
            stream->ended = !(stream->has_next = audit_search_next(&stream->search, &stream->next));
            merge->skipped += stream->search.skipped;
            stream->search.skipped = 0;
            if (stream->search.failed && !fail(merge, stream))
                return NULL;
        }
        if (stream->has_next && (!first || is_earlier(&stream->next, &first->next)))
            first = stream;
    }
    if (!first)
        return NULL;
    first->has_next = false;
    return &first->next;
}

void audit_merge_close(struct audit_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        audit_reader_close(&merge->streams[i].reader);
    arena_free(&merge->arena);
}
