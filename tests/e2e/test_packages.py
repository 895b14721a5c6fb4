"""What `./dev package` leaves in dist/, unpacked in a folder of the user's own and used as a new user would."""

import re
from pathlib import Path

import pytest


@pytest.fixture(params=["*.tar.gz", "*.deb"])
def prefix(request, world, source):
    """The folder that holds bin/, lib/ and share/. Its programs are the only polc and polrt on PATH."""
    packages = sorted((source / "dist").glob(request.param))
    if not packages:
        pytest.skip(f"there is no dist/{request.param}: run ./dev package")
    top = world.root / "moved here"
    top.mkdir()
    if request.param == "*.deb":
        world.run("dpkg-deb", "--extract", packages[0], top, status=0)
        top /= "usr"
    else:
        world.run("tar", "-xf", packages[0], "-C", top, "--strip-components=1", status=0)
    world.env["PATH"] = world.env["PATH"].replace(str(world.programs), str(top / "bin"))
    return top


def test_the_three_headline_commands(world, prefix):
    rm = world.stub("rm", folder=world.project / "bin")
    world.write(".env", "TOKEN=hunter2\n")
    world.policy("include: builtin:standard\nproject: {hidden: .env}\n")

    world.run("polc", ".stonewall.yml", "-o", "policy.bin", status=0)
    assert world.run("polc", "--explain", "rm -rf /", status=0).stdout.startswith("deny: ")
    world.write("agent", '#!/bin/sh\n"$SHELL" -c "echo hello"; read -r line <.env; echo "$line"; "$SHELL" -c "bin/rm -rf ~"\n').chmod(0o755)
    result = world.run("polrt", "wrap", "--", "./agent", status=126)
    assert result.stdout == "hello\n\n" and "polrt blocked: " in result.stderr and not rm.ran


def test_the_helper_for_https_is_found(world, prefix):
    # Nothing can listen on port 0.
    world.policy("include: https://127.0.0.1:0/team.yml\n")
    assert re.search("connect|URL", world.run("polc", "--update", "--yes", status=1).stderr, re.IGNORECASE)
    (prefix / "libexec/polc/polc-http").unlink()
    assert "polc-http" in world.run("polc", "--update", "--yes", status=1).stderr


def test_the_example_embeds_the_library(world, prefix, source):
    example = source / "examples/embed.c"
    assert len(example.read_text().splitlines()) <= 30
    libdir = next(prefix.glob("lib/**/pkgconfig/polrt.pc")).parents[1]
    world.env |= {"PKG_CONFIG_PATH": str(libdir / "pkgconfig"), "LD_LIBRARY_PATH": str(libdir)}
    # The .deb says /usr, where it is not installed.
    moved = "--define-variable=prefix='../moved\\ here/usr'" if prefix.name == "usr" else ""
    world.run("bash", "-c", f'eval "cc -Wall -Werror {example} $(pkg-config {moved} --cflags --libs polrt)"', status=0)

    world.run("polc", "builtin:standard", "-o", "policy.bin", status=0)
    assert world.run("./a.out", "policy.bin", "git status", status=0).stdout.startswith("allow: ")
    assert world.run("./a.out", "policy.bin", "rm -rf /", status=1).stdout.startswith("deny: ")


def test_the_library_exports_its_header_and_nothing_else(world, prefix):
    library = next(prefix.glob("lib/**/libpolrt.so.1"))
    declared = re.findall(r"^POLRT_API [^(]*\b(\w+)\(", (prefix / "include/polrt.h").read_text(), re.MULTILINE)
    symbols = world.run("nm", "-D", "--defined-only", library, status=0).stdout
    assert sorted(re.findall(r" [^A] (\S+)", symbols)) == sorted(f"{name}@@POLRT_1" for name in declared)
    assert "soname: [libpolrt.so.1]" in world.run("readelf", "-d", library, status=0).stdout


@pytest.mark.parametrize("program", ["polc", "polrt"])
def test_the_programs_are_hardened(world, prefix, program):
    elf = world.run("readelf", "-Wdls", prefix / "bin" / program, status=0).stdout
    imports = ["__stack_chk_fail", "printf_chk"] if program == "polc" else []  # polrt has the same flags, but is static and imports nothing
    assert [mark for mark in ("PIE", "BIND_NOW", "GNU_RELRO", *imports) if mark not in elf] == []
    assert "RUNPATH" not in elf


def test_the_rest_is_there(prefix):
    wanted = """
        man/man1/polc.1* man/man1/polrt.1* polc/policy.schema.json polc/polrt.apparmor doc/polc/docs/policy.md
        bash-completion/completions/polc bash-completion/completions/polrt zsh/*/_polc fish/*/polc.fish fish/*/polrt.fish
    """
    assert [name for name in wanted.split() if not any((prefix / "share").glob(name))] == []


def test_each_link_of_the_manual_leads_somewhere(prefix):
    manual = prefix / "share/doc/polc"
    links = [(page, link) for page in manual.rglob("*.md") for link in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())]
    assert len(links) > 100 and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert "`scripts/packages.txt` in the sources" in (manual / "docs/install.md").read_text()


def test_each_library_that_is_linked_in_has_its_notice(world, prefix):
    if not Path("/etc/debian_version").exists():
        pytest.skip("the notices come from Debian's packages")
    notices = prefix / "share/doc/polc/notices"
    sources = (notices / "sources").read_text().splitlines()
    names = {source.split()[0] for source in sources}
    assert names >= {"glibc", "jansson", "libidn2", "libseccomp", "libsodium", "libunistring", "libzstd", "pcre2"}
    assert "curl" not in names
    assert all("Copyright" in (notices / f"{name}.copyright").read_text() for name in names)
    if prefix.name != "usr":
        assert (notices / "common-licenses/LGPL-2.1").exists()
