"""Remote includes, against a real TLS server on loopback."""

import difflib
import hashlib
import json
import random
import shutil

import pexpect
import pytest
import yaml
from compiling import DENY_DEPLOY, blob_of, errors_of, judgement, verdict
from tls_server import make_certificate, reply, serving, stall

LOOSER = DENY_DEPLOY.replace("action: deny", "action: watch")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def stored(world):
    """All that is under .stonewall/, folders too."""
    paths = world.project.glob(".stonewall/**/*")
    return {str(path.relative_to(world.project)): path.is_file() and path.read_bytes() for path in paths}


def pins(world):
    lock = yaml.safe_load((world.project / ".stonewall/lock.yml").read_text())
    return {url: pin["sha256"] for url, pin in lock["policies"].items()}


def cached(world, text, name="team"):
    return world.project / f".stonewall/cache/remote-policies/{name}-{sha256(text)}.yml"


@pytest.fixture
def server(world):
    """Serves team.yml, which the project includes."""
    world.env["SSL_CERT_FILE"] = make_certificate(world.root, "server")
    with serving(world.env["SSL_CERT_FILE"]) as server:
        server.routes["/team.yml"] = DENY_DEPLOY
        server.team = f"{server.url}/team.yml"
        world.policy({"include": [server.team]})
        yield server


@pytest.fixture
def pinned(world, server):
    world.polc("--update", "--yes", status=0)
    server.requests.clear()
    return server


def test_an_unreviewed_include_is_not_even_fetched(world, server):
    assert "has not been reviewed; run: polc --update" in errors_of(world)
    assert "run: polc --update 'my policy.yml'" in errors_of(
        world, shutil.copy(world.project / ".stonewall.yml", world.project / "my policy.yml").name
    )
    report = json.loads(world.polc("-o", "out.bin", "--json", status=1).stdout)
    assert report["review_needed"] is True and report["includes"] == [server.team]
    assert not server.requests and not stored(world)


def test_the_first_review_shows_the_policy_and_pins_it(world, server):
    child = world.terminal(world.programs / "polc", "--update", env={"NO_COLOR": "1"})
    child.expect_exact("[y/N]")
    assert server.team in child.before and sha256(DENY_DEPLOY) in child.before and "name: no-deploy" in child.before
    assert not stored(world)
    child.sendline("y")
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    assert pins(world) == {server.team: sha256(DENY_DEPLOY)} and cached(world, DENY_DEPLOY).read_text() == DENY_DEPLOY


@pytest.mark.parametrize("answer, status", [("YES\r\n", 0), (" y", 0), ("", 1), ("\n", 1), ("yess\n", 1), ("y n", 1)])
def test_only_yes_accepts(world, server, answer, status):
    world.polc("--update", input=answer, status=status)
    assert (world.project / ".stonewall").exists() == (status == 0)


def test_compiling_uses_the_pin_and_no_network(world, pinned):
    pinned.routes["/team.yml"] = LOOSER
    assert judgement(world, "deploy now")["source"] == f"{pinned.team}:7"
    report = json.loads(world.polc("-o", "out.bin", "--json", status=0).stdout)
    lock = world.project / ".stonewall/lock.yml"
    assert [item["path"] for item in report["sources"][1:]] == [str(lock), str(cached(world, DENY_DEPLOY))]
    assert report["protect"] == [str(lock.parent), str(lock)]
    assert not pinned.requests


def test_a_change_is_shown_as_a_diff_and_may_be_refused(world, pinned):
    pinned.routes["/team.yml"] = LOOSER
    before = stored(world)
    shown = world.polc("--update", input="n\n", status=0).stdout
    assert "\n-      - {action: deny" in shown and "\n+      - {action: watch" in shown
    assert -1 < shown.find("loosened  deny -> watch   deploy") < shown.find("Accept this change?")
    assert stored(world) == before and verdict(world, "deploy now") == "deny"

    report = json.loads(world.polc("--update", "--json", input="y\n", status=0).stdout)
    assert report == {"includes": [{"url": pinned.team, "sha256": sha256(LOOSER), "status": "changed"}]}
    assert verdict(world, "deploy now") == "watch" and not cached(world, DENY_DEPLOY).exists()
    assert world.polc("--update", status=0).stdout.startswith("unchanged")


def test_the_diff_is_exact(world, server):
    generator = random.Random(1)
    old = []
    for round_number in range(6):
        new = [line for line in old if generator.random() > 0.06]
        for n in range(4 if old else 80):
            new.insert(generator.randint(0, len(new)), f"# line {round_number}.{n}\n")
        server.routes["/team.yml"] = "".join(new)
        shown = world.polc("--update", "--yes", status=0).stdout
        assert "".join(list(difflib.unified_diff(old, new))[2:]) in shown
        old = new


def test_a_diff_is_coloured_on_a_terminal(world, pinned):
    pinned.routes["/team.yml"] = LOOSER
    shown = world.terminal(world.programs / "polc", "--update", "--yes").read()
    assert "\x1b[31m-      - {action: deny" in shown and "\x1b[32m+      - {action: watch" in shown


