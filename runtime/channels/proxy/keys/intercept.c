/* What makes polrt-keys of the proxy: it holds the keys, and opens the TLS of connections to their hosts. */
#include "base/words.h"
#include "channels/proxy/keys/exchange.h"
#include "channels/proxy/keys/tls.h"

#include <poll.h>
#include <sodium.h>
#include <unistd.h>

enum { TLS_HANDSHAKE_RECORD = 0x16 };

static keyring hosts;

const char *intercept_start(struct arena *arena, struct peer *polrt)
{
    uint32_t size;

    json_set_alloc_funcs(malloc_or_exit, free);
    char *text = peer_read(polrt, &size, sizeof size) ? arena_alloc(arena, size, 1) : NULL;
    if (!text || !peer_read(polrt, text, size)) /* the orders that follow could not be found either */
        _exit(1);
    json_auto_t *setup = json_loadb(text, size, 0, NULL);
    const char *folder = json_string_value(json_object_get(setup, "folder"));
    if (sodium_init() < 0 || !folder || !keyring_read(arena, json_object_get(setup, "keys"), &hosts) || !hosts.count)
        return "it was not given its keys";

    const json_t *files = json_object_get(setup, "authorities");
    struct words authorities = {0};
    for (size_t i = 0; i < json_array_size(files); i++)
        words_add(arena, &authorities, json_string_value(json_array_get(files, i)), NULL);
    return tls_start(arena, &hosts, authorities.items, folder);
}

bool intercept_wants(const char *host, uint16_t port)
{
    return keyring_find(&hosts, host, port) != NULL;
}

struct opened {
    struct key_connection connection; /* first, so that reach_server can find the rest */
    struct tls client, server;
};

/* Between requests a server has nothing to say, other than that it is closing. */
static bool is_stale(const struct peer *server)
{
    return server->start < server->end || poll(&(struct pollfd){.fd = server->in, .events = POLLIN}, 1, 0) != 0;
}

/* The server is verified under the name that the client asked for, as the client would have. */
static const char *reach_server(struct key_connection *connection, struct arena *arena)
{
    struct opened *opened = (struct opened *)connection;
    const struct interception *interception = connection->interception;

    if (is_stale(connection->server)) {
        tls_close(&opened->server);
        connection->server = interception->server;
        connection->reused = false;
        if (!interception->reconnect(interception->context))
            return arena_printf(arena, "cannot connect to %s again", interception->host);
    }
    if (!connection->encrypted || opened->server.session)
        return NULL;
    char *name = arena_lowered(arena, interception->host);
    if (name[strlen(name) - 1] == '.')
        name[strlen(name) - 1] = '\0';
    connection->server = &opened->server.plain;
    interception->server->reader = interception->client->in;
    return tls_connect(interception->arena, &opened->server, interception->server, name);
}

void intercept_serve(const struct interception *interception)
{
    struct peer *client = interception->client;
    struct opened opened = {.connection = {interception, keyring_find(&hosts, interception->host, interception->port),
                                           client, .reach_server = reach_server, .server = interception->server}};

    if (!opened.connection.host || (!interception->request && !peer_fill(client)))
        return;
    opened.connection.encrypted = !interception->request && client->buffer[client->start] == TLS_HANDSHAKE_RECORD;
    if (opened.connection.encrypted)
        opened.connection.client = &opened.client.plain;
    if (!opened.connection.encrypted || tls_accept(interception->arena, &opened.client, client))
        exchange_all(&opened.connection);
    tls_close(&opened.client);
    tls_close(&opened.server);
}
