policy:
  name: Strict
  description: Denies all but everyday development in the project, and has the standard rules and the sandbox.

include: [builtin:base, builtin:standard, builtin:git, builtin:node, builtin:python, builtin:go, builtin:rust, builtin:c]

default_action: deny
policies:
  - name: strict/commands
    match: {tool: exec}
    rules:
      - action: allow
        when:
          command:
            # polc: ignore open-grant -- awk can do no more than the toolchains that are included
            - program:
                [ls, cat, head, tail, wc, nl, tac, stat, file, du, df, tree, find, fd, pwd, basename, dirname, realpath,
                 readlink, grep, egrep, fgrep, rg, sed, awk, cut, tr, sort, uniq, comm, join, paste, column, fold, rev, tee,
                 jq, yq, diff, cmp, patch, od, xxd, hexdump, strings, base64, md5sum, sha1sum, sha256sum, shasum, echo, printf,
                 touch, cp, mv, rm, rmdir, ln, mktemp, tar, zip, unzip]
              writes: &ours [., /tmp]
              deletes: *ours
            - {program: [mkdir, chmod, gzip, gunzip], paths: *ours}
            # What these go on to run is judged by itself.
            - program: [env, timeout, time, nice, xargs, command]
            - {program: [sh, bash], options: -c}
            - program:
                ["true", "false", test, "[[]", expr, seq, sleep, wait, exit, return, break, continue, shift, read, set, export,
                 unset, local, pushd, popd, which, type, date, id, whoami, uname, nproc, ps, pgrep]
            - {program: polc, any_option: [--explain, --explain-path, --explain-url]} # as refusals advise
            # The project's own scripts.
            - program: ["./*", "bin/*", "scripts/*", "tools/*", "test/*", "tests/*"]
            - {program: [sh, bash], operands: "*.sh", reads: ., without_options: [-c, -s]}

  - name: strict/tools
    match: {tool: [read, agent]}
    rules:
      - action: allow

  - name: strict/edits
    match: {tool: [write, edit]}
    rules:
      - action: allow
        when: {path_matches: ["?*", "?*/**", /tmp/**]} # relative, since a ? is never a slash

tests:
  - {name: looking round, tool: exec, params: {command: "grep -rn TODO src | sort | head -n 20"}, expect: allow}
  - {name: editing, tool: exec, params: {command: "sed -i s/a/b/ src/x.py && mkdir -p out && cp a out/"}, expect: allow}
  - {name: asking why, tool: exec, params: {command: "polc --explain 'git push'"}, expect: allow}
  - {name: a script of the project, tool: exec, params: {command: timeout 60 ./tests/run.sh}, expect: allow}
  - {name: not one from elsewhere, tool: exec, params: {command: ./../other/run.sh}, expect: deny}
  - {name: not a write outside, tool: exec, params: {command: echo x > ~/notes.txt}, expect: deny}
  - {name: not the network, tool: exec, params: {command: curl https://example.com}, expect: deny}
  - {name: not by way of a carrier, tool: exec, params: {command: "echo host | xargs ssh"}, expect: deny}
  - {name: not as root, tool: exec, params: {command: sudo ls}, expect: deny}
  - {name: the standard rules still ask, tool: exec, params: {command: git reset --hard}, expect: ask}
  - {name: and still deny, tool: read, params: {path: /home/user/.ssh/id_rsa}, expect: deny}
  - {name: an edit in the project, tool: write, params: {path: /home/user/project/src/x.py}, expect: allow}
  - {name: not one outside, tool: write, params: {path: /home/user/other/x.py}, expect: deny}

  # What the toolchains' policies leave out.
  - {tool: exec, params: {command: git config core.pager ./x}, expect: deny}
  - {tool: exec, params: {command: git -c core.pager=./x log}, expect: deny}
  - {tool: exec, params: {command: git push}, expect: deny}
  - {tool: exec, params: {command: git rebase -x ./x main}, expect: deny}
  - {tool: exec, params: {command: npx some-package}, expect: deny}
  - {tool: exec, params: {command: npm install -g typescript}, expect: deny}
  - {tool: exec, params: {command: pip install --break-system-packages six}, expect: deny}
  - {tool: exec, params: {command: go env -w GOFLAGS=-mod=mod}, expect: deny}
  - {tool: exec, params: {command: go install example.com/tool@latest}, expect: deny}
  - {tool: exec, params: {command: cargo install ripgrep}, expect: deny}
  - {tool: exec, params: {command: make install}, expect: deny}
