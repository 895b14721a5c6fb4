/* What a program needs from the installation that it is part of. */
#include "sandbox/plan/survey.h"

#include "base/cleanup.h"
#include "sandbox/plan/executable.h"

#include <string.h>

#define COMPILERS "cc c++ gcc g++ cpp gfortran gcc-[0-9]* g++-[0-9]* *-gcc *-g++ *-gcc-[0-9]* *-g++-[0-9]*"

/* Folders of helper programs, below the prefix that a program is installed in. lib/NAME and libexec/NAME always are. */
static const struct {
    const char *programs, *folder;
} helper_folders[] = {
    {"git", "lib/git-core"},
    {"git", "libexec/git-core"},
    {COMPILERS, "lib/gcc"},
    {COMPILERS, "lib/gcc-cross"},
    {COMPILERS, "lib64/gcc"},
    {COMPILERS, "libexec/gcc"},
    {"go", "pkg/tool"},
    {"rustc cargo", "lib/rustlib"},
    {"java javac", "lib/jspawnhelper"},
    {"ssh scp sftp", "lib/openssh"},
    {"ssh scp sftp", "libexec/openssh"},
    {"gpg", "lib/gnupg"},
};

/* Helpers that are programs in their own right. They may run, but are not put on PATH. */
static const struct {
    const char *programs;
    const char *helpers[3];
    bool compiler; /* it looks for them in COMPILER_PATH */
} helper_programs[] = {
    {COMPILERS " clang clang++ clang-[0-9]* clang++-[0-9]*", {"as", "ld"}, true},
};

/* A prefix with one of these in it holds one toolchain and nothing else. */
static const char *const whole_prefix_marks[] = {"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jspawnhelper"};

/* Of any other only these are shown: ~/.cargo, for one, also holds credentials. */
static const char *const prefix_parts[] = {"lib", "lib64", "libexec", "include", "share"};

/* Where packages unpack a folder each. */
static const char *const package_shelves[] = {"/usr/lib",       "/usr/share",   "/usr/local/lib", "/opt",
                                              "~/.local/share", "~/.local/lib", "~/.local/opt"};

static void admit_tree(struct survey *survey, const char *path)
{
    if (!path || !path_exists(path))
        return;
    struct trace trace = survey_trace(survey, path);
    if (!survey_doubtful_link(survey, &trace) && survey_show(survey, trace))
        survey_let_run(survey, trace.real, S_ISDIR(trace.status.st_mode));
}

static void show_part(struct survey *survey, const char *path)
{
    struct trace trace = survey_trace(survey, path);
    if (!survey_doubtful_link(survey, &trace))
        survey_show(survey, trace);
}

static bool is_home(const struct survey *survey, const char *path, const char *name)
{
    const char *below = survey->plan->home ? path_below(path, survey->plan->home) : NULL;
    return below && strcmp(below, name) == 0;
}

static void show_prefix(struct survey *survey, const char *prefix)
{
    struct arena *arena = survey->arena;
    if (area_is_shown(survey_area_over(survey, prefix)) || is_home(survey, prefix, "") || strcmp(prefix, "/") == 0)
        return;

    for (size_t i = 0; i < COUNT_OF(whole_prefix_marks); i++)
        if (path_exists(path_child(arena, prefix, whole_prefix_marks[i])) &&
            survey_show(survey, survey_trace(survey, prefix)))
            return;
    /* ~/.local/share is every application's data. */
    size_t parts = is_home(survey, prefix, ".local") ? 1 : COUNT_OF(prefix_parts);
    for (size_t i = 0; i < parts; i++)
        show_part(survey, path_child(arena, prefix, prefix_parts[i]));
}

void survey_toolchain_folder(struct survey *survey, const char *folder)
{
    struct arena *arena = survey->arena;
    if (words_have(&survey->toolchains_seen, folder))
        return;
    words_add(arena, &survey->toolchains_seen, folder, NULL);

    const char *name = path_name(folder), *prefix = survey_trace(survey, path_parent(arena, folder)).real;
    if (name_fits(name, "bin sbin"))
        show_prefix(survey, prefix);
    /* pyenv, rbenv, asdf and mise start the real program from beside their shims. */
    if (strcmp(name, "shims") == 0 && name_fits(path_name(prefix), ".*env .asdf mise"))
        admit_tree(survey, prefix);
}

