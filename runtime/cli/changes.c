/* polrt runs and polrt changes: reading a project's checkpoints. */
#include "cli/changes.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/console.h"
#include "base/differences.h"
#include "base/display.h"
#include "base/paths.h"
#include "base/places.h"
#include "base/values.h"
#include "cli/cli.h"
#include "cli/preview.h"
#include "secrets/redact.h"
#include "supervisor/approvals.h"
#include "supervisor/shim_protocol.h"

#include <getopt.h>
#include <stdlib.h>
#include <time.h>

enum { SHORT_COMMAND = 200, MOST_ON_TERMINAL = 30, MOST_LEFT_OUT = 8, MOST_IN_GIT = 6, LARGEST_DIFFED = 1 << 20 };

static const char runs_help[] = "Usage: polrt runs [--json]\n\n"
                                "Lists this project's runs, the newest first, with how much each changed.\n\n"
                                "Options:\n"
                                "      --json  print one JSON object for each run\n"
                                "  -h, --help  show this help\n";

static const char changes_help[] = "Usage: polrt changes [RUN] [--diff] [--json]\n\n"
                                   "Shows what each command of a run added (A), changed (M) and deleted (D), and what\n"
                                   "no checkpoint covers. RUN is an ID from polrt runs, or the start of one. The\n"
                                   "default is the last run.\n\n"
                                   "Options:\n"
                                   "      --diff  also show the changed lines, but never those of a hidden file\n"
                                   "      --json  print one JSON object\n"
                                   "  -h, --help  show this help\n";

static const char *const kind_names[] = {[RUN_WRAP] = "wrap", [RUN_HOOKS] = "hooks", [RUN_UNDO] = "undo"};

/* ---- What the three commands share ---- */

const char *changes_cwd(struct arena *arena)
{
    const char *cwd = place_cwd(arena), *shells = getenv("PWD");
    return cwd ? cwd : shells && shells[0] == '/' ? path_tidy(arena, shells) : NULL;
}

static bool is_allowed_here(const char *command)
{
    if (!getenv(SHIM_FOLDER_VARIABLE) && approvals_is_outside_every_wrap(getpid()))
        return true;
    console_error("a process under polrt wrap cannot use polrt %s; ask the user to run it outside", command);
    return false;
}

static bool open_past(struct arena *arena, struct past *past, const char *root)
{
    bool opened = past_open(past, root);
    if (!opened)
        console_error("cannot open the checkpoints in %s: %s", display_text(arena, past->store.folder),
                      strerror(errno));
    return opened;
}

const struct run_file *changes_open(struct arena *arena, struct past *past, const char *command, const char *id)
{
    *past = (struct past){.store.lock = -1};
    if (!is_allowed_here(command))
        return NULL;
    const char *root = past_find_root(arena, changes_cwd(arena), id);
    if (root && !open_past(arena, past, root))
        return NULL;
    const struct run_file *file = past_find_run(past, id);
    if (!file && id)
        console_error("no single run has an ID that begins with '%s'; polrt runs lists them", display_text(arena, id));
    else if (!file)
        console_error("no run of this project has checkpoints");
    return file;
}

