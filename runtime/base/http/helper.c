/* polc-http: makes each request that http.c describes to it, one after another, until its input ends. */
#include "base/arena.h"
#include "base/cleanup.h"
#include "base/process.h"

#include <curl/curl.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct exchange {
    struct arena *arena;
    const char *url, *json;
    json_int_t timeout_ms, max_bytes, max_redirects;
    LIST(char) body;
    bool too_large;
    char detail[CURL_ERROR_SIZE];
};

static size_t keep_body(char *bytes, size_t item_size, size_t count, void *context)
{
    struct exchange *exchange = context;
    size_t size = item_size * count;

    if (exchange->body.count + size > (size_t)exchange->max_bytes) {
        exchange->too_large = true;
        return 0;
    }
    LIST_RESERVE(exchange->arena, &exchange->body, size + 1);
    memcpy(exchange->body.items + exchange->body.count, bytes, size);
    exchange->body.count += size;
    return size;
}

static bool limit_protocols(CURL *curl, bool plain_too)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    return !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, plain_too ? "http,https" : "https") &&
           !curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "https");
#else
    return !curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTPS | (plain_too ? CURLPROTO_HTTP : 0))) &&
           !curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
}

/* The curl program reads these variables, but the library does not. */
static bool trust_from_variable(CURL *curl, const char *variable, CURLoption for_server, CURLoption for_proxy)
{
    const char *path = getenv(variable);
    if (!path || !*path)
        return true;
    curl_easy_setopt(curl, for_proxy, path); /* not every build can speak TLS to a proxy */
    return !curl_easy_setopt(curl, for_server, path);
}

static bool configure(CURL *curl, struct exchange *exchange, struct curl_slist *post_headers)
{
    /* Only a handshake is worth saving. A small local server may serve nobody else while a connection stays open. */
    bool is_plain = strncasecmp(exchange->url, "https:", strlen("https:")) != 0;

    curl_easy_reset(curl);
    if (exchange->json && (curl_easy_setopt(curl, CURLOPT_POSTFIELDS, exchange->json) ||
                           curl_easy_setopt(curl, CURLOPT_HTTPHEADER, post_headers)))
        return false;
    return limit_protocols(curl, exchange->json != NULL) &&
           trust_from_variable(curl, "SSL_CERT_FILE", CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO) &&
           trust_from_variable(curl, "SSL_CERT_DIR", CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH) &&
           !curl_easy_setopt(curl, CURLOPT_URL, exchange->url) &&
           !curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, (long)is_plain) &&
           !curl_easy_setopt(curl, CURLOPT_USERAGENT, "polc/" POLC_VERSION) &&
           !curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)exchange->timeout_ms) &&
           !curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)exchange->max_bytes) &&
           !curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)(exchange->max_redirects > 0)) &&
           !curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)exchange->max_redirects) &&
           !curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->detail) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body) &&
           !curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
}

/* Why the exchange failed, or NULL. */
static const char *describe_failure(CURL *curl, CURLcode result, struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *detail = *exchange->detail ? exchange->detail : curl_easy_strerror(result);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

    if (exchange->too_large || result == CURLE_FILESIZE_EXCEEDED)
        return arena_printf(arena, "the reply is larger than the limit of %ld KiB", (long)exchange->max_bytes / 1024);
    switch (result) {
    case CURLE_OK:
        if (status == 200 || (exchange->json && status / 100 == 2))
            return NULL;
        return arena_printf(arena, "the server answered with status %ld%s", status,
                            status / 100 == 3 && !exchange->max_redirects ? ", and no redirect is followed" : "");
    case CURLE_OPERATION_TIMEDOUT:
        return arena_printf(arena, "timed out after %g seconds", (double)exchange->timeout_ms / 1000);
    case CURLE_TOO_MANY_REDIRECTS:
        return arena_printf(arena, "more redirects than the limit of %ld", (long)exchange->max_redirects);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return status / 100 == 3 ? "it redirects to a URL that is not https://" : detail;
    case CURLE_PARTIAL_FILE:
        return arena_printf(arena, "the reply was cut off (%s)", detail);
    case CURLE_PEER_FAILED_VERIFICATION:
        return arena_printf(arena, "the server's certificate is not trusted (%s)", detail);
    default:
        return detail;
    }
}

/* False if the line is no request, or nobody takes the answer. */
static bool answer(CURL *curl, struct curl_slist *post_headers, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    struct exchange exchange = {.arena = &arena};
    json_auto_t *request = json_loads(line, 0, NULL);

    if (!request ||
        json_unpack(request, "{ss s?s sI sI sI}", "url", &exchange.url, "json", &exchange.json, "timeout_ms",
                    &exchange.timeout_ms, "max_bytes", &exchange.max_bytes, "max_redirects", &exchange.max_redirects))
        return false;
    const char *error = configure(curl, &exchange, post_headers)
                            ? describe_failure(curl, curl_easy_perform(curl), &exchange)
                            : "this libcurl lacks an option that is needed";
    if (error)
        printf("-%zu\n%s", strlen(error), error);
    else if (printf("+%zu\n", exchange.body.count) > 0 && exchange.body.count > 0)
        fwrite(exchange.body.items, 1, exchange.body.count, stdout);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    return fflush(stdout) == 0 && !ferror(stdout);
}

int main(void)
{
    json_set_alloc_funcs(malloc_or_exit, free);
    process_refuse_tracers();
    CURL *curl = curl_easy_init();
    struct curl_slist *post_headers = curl_slist_append(NULL, "Content-Type: application/json");
    char *line = NULL;
    size_t capacity = 0, answered = 0;

    /* An empty Expect keeps curl from waiting for permission to send a long body. */
    if (!curl || !post_headers || !curl_slist_append(post_headers, "Expect:"))
        arena_out_of_memory();
    while (!isatty(STDIN_FILENO) && getline(&line, &capacity, stdin) > 0 && answer(curl, post_headers, line))
        answered++;
    if (!answered)
        fputs("polc-http is a helper of polc and polrt, and is not meant to be run by hand.\n", stderr);
    free(line);
    curl_easy_cleanup(curl);
    curl_slist_free_all(post_headers);
    return answered ? 0 : 2;
}
