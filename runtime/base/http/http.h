/* HTTP requests, made by the helper program polc-http. Loading libcurl takes several milliseconds, which only the
 * runs that use the network should pay. */
#ifndef BASE_HTTP_HTTP_H
#define BASE_HTTP_HTTP_H

#include "base/arena.h"
#include "base/text.h"

#include <stdint.h>
#include <sys/types.h>

struct http_request {
    const char *url;
    const char *json;       /* NULL: a GET, over HTTPS only, that wants status 200. Else a POST that wants any 2xx */
    uint32_t timeout_ms;    /* for the whole exchange */
    uint32_t max_bytes;     /* of the reply's body */
    uint32_t max_redirects; /* only ever to HTTPS */
    bool heeds_no_variable; /* so that the user cannot choose the proxy, or which certificates are trusted */
};

/* Either an error or a body. */
struct http_response {
    const char *error; /* the cause in words, without the URL's path or query */
    const char *body;  /* with a NUL after it */
    size_t size;
};

/* Waits for the reply. Certificates are verified, and SSL_CERT_FILE, SSL_CERT_DIR and the proxy variables are heeded.
 * The URL may be a secret: it does not appear among any process's arguments. */
struct http_response http_send(struct arena *arena, const struct http_request *request);

/* ---- The same, for a caller that cannot wait ---- */

struct http_helper {
    pid_t pid;
    int fd;
    bool heeds_no_variable;
};

/* Helpers that have answered a POST, and wait for the next. Starts zeroed. */
struct http_pool {
    struct http_helper idle[4];
    size_t count;
};

bool http_pool_has(const struct http_pool *pool, pid_t pid);
void http_pool_close(struct http_pool *pool);

struct http_exchange {
    int fd;               /* poll this ... */
    short events;         /* ... for these, and call http_advance */
    uint32_t patience_ms; /* and if it is not over by then, http_give_up */
    pid_t helper;
    struct http_response response;

    struct arena *arena;
    struct http_pool *pool;
    struct http_request request;
    struct text unsent;
    LIST(char) received;
};

/* False if it is over already, and `response` has the error. `pool` may be NULL. */
bool http_start(struct arena *arena, struct http_pool *pool, const struct http_request *request,
                struct http_exchange *exchange);

/* Never blocks. True when it is over, and `response` is set. */
bool http_advance(struct http_exchange *exchange);

/* Ends the helper. The response says that time ran out. */
void http_give_up(struct http_exchange *exchange);

/* Lets the helper go on alone. That of a POST holds none of the caller's streams, and is not in its process group. */
void http_leave(struct http_exchange *exchange);

#endif
