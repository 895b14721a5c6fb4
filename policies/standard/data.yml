policy:
  name: Data
  description: Deleting outside the project, or the project itself.

default_action: allow
policies:
  - name: standard/data
    match: {tool: exec}
    rules:
      - action: deny
        when:
          command:
            - deletes:
                is: &everything
                  [/, "/[*]", "~", "~/[*]", "~/.[*]", /home, /home/*, "/home/*/[*]", /root, "/root/[*]", /Users, /Users/*,
                   /var, /var/lib, /opt, /srv, /mnt, /media, /Volumes, /Applications]
                above: "~"
                outside: [./*/**]
              without_program: rmdir
        message: >-
          This would wipe a home folder or a large part of the machine.
          Name the files that should go, inside the project.

      - action: ask
        when:
          command:
            - {deletes: {above: ., is: ["[*]", ".[*]"]}, without_program: [rmdir, mv]}
            - {program: mv, deletes: {above: .}}
        message: >-
          This would remove the whole project, with any work that is not pushed.
          Name the files or folders that should go.

      - action: ask
        when:
          command:
            deletes:
              is: [.git, ".git/[*]"]
              inside: [.git/objects, .git/refs, .git/logs, .git/HEAD, .git/index, .git/packed-refs]
              outside: "**/*.lock"
            program: &removers [rm, unlink, shred, srm, rimraf, find, mv, rsync]
        message: This would destroy the repository's history. Use git's own commands to undo a change.

      # The home folder has a condition of its own because it may itself be in a temporary folder.
      - action: ask
        when:
          command:
            - deletes:
                outside: &ours_or_home
                  [., "~", /tmp/*, /var/tmp/*, /private/tmp/*, /var/folders/*/*/*/*, /private/var/folders/*/*/*/*,
                   /dev/shm/*, /run/user/*/*]
              without_program: rmdir
            - deletes:
                inside: "~"
                outside: &ours_or_cached
                  [., ~/.cache/*, ~/Library/Caches/*, ~/tmp/*, ~/.npm/*, ~/.pnpm-store/*, ~/.yarn/berry/*,
                   ~/.bun/install/cache, ~/.node-gyp, ~/.cargo/registry, ~/.cargo/git, ~/.rustup/tmp, ~/go/pkg,
                   ~/.gradle/caches, ~/.m2/repository, ~/.ccache, ~/.claude/shell-snapshots/*, ~/.claude/rm-guard/*,
                   ~/.codex/tmp, ~/.codex/.tmp, ~/.codex/shell_snapshots/*, ~/.gemini/tmp/*, "~/**/__pycache__"]
              without_program: [rmdir, mv]
            - {program: mv, deletes: {inside: "~", outside: [., ~/.*/*/*, ~/Downloads/*, ~/Library/Caches/*, ~/go/pkg]}}
            - {program: rm, options: -r, operands: "../*", deletes: {outside: .}}
            - {program: *removers, deletes: {is: ["/tmp/[*]", "/var/tmp/[*]"]}}
        message: >-
          This deletes files outside the project, where git cannot bring them back.
          Keep scratch files in the project or in a folder under /tmp.

      - action: ask
        when:
          command:
            - {program: [truncate, dd], writes: {outside: *ours_or_home}}
            - {program: [truncate, dd], writes: {inside: "~", outside: *ours_or_cached}}
            - {program: mv, operands: /dev/null}
        message: This overwrites data outside the project. Write to a new file in the project or under /tmp.

      - action: ask
        when:
          command:
            - program: rm
              options: -r
              text: '(^| )\$(?!\{?(TMPDIR|PWD)\b)(\w+|\{\w+\})/\*?( |$)'
            - {program: rm, options: -r, operands: ["$*/..", "$*/../*"]}
            - {program: rm, options: --no-preserve-root}
        message: >-
          Where this deletes depends on a variable, and an empty one means the root folder.
          Write the path out, or use "${NAME:?}".
