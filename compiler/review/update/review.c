#include "review/update/update.h"

#include "base/clock.h"
#include "base/differences.h"
#include "base/display.h"
#include "emit/emit.h"
#include "load/remote.h"
#include "merge/merge.h"
#include "parse/source.h"
#include "review/update/preview.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const struct source *check_alone(struct arena *arena, struct diag *diag, const char *url, struct bytes content)
{
    const struct source *source = source_new(arena, diag, url, NULL, content.data, content.size);
    const struct policy_file *file = source ? parse_policy_file(arena, diag, source, &(struct tree_usage){0}) : NULL;
    if (!file)
        return NULL;

    load_check_remote_includes(diag, file);
    struct document document = merge_files(arena, diag, &(file_list){.items = &file, .count = 1}, false);
    emit_blob(arena, diag, &document, &(size_t){0});
    return diag->errors == 0 ? source : NULL;
}

/* Nobody should be asked to vouch for a file that does not compile. The compilation will give its warnings, so here
 * they are shown only beside errors. */
static const struct source *validate(const struct loader *loader, struct item url, struct bytes content)
{
    char *messages = NULL;
    size_t size = 0;
    struct diag held = {.out = open_memstream(&messages, &size)};
    if (!held.out)
        arena_out_of_memory();

    const struct source *source = check_alone(loader->arena, &held, url.text, content);
    memory_stream_close(held.out, &messages);
    if (!source) {
        fputs(messages, loader->diag->out);
        diag_error(loader->diag, url.span, "%s is not a valid policy", url.text);
    }
    free(messages);
    return source;
}

static bool ask(const struct update *update, const char *question)
{
    if (!update->answers)
        return true;
    fprintf(update->out, "%s [y/N] ", question);
    fflush(update->out);

    char *line = NULL, word[sizeof "yes!"] = "", more = '\0';
    bool answered = getline(&line, &(size_t){0}, update->answers) > 0;
    bool one_word = answered && sscanf(line, " %4s %c", word, &more) == 1;
    free(line);
    if (!answered || update->echo)
        fputc('\n', update->out);
    return one_word && (strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0);
}

struct bytes update_read_pinned(struct arena *arena, const struct lock *lock, const struct pin *pin)
{
    struct bytes content =
        input_read(arena, lock_cache_path(arena, lock, pin), REMOTE_MAX_BYTES, &(const char *){NULL});
    return content.data && strcmp(input_sha256(arena, content), pin->sha256) == 0 ? content : (struct bytes){0};
}

/* Lines are split as YAML splits them, so that what looks like a comment is one. */
static struct words printable_lines(struct arena *arena, const struct source *source)
{
    struct words lines = {0};

    for (size_t i = 0; source && i < source->line_count; i++) {
        const char *line = source->text + source->line_starts[i];
        size_t length =
            (i + 1 < source->line_count ? source->line_starts[i + 1] : source->size) - source->line_starts[i];
        if (length == 0)
            break;
        while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
            length--;
        LIST_PUSH(arena, &lines, display_bytes(arena, line, length));
    }
    return lines;
}

/* As a unified diff, in which nothing can act on the terminal. */
static void show(const struct loader *loader, const struct reviewed *old, const struct pin *pin,
                 const struct source *source)
{
    const struct update *update = loader->context;
    const struct source *before = NULL;

    fprintf(update->out, "%s remote policy: %s\n", old->pin.url ? "Changed" : "New",
            display_text(loader->arena, pin->url));
    if (old->pin.url)
        fprintf(update->out, "--- pinned  SHA-256 %s%s\n", old->pin.sha256,
                old->content.data ? "" : " (not in the cache, so the whole file is shown)");
    fprintf(update->out, "+++ fetched SHA-256 %s\n", pin->sha256);
    if (old->content.data)
        before = source_new(loader->arena, loader->diag, pin->url, NULL, old->content.data, old->content.size);
    if (!differences_print(update->out, printable_lines(loader->arena, before), printable_lines(loader->arena, source)))
        fputs(before ? "(only the line endings or the encoding differ)\n" : "(the file is empty)\n", update->out);
}

static struct bytes record(const struct loader *loader, struct reviewed reviewed, enum outcome outcome)
{
    struct update *update = loader->context;
    reviewed.outcome = outcome;
    LIST_PUSH(loader->arena, &update->reviewed, reviewed);
    return reviewed.content;
}

struct bytes update_review(struct loader *loader, struct item url)
{
    struct arena *arena = loader->arena;
    const struct lock *lock = lock_open(loader);
    const struct bytes nothing = {0};

    /* After an error nothing will be pinned, so the answers would be wasted. */
    struct reviewed fresh = {.content = loader->diag->errors == 0 ? remote_download(loader, url) : nothing};
    if (!fresh.content.data)
        return nothing;
    fresh.pin = (struct pin){url.text, input_sha256(arena, fresh.content), clock_date(arena, time(NULL))};

    const struct pin *pin = lock_find(&lock->pins, url.text);
    if (pin && strcmp(pin->sha256, fresh.pin.sha256) == 0)
        return record(loader, fresh, OUTCOME_UNCHANGED);
    const struct source *source = validate(loader, url, fresh.content);
    if (!source)
        return nothing;

    struct reviewed old = {0};
    if (pin)
        old = (struct reviewed){.pin = *pin, .content = update_read_pinned(arena, lock, pin)};
    show(loader, &old, &fresh.pin, source);
    if (!pin || old.content.data)
        preview_print(loader, url.text, old.content, fresh.content);
    if (ask(loader->context, pin ? "Accept this change?" : "Trust this policy?"))
        return record(loader, fresh, pin ? OUTCOME_CHANGED : OUTCOME_ADDED);
    if (old.content.data)
        return record(loader, old, OUTCOME_KEPT);

    diag_error(loader->diag, url.span, "%s was not accepted%s; answer y, pass --yes, or remove this include", url.text,
               pin ? ", and no copy of the pinned version is left" : "");
    return nothing;
}