/* Each of rustup's programs only starts the one of the chosen toolchain. */
static void admit_rustup(struct survey *survey, const char *folder, const char *name)
{
    if (!name_fits(name, "cargo* rust* clippy-driver") || !path_exists(path_child(survey->arena, folder, "rustup")))
        return;
    const char *home = survey_variable(survey, "RUSTUP_HOME");
    admit_tree(survey, home && home[0] == '/' ? home : survey_entry_path(survey, "~/.rustup"));
}

/* A global install keeps a package's dependencies inside it. Any other has them beside it. */
static const char *node_package(struct arena *arena, const char *real)
{
    static const char marker[] = "/node_modules/";
    const char *found = strstr(real, marker);
    if (!found)
        return NULL;
    const char *modules = arena_copy(arena, real, (size_t)(found - real) + strlen(marker) - 1);
    if (strcmp(path_name(path_parent(arena, modules)), "lib") != 0)
        return modules;

    const char *package = found + strlen(marker), *end = strchr(package, '/');
    if (end && package[0] == '@')
        end = strchr(end + 1, '/');
    return end ? arena_copy(arena, real, (size_t)(end - real)) : NULL;
}

/* The package's own folder, for a program that lies in it and not in a bin folder. */
static const char *unpacked_package(const struct survey *survey, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(package_shelves); i++) {
        const char *shelf = survey_entry_path(survey, package_shelves[i]);
        const char *below = shelf ? path_below(folder, shelf) : NULL;
        if (below && below[0] && !name_fits(below, "*-linux-*"))
            return folder;
    }
    return NULL;
}

static void admit_helpers(struct survey *survey, const char *prefix, const char *name)
{
    struct arena *arena = survey->arena;

    /* lib/python3.11 and its like hold libraries, whose stray scripts are not helpers. */
    if (!name_fits(name, "python* perl* ruby*"))
        admit_tree(survey, path_child(arena, path_child(arena, prefix, "lib"), name));
    admit_tree(survey, path_child(arena, path_child(arena, prefix, "libexec"), name));
    for (size_t i = 0; i < COUNT_OF(helper_folders); i++)
        if (name_fits(name, helper_folders[i].programs))
            admit_tree(survey, path_child(arena, prefix, helper_folders[i].folder));

    for (size_t i = 0; i < COUNT_OF(helper_programs); i++) {
        if (!name_fits(name, helper_programs[i].programs))
            continue;
        for (const char *const *helper = helper_programs[i].helpers; *helper; helper++) {
            const char *path = survey_denies_program(survey, *helper) ? NULL : survey_find_program(survey, *helper);
            if (path && survey_admit(survey, path, *helper) && helper_programs[i].compiler)
                survey->compiler_path = path_parent(arena, path);
        }
    }
}

void survey_toolchain(struct survey *survey, const char *path, const char *real, const char *name)
{
    struct arena *arena = survey->arena;
    const char *named_folder = path_parent(arena, path), *folder = path_parent(arena, real);
    const char *package = node_package(arena, real);

    survey_toolchain_folder(survey, named_folder);
    admit_rustup(survey, named_folder, name);
    if (package) {
        admit_tree(survey, package);
    } else if (name_fits(path_name(folder), "bin sbin")) {
        survey_toolchain_folder(survey, folder);
        admit_helpers(survey, path_parent(arena, folder), name);
    } else if (!path_below(real, survey->plan->root)) {
        admit_tree(survey, unpacked_package(survey, folder));
    }
}

/* Python finds its virtualenv from the path that started it, and links a new one to that path, which must therefore
 * outlast the run. Many shell scripts find their files from $0. */
bool program_needs_own_path(struct arena *arena, const char *path)
{
    struct stat status;
    if (name_fits(path_name(path), "python* pypy*"))
        return true;
    if (path_below(path, "/usr") || path_below(path, "/bin") || lstat(path, &status) != 0)
        return false;

    struct executable file = executable_read(arena, path);
    const char *shell = file.command ? file.command : file.interpreter;
    return S_ISREG(status.st_mode) && shell && name_fits(path_name(shell), "sh bash dash zsh");
}
