#!/usr/bin/env python3
"""Installs the notices of the libraries whose code is in the programs, going by the build's own commands.

Usage: notices.py FOLDER COMPILER... -- PROGRAM..., from `meson install`. FOLDER is relative to the prefix.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def output(*command: str) -> str:
    """Empty if the command fails or does not exist."""
    result = subprocess.run(command, capture_output=True, text=True, check=False) if shutil.which(command[0]) else None
    return result.stdout.strip() if result and result.returncode == 0 else ""


def compiled_in(compiler: list[str], programs: list[str]) -> set[str]:
    """The system's archives and C files. Meson names the project's own by relative paths."""
    ninja = shutil.which("ninja") or "ninja-build"
    commands = subprocess.check_output([ninja, "-C", os.environ["MESON_BUILD_ROOT"], "-t", "commands", *programs], text=True)
    files = set(re.findall(r"(?<= )/\S+\.[ac](?=\s)", commands))
    if {"-static", "-static-pie"} & set(commands.split()):
        files.add(output(*compiler, "-print-file-name=libc.a"))
    return {os.path.normpath(file) for file in files}


def package_of(file: str) -> str:
    owner = output("dpkg-query", "--search", file) or output("dpkg-query", "--search", os.path.realpath(file))
    return owner.partition(": ")[0]


def main(folder: Path, compiler: list[str], programs: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sources = set()
    for file in sorted(compiled_in(compiler, programs)):
        package = package_of(file)
        notice = Path("/usr/share/doc", package.partition(":")[0], "copyright")
        if not package or not notice.is_file():
            print(f"warning: found no notice for {file}, which is compiled in; add it if you pass the programs on")
            continue
        source = output("dpkg-query", "--show", "--showformat=${source:Package} (= ${source:Version})", package)
        sources.add(source)
        shutil.copyfile(notice, folder / f"{source.split()[0]}.copyright")
        # Debian's notices only point to the texts of the common licences.
        for name in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(errors="replace")):
            if Path(name).is_file():
                (folder / "common-licenses").mkdir(exist_ok=True)
                shutil.copyfile(name, folder / "common-licenses" / Path(name).name)
    (folder / "sources").write_text("".join(f"{source}\n" for source in sorted(sources)))


if __name__ == "__main__":
    end = sys.argv.index("--")
    main(Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"], sys.argv[1]), sys.argv[2:end], sys.argv[end + 1 :])
