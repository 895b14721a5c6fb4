policy:
  name: Git
  description: git with your settings but not your credentials, and grants for local work and fetching.

bin:
  allowed: [git, git-lfs, "./.git/hooks/*", "./.husky/**"]

expose:
  read: [~/.gitconfig, ~/.gitignore, ~/.gitignore_global, ~/.config/git/config, ~/.config/git/ignore, ~/.config/git/attributes]

policies:
  - name: git
    match: {tool: exec}
    rules:
      - action: allow
        when:
          command:
            - program: git
              subcommand:
                [status, diff, log, show, blame, grep, shortlog, describe, reflog, ls-files, ls-tree, cat-file, rev-parse,
                 rev-list, merge-base, show-ref, for-each-ref, check-ignore, range-diff, diff-tree, version, help,
                 init, add, rm, mv, commit, restore, reset, checkout, switch, branch, tag, stash, merge, rebase,
                 cherry-pick, revert, apply, am, format-patch, worktree, bisect, fetch, pull, submodule status,
                 submodule update, remote show, remote get-url]
              # Each of these runs a command of the caller's choice.
              without_subcommand: bisect run
              without_options: [--exec, --upload-pack, --open-files-in-pager]
            - {program: git, subcommand: config, any_option: [--get, --get-all, --get-regexp, --list]}
            - {program: git, text: '^(--version|remote( -v)?|config [\w.]+)$'}
        message: Everyday work with Git

# What is not granted is tested in strict.yml, under default deny.
tests:
  - {tool: exec, params: {command: 'git add -A && git commit -m "Fix it"'}, expect: allow, expect_message: Everyday*}
  - {tool: exec, params: {command: git config user.name}, expect: allow, expect_message: Everyday*}
