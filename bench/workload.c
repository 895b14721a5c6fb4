#include "workload.h"

#include "../tests/random.h"
#include "base/cleanup.h"
#include "bench.h"

#include <jansson.h>
#include <string.h>

enum { PATTERNS_PER_RULE = 10, RULES_PER_POLICY = 2, NAMES_IN_COMMANDS = 800 };

/* In a template, % and a letter stand for one of these words, and %n for a name. */
static const struct vocabulary {
    char letter;
    const char *words[16];
} vocabularies[] = {
    {'p',
     {"git", "docker", "kubectl", "npm", "aws", "terraform", "curl", "cat", "cp", "tar", "python3", "systemctl",
      "gcloud", "psql", "chmod", "ssh"}},
    {'v',
     {"delete", "destroy", "prune", "publish", "reset", "push", "apply", "drop", "stop", "export", "install", "run",
      "create", "sync", "login", "update"}},
    {'o',
     {"--force", "--all", "-f", "--yes", "--recursive", "--no-verify", "--hard", "--prod", "-R", "--insecure",
      "--purge", "--global", "-d", "--output", "--data", "--now"}},
    {'d',
     {"src", "tests", "docs", "lib/core", "app/models", "build", "packages/ui/src", "internal/server", ".", "..",
      "scripts", "/tmp/work", "/var/log", "~/projects", "examples", "vendor"}},
    {'f',
     {"main.py", "index.ts", "README.md", "parser.c", "test_views.py", "package.json", "server.go", "lib.rs",
      "Makefile", "config.yml", "utils.js", "schema.sql", "app.log", "data.csv", "setup.cfg", "notes.txt"}},
    {'w',
     {"request", "timeout", "TODO", "parse_header", "Session", "import", "error", "render", "user_id", "cache", "retry",
      "version", "Config", "handler", "deprecated", "encode"}},
};

static const char *const glob_templates[] = {
    "%p %v %n*",  "%p %n *",   "%n %v *", "%n *",       "%p %v %n",       "%n %v %o",    "%p **/.%n/**",
    "%n ** %o**", "%p * %n *", "*%n*%v*", "**/%n/%f**", "%p **%n** | sh", "%n -[a-z] *", "* %n.key*",
};

static const char *const substring_templates[] = {"/etc/%n", ".%n/credentials", "%n.example.com", "%v %n",
                                                  "--%n-token"};

static const char *const everyday_templates[] = {
    "ls -la %d",
    "git status",
    "git diff %d/%f",
    "git log --oneline -n 20 -- %d",
    "git add -A && git commit -m \"Fix the %w check in %f\"",
    "cat %d/%f",
    "sed -n '120,180p' %d/%f",
    "sed -i 's/%w/%w/g' %d/%f",
    "grep -rn \"%w\" %d --include='*.py' | head -n 30",
    "find %d -type f -name '*%w*' -exec wc -l {} +",
    "find %d -name '%f' -print0 | xargs -0 grep -l %w",
    "cd %d && npm test -- --grep '%w' 2>&1 | tail -n 40",
    "PYTHONPATH=%d timeout 300 python3 -m pytest %d/%f -k %w -x -q",
    "make -j\"$(nproc)\" -C %d > /tmp/build.log 2>&1 || tail /tmp/build.log",
    "for file in %d/*.c; do echo \"== $file\"; grep -c %w \"$file\"; done",
    "awk -F, '$3 > 10 { print $1 }' %d/%f | sort | uniq -c | sort -rn",
    "if [ -f %d/%f ]; then cp %d/%f %d; else mkdir -p %d; fi",
    "rm -f %d/%f",
    "python3 -c \"import json; print(json.load(open('%d/%f'))['%w'])\"",
    ("cat > check.py <<'EOF'\nimport sys\nfrom pathlib import Path\n\npath = Path('%d/%f')\ntext = path.read_text()\n"
     "if '%w' not in text:\n    sys.exit('no %w in ' + str(path))\n\nfor number, line in "
     "enumerate(text.splitlines()):\n"
     "    if '%w' in line and not line.startswith('#'):\n        print(number + 1, line.strip())\n\n"
     "path.write_text(text.replace('%w', '%w'))\nEOF\npython3 check.py"),
};