def test_a_review_with_no_lines_to_show_says_why(world, server):
    for text, words in [("", "the file is empty"), (DENY_DEPLOY, "+policies:"), (DENY_DEPLOY.replace("\n", "\r\n"), "line endings")]:
        server.routes["/team.yml"] = text
        assert words in world.polc("--update", "--yes", status=0).stdout


@pytest.mark.parametrize("path, name", [("/", "policy"), ("/team//", "team"), ("/a\\b:", "a\\b:")])
def test_any_url_has_a_copy_and_a_pin(world, server, path, name):
    server.routes[path] = DENY_DEPLOY
    world.policy({"include": [server.url + path]})
    world.polc("--update", "--yes", status=0)
    assert pins(world) == {server.url + path: sha256(DENY_DEPLOY)} and cached(world, DENY_DEPLOY, name).exists()


def test_a_lock_or_a_copy_that_cannot_be_read_is_an_error(world, pinned):
    for path in (cached(world, DENY_DEPLOY), world.project / ".stonewall/lock.yml"):
        path.chmod(0)
        errors = errors_of(world)
        assert path.name in errors and "Permission denied" in errors
    assert not pinned.requests


def test_a_review_shows_what_the_parser_sees(world, server):
    server.routes["/team.yml"] = "# harmless\rdefault_action: allow\n# also\u2028bin: {}\n# \u202e\n"
    shown = world.polc("--update", "--yes", status=0).stdout
    assert "\n+default_action: allow\n" in shown and "\n+bin: {}\n" in shown and "\u202e" not in shown


def test_a_fresh_clone_fetches_and_checks_the_hash(world, pinned):
    before, blob = stored(world), blob_of(world)
    shutil.rmtree(world.project / ".stonewall/cache")
    assert blob_of(world) == blob and stored(world) == before

    shutil.rmtree(world.project / ".stonewall/cache")
    pinned.routes["/team.yml"] = LOOSER
    assert "has changed since it was reviewed" in errors_of(world)
    assert list(stored(world)) == [".stonewall/lock.yml"]
    assert "no copy of the pinned version" in world.polc("--update", input="n\n", status=1).stderr


def test_a_read_only_clone_still_compiles(world, pinned):
    shutil.rmtree(world.project / ".stonewall/cache")
    (world.project / ".stonewall").chmod(0o555)
    assert "will be fetched again" in world.polc("-o", "out.bin", status=0).stderr


def test_an_altered_copy_is_refused_until_an_update_restores_it(world, pinned):
    cached(world, DENY_DEPLOY).write_text(LOOSER)
    errors = errors_of(world)
    assert "has been altered" in errors and "polc --update" in errors
    world.polc("--update", status=0)
    assert verdict(world, "deploy now") == "deny"


BAD_REPLIES = {
    "404": (reply(404, b"bin: {}"), "status 404"),
    "204": (reply(204), "status 204"),
    "redirect loop": (reply(302, Location="/second.yml"), "more redirects than the limit of 9"),
    "cut off": (reply(200, b"bin: {}\n", Content_Length=500), "cut off"),
    "cut off chunk": (reply(200, b"8\r\nbin: {}\n\r\n", Content_Length=None, Transfer_Encoding="chunked"), "cut off"),
    "oversize": (reply(200, b"#" * (1024 * 1024 + 1)), "larger than the limit"),
    "oversize unannounced": (reply(200, b"#" * (2 * 1024 * 1024), Content_Length=None), "larger than the limit"),
    "stall": (stall, "timed out after 10 seconds"),
    "web page": ("<html><body>Sign in</body></html>", "is not a valid policy"),
    "bad regex": ("policies: {name: p, rules: {action: deny, when: {command_regex: '('}}}", "is not a valid policy"),
    "relative include": ("include: .stonewall.yml", "cannot include the local file"),
    "home include": ("include: ~/p.yml", "cannot include the local file"),
    "unknown built-in": ("include: builtin:none-such", "no built-in policy"),
}


@pytest.mark.parametrize("case", BAD_REPLIES)
def test_a_failed_update_leaves_lock_and_cache_as_they_were(world, pinned, case):
    """The first include has a change that is accepted before the second fails."""
    pinned.routes["/team.yml"] = LOOSER
    pinned.routes["/second.yml"], words = BAD_REPLIES[case]
    world.policy({"include": [pinned.team, f"{pinned.url}/second.yml"]})
    before = stored(world)
    assert words in world.polc("--update", "--yes", status=1).stderr
    assert stored(world) == before


def test_a_lock_that_cannot_be_written_leaves_the_cache_alone(world, pinned):
    pinned.routes["/team.yml"] = LOOSER
    before = stored(world)
    (world.project / ".stonewall").chmod(0o555)
    assert "cannot write '.stonewall/lock.yml'" in world.polc("--update", "--yes", status=1).stderr
    assert stored(world) == before


