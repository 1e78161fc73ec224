#!/usr/bin/env python3
"""Run clang-format and clang-tidy on all C++, ruff on all Python, and mypy on the Python that is no sample or test.

A file that passes clang-tidy is not checked again until it, a project header that it includes, its flags or the
checks change. The record is kept in the user's cache folder, so all checkouts share it.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "warpsim" / "clang-tidy"
BUILD = Path("build-lint")
TIDY = ["clang-tidy-19", "-p", str(BUILD), "--quiet"]
# Most templates of the standard library are never used, and every check would walk their bodies.
QUICKER = ["-fdelayed-template-parsing", "-Wno-delayed-template-parsing-in-cxx20", "-Wno-unknown-warning-option"]
PRECOMPILED = ["algorithm", "array", "functional", "map", "memory", "optional", "span", "string", "vector"]
FROZEN = "tests/released/"  # as users have them
INCLUDE = re.compile(rb'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def project_files(*patterns: str) -> list[str]:
    listed = output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns)
    return sorted({name for name in listed.split("\0") if Path(name).is_file()})


@functools.cache
def includes(path: Path) -> list[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    return [(base / name).resolve() for name in names for base in (path.parent, ROOT) if (base / name).is_file()]


def fingerprint(source: Path, setup: str) -> str:
    digest, seen, waiting = hashlib.sha256(setup.encode()), {source}, [source]
    while waiting:
        path = waiting.pop()
        digest.update(hashlib.sha256(path.read_bytes()).digest())
        fresh = sorted(set(includes(path)) - seen)
        seen.update(fresh)
        waiting += fresh
    return digest.hexdigest()


def dialect_of(command: str) -> tuple[str, ...]:
    """The flags that a precompiled header must share with the file that uses it."""
    return tuple(word for word in shlex.split(command) if word.startswith(("-O", "-f", "-m", "-std=")))


def precompile(dialect: tuple[str, ...], number: int) -> Path:
    header, precompiled = BUILD / f"common{number}.h", BUILD / f"common{number}.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED))
    output("clang++-19", *dialect, *QUICKER, "-x", "c++-header", str(header), "-o", str(precompiled))
    return precompiled.resolve()


def clang_tidy(sources: list[str]) -> bool:
    commands = {
        Path(entry["file"]).resolve(): entry["command"].replace(str(ROOT), "")
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    checks = "".join(Path(name).read_text() for name in project_files(".clang-tidy", "*/.clang-tidy"))
    setup = output(TIDY[0], "--version").splitlines()[0] + checks
    # Most files are compiled in batches, and are checked in them too, which takes a third of the time.
    wanted = {ROOT / name for name in sources}
    built = [unit for unit in commands if unit in wanted or (unit.suffix == ".cxx" and wanted & set(includes(unit)))]
    marks = {source: PASSED / fingerprint(source, setup + commands[source]) for source in built}
    stale = [source for source, mark in marks.items() if not mark.exists()]
    print(f"clang-tidy: {len(stale)} of {len(built)} files and batches have changed", flush=True)
    PASSED.mkdir(parents=True, exist_ok=True)
    dialects = sorted({dialect_of(commands[source]) for source in stale})
    precompiled = {dialect: precompile(dialect, number) for number, dialect in enumerate(dialects)}

    def passes(source: Path) -> bool:
        flags = [*QUICKER, "-include-pch", precompiled[dialect_of(commands[source])]]
        command = [*TIDY, *(f"--extra-arg={flag}" for flag in flags), str(source)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            print(done.stdout or done.stderr, flush=True)
        else:
            marks[source].touch()
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(passes, stale)))


def succeeds(command: list[str], files: list[str]) -> bool:
    return not files or subprocess.run([*command, *files]).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", help="only the files that start with these")
    parser.add_argument("--fix", action="store_true", help="reformat C++, and let ruff mend what it can")
    options = parser.parse_args()
    os.chdir(ROOT)
    wanted = tuple(options.paths or [""])

    def chosen(*patterns: str) -> list[str]:
        return [name for name in project_files(*patterns) if name.startswith(wanted) and not name.startswith(FROZEN)]

    python = chosen("*.py")
    typed = [name for name in python if not name.startswith(("traces/", "examples/")) and "/test_" not in name]
    formatting = ["-i"] if options.fix else ["--dry-run", "--Werror"]
    results = {
        "clang-format": succeeds(["clang-format-19", *formatting], chosen("*.cpp", "*.h", "frontend/*.cu*")),
        "ruff": succeeds(["ruff", "check", "--quiet", "--force-exclude", *["--fix"] * options.fix], python),
        "mypy": succeeds(["mypy", "--no-error-summary"], typed),
        "clang-tidy": clang_tidy(chosen("*.cpp")),
    }
    failed = [tool for tool, passed in results.items() if not passed]
    print(f"lint: {', '.join(failed)} found problems" if failed else "lint: clean")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