static const char *local_time(struct arena *arena, int64_t ms)
{
    char text[32] = "";
    struct tm parts;
    if (localtime_r(&(time_t){ms / 1000}, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &parts);
    return arena_strdup(arena, text);
}

static const char *short_command(struct arena *arena, const char *command, size_t limit)
{
    return display_text(arena, display_shortened(arena, secret_redact(arena, command), limit));
}

const char *changes_title(struct arena *arena, const struct run *run)
{
    return arena_printf(arena, "%s (%s, %s)", display_text(arena, run->file.id), local_time(arena, run->started_ms),
                        short_command(arena, run->command, 60));
}

const char *changes_step_text(struct arena *arena, const struct step *step)
{
    return step->kind == STEP_COMMAND   ? short_command(arena, step->command, SHORT_COMMAND)
           : step->kind == STEP_BETWEEN ? "(between commands: the agent's own tools, a background job, or you)"
                                        : "(while no tool was running, so an undo keeps these)";
}

const char *changes_path_text(struct arena *arena, const char *path, bool folder)
{
    return arena_printf(arena, "%s%s", *path ? display_text(arena, path) : ".", folder ? "/" : "");
}

static int compare_nodes(const void *a, const void *b)
{
    const struct node *first = *(const struct node *const *)a, *second = *(const struct node *const *)b;
    return first->now.gap != second->now.gap ? second->now.gap - first->now.gap : path_order(first->path, second->path);
}

static void print_left_out(const struct snapshot *snapshot, json_t *json)
{
    AUTO_ARENA struct arena arena = {0};
    LIST(const struct node *) nodes = {0};
    for (size_t i = 0; i < snapshot->nodes.count; i++) {
        const struct node *node = snapshot->nodes.items[i];
        if (node->now.gap || node->now.flags & VERSION_TORN)
            LIST_PUSH(&arena, &nodes, node);
    }
    if (nodes.count)
        qsort(nodes.items, nodes.count, sizeof(const struct node *), compare_nodes);
    json_t *list = json ? value_array_at(json, "left_out") : NULL;
    for (size_t i = 0, same = 0; i < nodes.count; i++) {
        const struct node *node = nodes.items[i];
        const char *reason =
            node->now.gap ? gap_text(node->now.gap) : "was being written, so its copy may be a mixture";
        same = i && nodes.items[i - 1]->now.gap == node->now.gap ? same + 1 : 0;
        if (json)
            value_append(list, json_pack("{so ss}", "path", value_text(node->path), "reason", reason));
        else if (!same)
            printf("Not covered (%s): ", reason);
        if (!json && same < MOST_LEFT_OUT)
            printf("%s%s", same ? ", " : "", changes_path_text(&arena, node->path, S_ISDIR(node->now.mode)));
        if (!json && (i + 1 == nodes.count || nodes.items[i + 1]->now.gap != node->now.gap))
            puts(same < MOST_LEFT_OUT ? "" : arena_printf(&arena, " and %zu more", same + 1 - MOST_LEFT_OUT));
    }
}

void changes_print_limits(const struct past *past, const struct run *run, const struct snapshot *snapshot,
                          uint32_t first_step, json_t *json)
{
    AUTO_ARENA struct arena arena = {0};
    json_t *outward = json ? value_array_at(json, "irreversible") : NULL;
    for (size_t i = first_step ? first_step - 1 : 0; i < run->steps.count; i++) {
        const struct words *commands = &run->steps.items[i].outward;
        for (size_t k = 0; k < commands->count; k++) {
            if (json)
                value_append(outward, json_pack("{sI so}", "step", (json_int_t)i + 1, "command",
                                                value_text(commands->items[k])));
            else
                printf("No undo takes back what `%s` did in step %zu.\n", display_text(&arena, commands->items[k]),
                       i + 1);
        }
    }
    print_left_out(snapshot, json);

    struct words notes = {0};
    if (S_ISREG(snapshot_version(snapshot, ".git")->mode))
        words_add(&arena, &notes,
                  "The repository lies outside the project, so its commits, branches and index are not covered.", NULL);
    if (run->killed)
        words_add(&arena, &notes,
                  arena_printf(&arena, "This run was not seen to end, so its last step has all that changed until %s.",
                               local_time(&arena, run->latest_ms)),
                  NULL);
    const char *other = past_find_overlap(past, run);
    if (other)
        words_add(&arena, &notes,
                  arena_printf(&arena, "Run %s was going on at the same time, so some of these changes may be its.",
                               display_text(&arena, other)),
                  NULL);
    if (run->damaged)
        words_add(&arena, &notes, "The end of this run's log is damaged, so its later changes are not known.", NULL);
    json_t *list = json ? value_array_at(json, "notes") : NULL;
    for (size_t i = 0; i < notes.count; i++)
        json ? value_append(list, value_text(notes.items[i])) : (void)puts(notes.items[i]);
}

/* ---- polrt runs ---- */

static const char *state_of(const struct past *past, const struct run *run)
{
    if (run->damaged)
        return "damaged";
    return run->kind != RUN_HOOKS && archive_run_lasts(&past->store, run->file.id) ? "running"
           : run->killed                                                           ? "killed"
                                                                                   : "ended";
}

static json_t *run_json(struct arena *arena, const struct past *past, const struct run *run)
{
    return json_pack("{so ss ss ss? so so si si si si sb}", "run", value_text(run->file.id), "kind",
                     kind_names[run->kind], "state", state_of(past, run), "started",
                     clock_date(arena, run->started_ms / 1000), "project", value_text(past->root), "command",
                     value_text(secret_redact(arena, run->command)), "step_count", (int)run->steps.count, "added",
                     (int)run->tally.added, "changed", (int)run->tally.changed, "deleted", (int)run->tally.deleted,
                     "git_changed", run->tally.in_git > 0);
}

static void list_runs(const struct past *past, bool json)
{
    for (size_t i = 0; i < past->files.count; i++) {
        AUTO_ARENA struct arena arena = {0};
        const struct run_file *file = &past->files.items[i];
        struct run run;
        if (!run_read(&arena, file, (struct run_reader){0}, &run))
            run = (struct run){*file, .command = "", .started_ms = file->used_ms, .damaged = true};
        const char *state = state_of(past, &run);
        if (json)
            value_print(stdout, run_json(&arena, past, &run));
        else
            printf("%s  %s  %-30s  %s%s\n", display_text(&arena, file->id), local_time(&arena, run.started_ms),
                   short_command(&arena, run.command, 30), tally_text(&arena, run.tally),
                   strcmp(state, "ended") == 0 ? "" : arena_printf(&arena, " (%s)", state));
    }
}

int runs_main(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    for (int found; (found = getopt_long(argc, argv, ":h", options, NULL)) != -1; json = true) {
        if (found == 'h')
            return fputs(runs_help, stdout) < 0;
        if (found != 'j')
            return cli_wrong_option("runs", found, argv);
    }
    if (optind < argc)
        return cli_wrong_call("runs", "runs takes no argument; polrt changes RUN shows one run");
    if (!is_allowed_here("runs"))
        return CLI_FAILURE;

    AUTO_ARENA struct arena arena = {0};
    const char *root = past_find_root(&arena, changes_cwd(&arena), NULL);
    struct past past;
    if (!root)
        return !json && puts("No run of this project has checkpoints.") < 0;
    bool opened = open_past(&arena, &past, root);
    if (opened) {
        archive_leave(&past.store);
        list_runs(&past, json);
    }
    past_close(&past);
    return opened ? 0 : CLI_FAILURE;
}

/* ---- polrt changes ---- */

struct viewer {
    struct past *past;
    bool diff;
    struct preview *policy; /* for a diff; NULL if it cannot be loaded, and then no text is shown */
};

static int compare_changes(const void *a, const void *b)
{
    const struct change *first = *(const struct change *const *)a, *second = *(const struct change *const *)b;
    int order = path_order(first->node->path, second->node->path);
    return order ? order : (first > second) - (first < second);
}

struct changes {
    struct change *items;
    size_t count, capacity;
};

/* One for each name that the step left different, in the order of their paths. */
static struct changes net_changes(struct arena *arena, const struct step *step)
{
    const struct change **sorted = ARENA_NEW(arena, const struct change *, step->changes.count + 1);
    struct changes net = {0};
    for (size_t i = 0; i < step->changes.count; i++)
        sorted[i] = &step->changes.items[i];
    qsort(sorted, step->changes.count, sizeof(const struct change *), compare_changes);
    for (size_t first = 0, last; first < step->changes.count; first = last + 1) {
        for (last = first; last + 1 < step->changes.count && sorted[last + 1]->node == sorted[first]->node;)
            last++;
        if (!version_equal(&sorted[first]->before, &sorted[last]->after))
            LIST_PUSH(arena, &net, (struct change){sorted[first]->node, sorted[first]->before, sorted[last]->after});
    }
    return net;
}

/* With hooks alone the agent can run this command, so it shows no file that the agent's tools might be refused. */
static bool may_show(const struct viewer *viewer, struct arena *arena, const char *name)
{
    const char *root = viewer->past->root;
    struct polrt_call call = {
        sizeof call,         "read", .path = path_child(arena, root, name), .cwd = root, .home = place_home(arena),
        .project_root = root};
    return viewer->policy && decider_decide(&viewer->policy->decider, call, NULL)->decision < POLRT_ASK;
}

/* Returns why it has no lines to show, or NULL. */
static const char *read_lines(const struct viewer *viewer, struct arena *arena, const struct version *version,
                              struct words *lines)
{
    size_t size;
    *lines = (struct words){0};
    if (!S_ISREG(version->mode) && !S_ISLNK(version->mode))
        return NULL;
    if (version->gap || version->size > LARGEST_DIFFED)
        return version->gap ? gap_text(version->gap) : "too large";
    const char *text = contents_read(viewer->past->store.contents, arena, &version->hash, &size);
    if (!text || strlen(text) != size)
        return text ? "not text" : gap_text(GAP_DAMAGED);
    text = secret_redact(arena, text);
    *lines = differences_lines(arena, S_ISLNK(version->mode), text, strlen(text));
    return NULL;
}

static void print_diff(const struct viewer *viewer, const struct change *change, FILE *out)
{
    AUTO_ARENA struct arena arena = {0};
    struct words before, after;
    if (change->node->in_git || S_ISDIR(change->before.mode) || S_ISDIR(change->after.mode))
        return;
    const char *why_not =
        may_show(viewer, &arena, change->node->path) ? read_lines(viewer, &arena, &change->before, &before) : "hidden";
    if (!why_not && !(why_not = read_lines(viewer, &arena, &change->after, &after)))
        differences_print(out, before, after);
    else
        fprintf(out, "(not shown: %s)\n", why_not);
}

static json_t *change_json(const struct viewer *viewer, const struct change *change)
{
    uint32_t mode = change->after.mode ? change->after.mode : change->before.mode;
    json_t *object = json_pack("{so ss ss sb}", "path", value_text(change->node->path), "change",
                               !change->before.mode ? "added"
                               : change->after.mode ? "changed"
                                                    : "deleted",
                               "type",
                               S_ISDIR(mode)   ? "folder"
                               : S_ISLNK(mode) ? "link"
                                               : "file",
                               "covered", !change->before.gap);
    char *text = NULL;
    size_t size = 0;
    FILE *out = viewer->diff ? open_memstream(&text, &size) : NULL;
    if (out) {
        print_diff(viewer, change, out);
        memory_stream_close(out, &text);
        value_set_text(object, "diff", size ? text : NULL);
    }
    free(text);
    return object;
}

static void print_change(const struct viewer *viewer, const struct change *change)
{
    AUTO_ARENA struct arena arena = {0};
    const struct version *before = &change->before, *after = &change->after;
    bool mode_differs = before->mode != after->mode && (before->mode & S_IFMT) == (after->mode & S_IFMT);
    printf("      %c %s%s%s\n",
           !before->mode ? 'A'
           : after->mode ? 'M'
                         : 'D',
           changes_path_text(&arena, change->node->path, S_ISDIR(after->mode ? after->mode : before->mode)),
           mode_differs ? arena_printf(&arena, " (mode %o to %o)", before->mode & 07777, after->mode & 07777) : "",
           before->gap ? arena_printf(&arena, " (not covered: %s)", gap_text(before->gap)) : "");
    if (viewer->diff)
        print_diff(viewer, change, stdout);
}

static void print_step(const struct viewer *viewer, const struct step *step, size_t number)
{
    AUTO_ARENA struct arena arena = {0};
    struct changes changes = net_changes(&arena, step);
    size_t most = !viewer->diff && isatty(STDOUT_FILENO) ? MOST_ON_TERMINAL : SIZE_MAX, shown = 0, in_git = 0;
    struct words git_names = {0};
    if (changes.count || step->outward.count)
        printf("%4zu  %s\n", number, changes_step_text(&arena, step));

    for (size_t i = 0; i < changes.count; i++) {
        const struct change *change = &changes.items[i];
        const char *path = change->node->path;
        bool is_folder = S_ISDIR(change->before.mode) || S_ISDIR(change->after.mode);
        bool has_more_inside = is_folder && (!change->before.mode || !change->after.mode) && i + 1 < changes.count &&
                               path_below(changes.items[i + 1].node->path, path);
        if (change->node->in_git && change->node->parent->in_git) {
            in_git += !is_folder;
            if (!is_folder && !strstr(path, "/objects/") && !strstr(path, "/logs/") && git_names.count < MOST_IN_GIT)
                words_add(&arena, &git_names, display_text(&arena, path), NULL);
        } else if ((!has_more_inside || change->node->in_git) && shown++ < most) {
            print_change(viewer, change);
        }
    }
    if (shown > most)
        printf("      and %zu more, which --json or a pipe shows\n", shown - most);
    if (in_git)
        printf("      %zu file%s of git's%s%s\n", in_git, in_git == 1 ? "" : "s", git_names.count ? ", such as " : "",
               git_names.count ? words_join(&arena, &git_names, " ") : "");
}

static void print_json(const struct viewer *viewer, const struct run *run, const struct snapshot *snapshot)
{
    static const char *const step_kinds[] = {"command", "between", "outside"};
    AUTO_ARENA struct arena arena = {0};
    json_t *object = run_json(&arena, viewer->past, run), *steps = value_array_at(object, "steps");
    for (size_t i = 0; i < run->steps.count; i++) {
        const struct step *step = &run->steps.items[i];
        struct changes changes = net_changes(&arena, step);
        json_t *item = json_pack("{sI ss ss? so}", "step", (json_int_t)i + 1, "kind", step_kinds[step->kind], "started",
                                 clock_date(&arena, step->started_ms / 1000), "command",
                                 value_text(step->kind == STEP_COMMAND ? secret_redact(&arena, step->command) : NULL));
        json_t *list = value_array_at(item, "changes");
        for (size_t k = 0; k < changes.count; k++)
            value_append(list, change_json(viewer, &changes.items[k]));
        value_append(steps, item);
    }
    changes_print_limits(viewer->past, run, snapshot, 0, object);
    value_print(stdout, object);
}

static bool show(struct arena *arena, struct past *past, const struct run_file *file, bool diff, bool json)
{
    AUTO_PREVIEW struct preview preview = {0};
    struct viewer viewer = {past, .diff = diff};
    struct snapshot snapshot = {0};
    struct run run;
    bool readable = past_read(past, file, &snapshot, &run);
    archive_leave(&past->store); /* a pager must not hold up an agent */

    struct rules_choice choice = diff ? rules_choose(arena, NULL, past->root) : (struct rules_choice){0};
    struct measures accepted = {0};
    if (readable && diff && preview_open(&preview, &choice, NULL) && review_for_hook(&preview.rules, &accepted)) {
        preview.decider.accepted = &accepted; /* the run may have deleted the policy that hid a file */
        preview.decider.trusts_no_file = true;
        viewer.policy = &preview;
    }
    if (!readable) {
        console_error("cannot read the checkpoints of %s: %s", display_text(arena, file->id),
                      errno == EBADMSG ? "they are damaged" : strerror(errno));
    } else if (json) {
        print_json(&viewer, &run, &snapshot);
    } else {
        printf("Run %s%s: %s\n", changes_title(arena, &run), strcmp(state_of(past, &run), "running") ? "" : ", so far",
               tally_text(arena, run.tally));
        for (size_t i = 0; i < run.steps.count; i++)
            print_step(&viewer, &run.steps.items[i], i + 1);
        changes_print_limits(past, &run, &snapshot, 0, NULL);
    }
    measures_free(&accepted);
    snapshot_free(&snapshot);
    return readable;
}

int changes_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"diff", no_argument, NULL, 'd'}, {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool diff = false, json = false;
    for (int found; (found = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (found == 'h')
            return fputs(changes_help, stdout) < 0;
        if (found != 'd' && found != 'j')
            return cli_wrong_option("changes", found, argv);
        diff |= found == 'd';
        json |= found == 'j';
    }
    if (argc - optind > 1)
        return cli_wrong_call("changes", "changes takes one run");

    AUTO_ARENA struct arena arena = {0};
    struct past past;
    const struct run_file *file = changes_open(&arena, &past, "changes", argv[optind]);
    bool shown = file && show(&arena, &past, file, diff, json);
    past_close(&past);
    return shown ? 0 : CLI_FAILURE;
}
