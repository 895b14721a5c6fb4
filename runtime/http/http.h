/* One HTTP request, made by the helper program polc-http. Loading libcurl takes several milliseconds, which only the
 * runs that use the network should pay. */
#ifndef HTTP_HTTP_H
#define HTTP_HTTP_H

#include "base/arena.h"

#include <stdint.h>

struct http_request {
    const char *url;
    const char *json;       /* NULL: a GET, over HTTPS only, that wants status 200. Else a POST that wants any 2xx */
    uint32_t timeout_ms;    /* for the whole exchange */
    uint32_t max_bytes;     /* of the reply's body */
    uint32_t max_redirects; /* only ever to HTTPS */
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

#endif
