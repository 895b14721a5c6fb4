policy:
  name: Git
  description: Losing uncommitted work, commits or a remote's history.

default_action: allow
policies:
  - name: standard/git
    match: {tool: exec}
    rules:
      - action: ask
        when:
          command:
            - {program: git, subcommand: reset, any_option: [--hard, --merge], without_options: &help [--help, -h]}
            - {program: git, subcommand: [checkout, switch], options: --force}
            - {program: git, subcommand: checkout, operands: &whole_tree [., ./, .., ":/", "[*]"], without_options: &partly [--patch, --ours, --theirs]}
            - {program: git, subcommand: checkout, text: '(^| )-- \S', without_options: *partly}
            - {program: git, subcommand: restore, operands: "*", without_options: [--staged, --patch, --ours, --theirs]}
            - {program: git, subcommand: restore, options: --worktree}
            - {program: git, subcommand: [checkout, restore], options: --pathspec-from-file, without_options: --staged}
            - {program: git, subcommand: rm, options: --force, without_options: [--cached, --dry-run]}
            - {program: git, subcommand: [worktree remove, submodule deinit], options: --force}
            - {program: git, subcommand: read-tree, options: [--reset, -u]}
        message: This throws away changes that were never committed. `git stash` clears them too, and keeps a copy.

      - action: ask
        when:
          command: {program: git, subcommand: clean, without_options: [--dry-run, --help, -h]}
        message: This deletes files that git has no copy of. See which with `git clean -n`, and remove those by name.

      - action: ask
        when:
          command:
            - {program: git, subcommand: push, any_option: [--force, --mirror, --delete, --prune], without_options: &rehearsal [--dry-run, --help]}
            - {program: git, subcommand: push, operands: ["+*", ":?*"], without_options: *rehearsal}
        message: >-
          This can remove other people's commits from the remote.
          Push a new branch, or use --force-with-lease on a branch of your own.

      - action: ask
        when:
          command:
            - {program: git, subcommand: branch, options: -D}
            - {program: git, subcommand: branch, options: [--delete, --force]}
            - {program: git, subcommand: [stash drop, stash clear], without_options: *help}
        message: >-
          This drops work that may exist nowhere else.
          `git branch -d` and `git stash pop` remove only what has been merged.

      - action: ask
        when:
          command:
            - {program: git, subcommand: [reflog expire, reflog delete, prune], without_options: [--dry-run, -n, --help]}
            - {program: git, subcommand: gc, any_option: [--prune=now, --prune=all]}
            - {program: git, subcommand: [filter-branch, filter-repo], without_options: [--analyze, --dry-run, --help, -h]}
            - {program: git, subcommand: update-ref, options: -d, operands: [HEAD, refs/heads/*, refs/stash]}
        message: This rewrites history, or removes the means to recover it. Try it on a fresh clone.
