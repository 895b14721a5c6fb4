"""The other tests prove nothing if these fail."""

import os


def test_programs_run_as_an_ordinary_user_with_no_way_back(world):
    assert os.getuid() != 0
    assert world.run("id", "-u", status=0).stdout.strip() != "0"
    assert world.run("sh", "-c", "test -w /").returncode == 1


def test_a_stub_records_only_real_runs(world):
    stub = world.stub("danger", then="exit 3")
    world.run("bash", "-c", "echo danger now", status=0)
    assert not stub.ran
    world.run("bash", "-c", "danger 'right now'", status=3)
    assert stub.calls == ["right now"]


def test_a_terminal_is_a_terminal(world):
    child = world.terminal("sh", "-c", "test -t 0 && echo yes-$HOME")
    child.expect_exact(f"yes-{world.home}")


def test_the_sources_are_readable(source):
    assert "project(" in (source / "meson.build").read_text()
