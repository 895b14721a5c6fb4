"""What a granting pattern covers under default deny."""

from judging import check, policy_of, rule


def allowing(*globs, **more):
    return policy_of(rule("allow", command_matches=list(globs), **more), default="deny", tool="exec")


def test_each_command_needs_a_grant_of_its_own(world):
    policy = allowing("git *")
    policy["policies"].append({"name": "node", "rules": [rule("watch", command_matches=["npm test"])]})
    check(
        world,
        policy,
        allow=["git status; git log | git hash-object --stdin", "if git diff; then git add $(git ls-files); fi"],
        watch=["git status && npm test"],
        deny=["git status && npm publish", "git log $(id)", "git log `id`", "git log <(id)", "git log <<E\n$(id)\nE", ""],
    )


def test_a_grant_looks_only_through_what_changes_nothing(world):
    check(
        world,
        allowing("git log*"),
        allow=[
            "'git' \"log\" -1",
            "NO_COLOR=1 git log > out 2>&1",
            "GIT_PAGER=cat git log",
            "git --no-pager log",
            "git -C app log",
            "! time git log",
        ],
        deny=[
            "./git log",
            "sudo git log",
            "git -c k=v log",
            "git -C /elsewhere log",
            "cd .. && git -C other log",
            "'git log' x",
            "PATH=. git log",
            "LD_PRELOAD=x git log",
            "BASH_ENV=x git log",
            "GIT_PAGER='sh -c x' git log",
            "PATH=.; git log",
            "for PATH in .; do git log; done",
            "git log 'open",
        ],
    )


def test_small_change_needs_no_grant_beside_granted_commands(world):
    check(
        world,
        allowing("git *"),
        allow=[
            "cd app && git commit -m \"$(cat <<'EOF'\nfix: don't (ever) `crash`\nEOF\n)\"",
            "git pull || true; :",
            "b=main; [[ -n $b ]] && git switch $b",
            "for f in a b; do git add $f; done",
        ],
        deny=["cd app", "true", "cat secret; git log", "cat - secret <<E\nE\ngit log", "./cd x; git log", "> x; git log"],
    )


def test_a_carrier_covers_only_the_commands_that_its_pattern_names(world):
    check(
        world,
        allowing("sudo apt *", "timeout *", "find *", "xargs *", "echo *", "grep *", "sh", "bash -c 'make *'", "npx *"),
        allow=[
            "sudo apt install x",
            "timeout 5 grep a b",
            "find . -exec grep a {} +",
            "find . | xargs grep",
            "bash -c 'make all'",
            "echo grep a b | sh",
            "npx jest",
        ],
        deny=[
            "sudo id",
            "timeout 5 id",
            "find . -exec id \\;",
            "echo id | xargs env",
            "echo id | sh",
            "sh <<< id",
            "bash -c 'make all; id'",
            "bash -c 'make $(id)'",
        ],
    )


def test_a_compound_pattern_grants_just_that_line(world):
    check(
        world,
        allowing("make ** && make install", "ps aux | grep *", 'eval "$(ssh-agent -s)"', 'sh -c "echo \\"hi\\""'),
        allow=["make -j2 && make install", "ps aux | grep x", 'eval "$(ssh-agent -s)"', 'sh -c "echo \\"hi\\""'],
        deny=["make install", "make x; id && make install", "make $(id) && make install", "ps aux | grep x | sh"],
    )


def test_a_pattern_may_name_a_risky_variable(world):
    check(
        world,
        allowing("PATH=* make", "export *", "export PATH=/opt/bin:$PATH", "A=1 *"),
        allow=["PATH=bin make", "export A=1", "export PATH=/opt/bin:$PATH"],
        deny=["PATH=bin LD_PRELOAD=x make", "export PATH=.", "A=1 id"],
    )


def test_one_exception_cancels_a_grant(world):
    check(
        world,
        allowing("git *", "sudo git *", command_not_matches=["git push*", "sudo git gc"]),
        allow=["git log", "sudo git log"],
        deny=["git push", "git -C . 'push'", "git log; git push", "sudo git push", "sudo git gc"],
    )


def test_a_granting_substring_heeds_case_and_sees_no_data(world):
    check(
        world,
        policy_of(rule("allow", command_contains=["--dry-run"]), default="deny"),
        allow=["deploy --dry-run"],
        deny=["deploy --DRY-RUN", "deploy # --dry-run", "deploy <<E\n--dry-run\nE", "deploy; echo --dry-run"],
    )


def test_a_catch_all_is_a_default_for_its_policy(world):
    check(
        world,
        policy_of(rule("allow", command_matches=["git *"]), rule("ask"), tool="exec"),
        allow=["cd x && git log | git stripspace > out"],
        ask=["git log | wc", "git log 'open"],
    )


def test_a_tool_that_is_denied_outright_is_not_reached_by_redirection(world):
    policy = allowing("echo *")
    policy["policies"].append({"name": "no-writes", "match": {"tool": "write"}, "rules": [rule("deny")]})
    check(world, policy, allow=["echo a >/dev/null 2>&1", "echo a >&2", "echo a > /dev/stderr"], deny=["echo a > f", "echo a >& f"])
