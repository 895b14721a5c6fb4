"""Within 1 GB of memory and 5 seconds of processor time, any input gets an answer, or a refusal that names a limit."""

import json
import sys

import pytest

CAPS = ["prlimit", f"--as={10**9}", "--cpu=5"]


@pytest.fixture(autouse=True)
def needs_caps(sanitized):
    if sanitized or sys.platform != "linux":
        pytest.skip("the caps are set with prlimit, and a sanitized program alone is over them")


def rule_with(when):
    return f"policies: [{{name: p, rules: [{{action: deny, when: {when}}}]}}]"


def numbered(form, count):
    return "".join(form.replace("#", str(number)) for number in range(count))


def aliases(leaf, levels):
    return f"a0: &a0 [{leaf}]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(levels))


def chain_of_includes(world):
    for number in range(20):
        world.write(f"{number}.yml", f"include: {number + 1}.yml" if number < 19 else "")
    return "include: 0.yml"


def many_includes(world):
    return f"include: [{', '.join(world.write(f'{number}.yml', '').name for number in range(300))}]"


PAST_A_LIMIT = {
    "size": (lambda _: "#" * (33 << 20), "32 MiB"),
    "nesting": (lambda _: "bin: " + "[" * 100_000, "32 levels"),
    "nesting by alias": (lambda _: "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "32 levels"),
    "aliases": (lambda _: aliases("x", 20), "too large"),
    "aliases of long text": (lambda _: aliases("x" * 100_000, 4), "too large"),
    "values": (lambda _: f"bin: {{allowed: [{'a,' * 4_100_000}]}}", "too large"),
    "patterns": (lambda _: rule_with(f"{{command_matches: [{numbered('p#,', 2_000_000)}]}}"), "limit of 500000 patterns"),
    "conditions": (lambda _: rule_with("{command: " + "{program: a, piped_from: " * 10 + "{program: a}" + "}" * 11), "limit of 8"),
    "depth of includes": (chain_of_includes, "limit of 16"),
    "number of includes": (many_includes, "limit of 256"),
    "errors": (lambda _: numbered("key#: 1\n", 5000), "the rest are not shown"),
}

WITHIN_THE_LIMITS = {
    "policies": lambda: "policies:\n" + numbered("- {name: p#, rules: [{action: deny, when: {command_matches: x#}}]}\n", 50_000),
    "one pattern repeated": lambda: rule_with(f"{{command_matches: [{'rm -rf *,' * 100_000}]}}"),
    "patterns with no literal": lambda: rule_with(f"{{command_matches: [{numbered(repr('*[a#]*') + ',', 20_000)}]}}"),
    "a long pattern": lambda: rule_with(f"{{command_matches: {'a*' * 100_000}}}"),
    "regexes": lambda: rule_with(f"{{command_regex: [{numbered('^x#.+y,', 10_000)}]}}"),
    "conditions": lambda: rule_with(f"{{command: [{numbered('{program: p#, deletes: {inside: /d#}},', 20_000)}]}}"),
    "entries": lambda: f"project: {{hidden: [{numbered('d#/f,', 100_000)}]}}",
    "hosts": lambda: f"network: {{allowed: [{numbered('h#.example.com,', 100_000)}]}}",
    "anchors": lambda: rule_with(f"{{command_matches: [{numbered('&a# p#, *a#,', 100_000)}]}}"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_policy_past_a_limit_is_refused(world, limit):
    make, words = PAST_A_LIMIT[limit]
    world.policy(make(world).encode())
    assert words in world.run(*CAPS, world.programs / "polc", "-o", "out.bin", status=1).stderr


@pytest.mark.parametrize("shape", WITHIN_THE_LIMITS)
def test_a_large_policy_compiles_and_judges(world, shape):
    world.policy(WITHIN_THE_LIMITS[shape]().encode())
    world.run(*CAPS, world.programs / "polc", "-o", "out.bin", status=0)
    assert judge(world, "out.bin", "ls")["decision"] in ("allow", "deny")


def judge(world, policy, line):
    call = json.dumps({"tool": "exec", "command": line})
    return json.loads(world.run(*CAPS, world.programs / "polrt", "eval", "-p", policy, input=call, status=0).stdout)


# Each is repeated to just under the limit of 1 MiB, after what comes before the ⋯.
HOSTILE = r"""
a;
a|
a&&
$(a)
$(a)|
a ⋯$(
echo ⋯{a,b}
echo ⋯{a,
echo ⋯"${a:-
echo ⋯a[
⋯a=b␣
⋯a=$a$a;
a=xx; ⋯a=$a$a; $a;
rm -rf ⋯/a/../*␣
rm ⋯-f␣
cp ⋯a␣
⋯cd a;
⋯cd ..; rm -r a;
⋯sudo␣
⋯eval␣
⋯echo a|sh;
⋯echo a>f; sh f;
⋯f(){ f "$@";}; f a;
⋯cat <<E⏎
⋯>a␣
find . ⋯-name␣
find . ⋯-exec rm {} +␣
echo a | ⋯xargs␣
⋯curl a|sh|
python -c '⋯os.system("a");
⋯{a
⋯repeat 1␣
⋯`=a`
echo *(⋯e:
⋯a &>b c;
""".strip().splitlines()


@pytest.mark.parametrize("shape", HOSTILE)
def test_any_long_line_gets_a_verdict_in_time(world, shape):
    start, _, piece = shape.replace("␣", " ").replace("⏎", "\n").rpartition("⋯")
    answer = judge(world, "builtin:standard", "rm -rf /; " + start + piece * ((2**20 - 100) // len(piece)))
    assert answer["decision"] == "deny" and ("limit" in answer["message"] or "wipe" in answer["message"])
