"""A program that an agent puts between itself and its shell, as Codex does."""

from wrapping import records, wrapped

POLICY = """\
default_action: allow
policies:
  - name: no-wiping
    rules:
      - {action: deny, when: {command_regex: ['^(?!echo).*wipe disk']}, message: Wiping is forbidden}
"""


def test_a_known_launchers_line_is_judged_once_and_as_a_line(world):
    world.policy(POLICY)
    wipe = world.stub("wipe")
    world.stub("codex", 'shift; exec "$@"')
    with wrapped(world) as wrap:
        assert wrap.run("codex", "--", "/bin/bash", "-c", "echo wipe disk").out == "wipe disk\n"
        blocked = wrap.run("codex", "--", "/bin/bash", "-c", "wipe disk")
        assert blocked.status == 126 and blocked.err.startswith("polrt blocked: wipe disk\n") and not wipe.ran
    assert [record["command"] for record in records(world)] == ["echo wipe disk", "wipe disk"]


def test_its_other_arguments_and_another_programs_line_are_still_judged(world):
    world.policy(POLICY)
    stubs = [world.stub("codex"), world.stub("remote")]
    with wrapped(world) as wrap:
        assert wrap.run("codex", "wipe", "disk", "/bin/bash", "-c", "true").status == 126
        assert wrap.run("remote", "/bin/bash", "-c", "wipe disk").status == 126
    assert not any(stub.ran for stub in stubs)