static const char *const named_templates[] = {"%n %v %o", "%p %n %d", "cat /etc/%n", "cd %d && sudo %n %v %d"};

/* A pronounceable word, different for each number. */
static void put_name(FILE *out, size_t number)
{
    static const char consonants[] = "bcdfghklmnprstvz", vowels[] = "aeiou";
    size_t digits = number * 7919 % 512000; /* 80 syllables cubed, shuffled by a prime */

    for (int syllable = 0; syllable < 3; syllable++, digits /= 80)
        fprintf(out, "%c%c", consonants[digits % 16], vowels[digits / 16 % 5]);
}

static void put_template(FILE *out, uint64_t *random, const char *template, size_t name)
{
    for (const char *at = template; *at; at++) {
        if (*at != '%') {
            fputc(*at, out);
            continue;
        }
        if (*++at == 'n')
            put_name(out, name);
        for (size_t i = 0; i < COUNT_OF(vocabularies); i++)
            if (vocabularies[i].letter == *at)
                fputs(RANDOM_ITEM(random, vocabularies[i].words), out);
    }
}

static FILE *create(const char *path)
{
    FILE *out = fopen(path, "w");

    if (!out)
        bench_fail("%s: %s", path, strerror(errno));
    return out;
}

static void finish(FILE *out, const char *path)
{
    if (ferror(out) || fclose(out) != 0)
        bench_fail("cannot write %s", path);
}

void workload_policy(const char *path, size_t pattern_count)
{
    static const char *const actions[] = {"deny", "deny", "deny", "ask", "ask", "watch"};
    uint64_t random = 1;
    FILE *out = create(path);

    fputs("default_action: allow\npolicies:\n", out);
    for (size_t i = 0; i < pattern_count; i++) {
        size_t rule = i / PATTERNS_PER_RULE;
        bool substrings = rule % 4 == 3;

        if (i % (PATTERNS_PER_RULE * RULES_PER_POLICY) == 0)
            fprintf(out, "- name: policy-%zu\n  match: {tool: exec}\n  rules:\n", rule / RULES_PER_POLICY);
        if (i % PATTERNS_PER_RULE == 0)
            fprintf(out,
                    "  - action: %s\n    message: Rule %zu protects something that matters\n    when:\n      %s:\n",
                    RANDOM_ITEM(&random, actions), rule, substrings ? "command_contains" : "command_matches");
        fputs("      - \"", out);
        put_template(out, &random,
                     substrings ? RANDOM_ITEM(&random, substring_templates) : RANDOM_ITEM(&random, glob_templates), i);
        fputs("\"\n", out);
    }
    finish(out, path);
}

void workload_conditions(const char *path, size_t count)
{
    static const char *const actions[] = {"deny", "ask", "watch"};
    static const char *const keys[] = {"subcommand: task", "options: --flag", "operands: name", "writes: /srv/site"};
    FILE *out = create(path);

    fputs("default_action: allow\npolicies:\n- name: tool\n  rules:\n", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  - {action: %s, when: {command: {program: tool, %s%zu}}}\n", actions[i % COUNT_OF(actions)],
                keys[i % COUNT_OF(keys)], i);
    finish(out, path);
}

void workload_commands(const char *path, size_t count)
{
    uint64_t random = 2;
    FILE *out = create(path);

    for (size_t i = 0; i < count; i++) {
        char text[2048] = "";
        AUTO_FILE FILE *command = fmemopen(text, sizeof text, "w");
        if (!command)
            arena_out_of_memory();
        const char *template =
            i % 20 == 19 ? RANDOM_ITEM(&random, named_templates) : RANDOM_ITEM(&random, everyday_templates);
        put_template(command, &random, template, random_below(&random, NAMES_IN_COMMANDS));
        fflush(command);

        json_t *call = json_pack("{ss ss}", "tool", "exec", "command", text);
        json_dumpf(call, out, JSON_COMPACT);
        json_decref(call);
        fputc('\n', out);
    }
    finish(out, path);
}
