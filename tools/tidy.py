"""Runs clang-tidy on the given files that the build compiles, and remembers by content which ones passed.

Usage: tidy.py BUILD_FOLDER FILE...
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sdlc-lint"

Entry = dict[str, str]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@functools.cache
def digest_of(path: Path) -> str:
    """The same in any checkout, although CMake writes the checkout's path into the headers that it makes."""
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest() if path.exists() else "absent"


def key_of(entry: Entry, build: Path, settings: str) -> str | None:
    """Covers the command and each file that it read in the latest build; None if the source was edited since."""
    words = shlex.split(entry["command"])
    target = words[words.index("-o") + 1]
    heading, *read = output_of("ninja", "-C", build, "-t", "deps", target).splitlines()
    if not heading.endswith("(VALID)") or Path(entry["file"]).stat().st_mtime > (build / target).stat().st_mtime:
        return None
    # A precompiled header differs from build to build, and the files in it are listed too.
    files = [build / line.strip() for line in read if line and not line.endswith(".pch")]
    text = "\n".join([settings, entry["command"].replace(str(ROOT), ""), *map(digest_of, files)])
    return hashlib.sha256(text.encode()).hexdigest()


def findings_in(entry: Entry, build: Path, settings: str) -> list[str]:
    key = key_of(entry, build, settings)
    if key and (PASSED / key).exists():
        return []
    # A database of its own, since clang-tidy would check a file once for each target that compiles it.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        result = subprocess.run(
            [TIDY, "--quiet", "-p", folder, entry["file"]], capture_output=True, text=True, check=False
        )
    if result.returncode != 0:
        return re.split(r"(?m)^(?=\S+: error: )", result.stdout or result.stderr or f"{TIDY} died on {entry['file']}\n")
    if key:
        (PASSED / key).touch()
    return []


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = {Path(name).resolve() for name in sys.argv[2:]}
    entries: dict[Path, Entry] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if (path := Path(entry["file"]).resolve()) in wanted:
            entries.setdefault(path, entry)
    settings = output_of(TIDY, "--version").splitlines()[0] + digest_of(ROOT / ".clang-tidy")
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda entry: findings_in(entry, build, settings), entries.values())
    # Each file that includes a header repeats its findings.
    findings = dict.fromkeys(finding for result in results for finding in result)
    print(*findings, sep="", end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
