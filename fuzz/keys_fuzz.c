/* What a client sends to a key's host and, after a NUL, what the server answers. In either, \1 stands for the
 * placeholder; in the answer, \2 stands for the key. Files stand in for the sockets. */
#include "base/cleanup.h"
#include "base/files.h"
#include "channels/proxy/keys/exchange.h"
#include "channels/proxy/keys/graphql.h"
#include "fuzz.h"

#include <string.h>
#include <strings.h>

#define KEY "Made+up/key-7Qx2Lw9Zk3Vb8Nc5Rt1Y"
#define PLACEHOLDER "polrt0placeholder0000000000000aa"

enum { FROM_CLIENT, TO_CLIENT, FROM_SERVER, TO_SERVER, FILE_COUNT, LARGEST_OUTPUT = 256 << 20 };

static int filled(int which, const char *bytes, size_t size)
{
    static FILE *files[FILE_COUNT];
    files[which] = files[which] ? files[which] : tmpfile();
    FUZZ_CHECK(files[which]);
    int fd = fileno(files[which]);
    FUZZ_CHECK(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

static struct peer peer_of(struct arena *arena, int from, int to, struct text sent)
{
    struct bytes bytes = {0};

    /* A WebSocket frame could take the key's first bytes for its length, and then no message holds the key. */
    const char *key = memmem(sent.at, sent.length, " 101", 4) ? "........." KEY : KEY;

    bytes_add(arena, &bytes, "", 0);
    for (size_t i = 0; i < sent.length; i++) {
        const char *word = sent.at[i] == 1 ? PLACEHOLDER : sent.at[i] == 2 && from == FROM_SERVER ? key : NULL;
        bytes_add(arena, &bytes, word ? word : sent.at + i, word ? strlen(word) : 1);
    }
    return peer_new(arena, filled(from, bytes.items, bytes.count), filled(to, "", 0));
}

static const char *judge(void *context, struct proxy_report *question)
{
    size_t *allowed = context;
    FUZZ_CHECK(question->path[0] == '/' && !strpbrk(question->path, "?# \r\n"));
    if (question->objection[0] || strcmp(question->method, "DELETE") == 0)
        return "no\n";
    ++*allowed;
    return NULL;
}

static const char *reach_server(struct key_connection *connection, struct arena *arena)
{
    (void)connection;
    (void)arena;
    return NULL;
}

static bool ignore(void *context, const char *bytes, size_t size)
{
    (void)context;
    (void)bytes;
    (void)size;
    return true;
}

/* The server must read no more requests than were allowed, each for its own host, and with the key only in a header
 * that authenticates. A head that has grown past the limit ends the reading. */
static void check_requests(struct arena *arena, const struct key_host *host, int fd, size_t allowed)
{
    struct peer sent = peer_new(arena, fd, -1);
    struct head head;

    FUZZ_CHECK(lseek(fd, 0, SEEK_SET) == 0);
    while (peer_fill(&sent) && head_read(arena, &sent, HTTP_REQUEST, &head) == HEAD_READ) {
        FUZZ_CHECK(allowed-- > 0 && head.parser.method != HTTP_DELETE && !strstr(head.line.items, KEY));
        FUZZ_CHECK(head_value(&head, "host") && strncasecmp(head_value(&head, "host"), "a.example", 9) == 0);
        for (size_t i = 0; i < head.headers.count; i++)
            FUZZ_CHECK(!strstr(head.headers.items[i].value.items, KEY) ||
                       text_listed(text_of(arena_lowered(arena, head.headers.items[i].name.items)),
                                   host->keys.items[0].headers));
        if (head.parser.upgrade || body_read(&head, &sent, ignore, NULL) != BODY_SENT)
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    json_auto_t *keys = json_pack("[{ss ss ss ss s[s] sb}]", "name", "KEY", "value", KEY, "placeholder", PLACEHOLDER,
                                  "headers", "", "hosts", "a.example:443", "read_only", false);
    struct text answer = {size ? (const char *)data : "", size}, request = text_cut(&answer, '\0');
    keyring hosts = {0};
    size_t allowed = 0;

    if (size && memmem(data, size, "up/key", 6)) /* a client cannot know the key, and a server says it by \2 */
        return 0;
    FUZZ_CHECK(keyring_read(&arena, keys, &hosts));
    graphql_mutations(&arena, request);

    struct peer client = peer_of(&arena, FROM_CLIENT, TO_CLIENT, request);
    struct peer server = peer_of(&arena, FROM_SERVER, TO_SERVER, answer);
    struct interception interception = {&arena,         "a.example",        443, &client, &server,
                                        .judge = judge, .context = &allowed};
    exchange_all(&(struct key_connection){&interception, hosts.items, &client, true, reach_server, .server = &server});
    check_requests(&arena, hosts.items, server.out, allowed);

    FUZZ_CHECK(lseek(client.out, 0, SEEK_SET) == 0);
    const char *heard = file_read_fd(&arena, client.out, LARGEST_OUTPUT, &size);
    FUZZ_CHECK(heard && !memmem(heard, size, KEY, strlen(KEY)));
    return 0;
}