def test_the_certificate_must_be_trusted_and_for_this_host(world, server):
    for trusted in (None, make_certificate(world.root, "stranger")):
        assert "certificate" in world.polc("--update", "--yes", env={"SSL_CERT_FILE": trusted}, status=1).stderr
    misnamed = make_certificate(world.root, "misnamed", host="127.0.0.2")
    with serving(misnamed) as other:
        world.policy({"include": [f"{other.url}/team.yml"]})
        assert "certificate" in world.polc("--update", "--yes", env={"SSL_CERT_FILE": misnamed}, status=1).stderr
    assert not server.requests and not other.requests and not stored(world)


def test_redirects_are_followed_only_to_https(world, server):
    with serving() as plain:
        server.routes["/team.yml"] = reply(302, Location=f"{plain.url}/team.yml")
        assert "not https://" in world.polc("--update", "--yes", status=1).stderr
        assert not plain.requests
    server.routes.update({"/team.yml": reply(301, Location="/moved.yml"), "/moved.yml": DENY_DEPLOY})
    world.polc("--update", "--yes", status=0)
    assert pins(world) == {server.team: sha256(DENY_DEPLOY)}


def test_the_proxy_variables_are_heeded(world, server):
    with serving() as proxy:
        world.polc("--update", "--yes", env={"HTTPS_PROXY": proxy.url, "NO_PROXY": "127.0.0.1"}, status=0)
        assert not proxy.requests
        world.polc("--update", "--yes", env={"HTTPS_PROXY": proxy.url}, status=0)
        assert [request.command for request in proxy.requests] == ["CONNECT"]


def test_a_remote_policy_may_include_remote_and_built_in_ones(world, server):
    inner = f"{server.url}/a%20b.yaml?v=\"1\""
    server.routes["/team.yml"] = json.dumps({"include": ["builtin:standard", inner]})
    server.routes['/a%20b.yaml?v="1"'] = DENY_DEPLOY
    world.polc("--update", input="y\nn\n", status=1)
    world.polc("--update", input="y\ny\n", status=0)
    assert set(pins(world)) == {server.team, inner} and cached(world, DENY_DEPLOY, "a b").exists()
    assert verdict(world, "deploy now") == verdict(world, "rm -rf /") == "deny"


def test_a_pinned_remote_policy_cannot_include_a_local_one_either(world, pinned):
    text = f"include: {world.write('local.yml', '')}"
    cached(world, text).write_text(text)
    world.write(".stonewall/lock.yml", json.dumps({"policies": {pinned.team: {"sha256": sha256(text)}}}))
    assert "cannot include the local file" in errors_of(world)


def test_a_pin_goes_when_no_policy_in_the_folder_names_it(world, pinned):
    other = world.policy({"include": [pinned.team]}, name="ci.yml")
    world.policy("")
    world.polc("--update", status=0)
    assert verdict(world, "deploy now", other) == "deny"
    other.unlink()
    assert world.polc("--update", status=0).stdout.startswith("removed")
    assert not any(stored(world).values())


@pytest.mark.parametrize(
    "lock, words",
    [
        ("<<<<<<< HEAD\npolicies:\n", "lock.yml:2"),
        ("policies: {u: {sha256: ../x}}", "hex"),
        ("policies: {u: {sha256: [a]}}", "hex"),
        (f"policies: {{u: {{sha256: {'a' * 64}x}}}}", "hex"),
        (f"policies: {{u: {{sha256: {'a' * 64}, fetched: lately}}}}", "a date"),
        ("version: 2", "newer"),
    ],
)
def test_a_damaged_lock_is_reported_and_never_replaced(world, pinned, lock, words):
    path = world.write(".stonewall/lock.yml", lock)
    assert words in errors_of(world)
    assert "delete it and review" in world.polc("--update", "--yes", status=1).stderr
    assert path.read_text() == lock


def test_a_lock_of_the_first_format_still_opens(world, source):
    assert verdict(world, "deploy now", source / "tests/fixtures/lock-v1/.stonewall.yml") == "deny"


def test_the_helper_is_found_in_libexec_and_its_absence_is_named(world, server):
    for folder in ("bin", "libexec/polc"):
        (world.root / folder).mkdir(parents=True)
    polc = shutil.copy(world.programs / "polc", world.root / "bin")
    assert "cannot run" in world.run(polc, "--update", "--yes", status=1).stderr
    shutil.copy(world.programs / "polc-http", world.root / "libexec/polc")
    world.run(polc, "--update", "--yes", status=0)


def test_the_helper_posts_json_and_follows_no_redirect(world):
    def post(path):
        request = {"url": plain.url + path, "json": '{"a":1}', "timeout_ms": 5000, "max_bytes": 99, "max_redirects": 0}
        return world.run(world.programs / "polc-http", input=json.dumps(request), status=0).stdout

    with serving() as plain:
        plain.routes.update({"/hook": reply(201, b"fine"), "/moved": reply(307, Location="/hook")})
        assert post("/hook") == "+4\nfine" and post("/moved") == "-64\nthe server answered with status 307, and no redirect is followed"
    assert [request.body for request in plain.requests] == [b'{"a":1}'] * 2
    assert plain.requests[0].headers["Content-Type"] == "application/json"
