"""Compares the compiler with the interpreter on seeded random programs.

    python test/generator/campaign.py --count 5000
    python test/generator/campaign.py --replay build/generator-failures/p1234.mlir

All values are integers that their types hold exactly (see terms.h), so the targets must agree with no tolerance. Each
program runs at three sizes, once as a user would run it and once with SDLC_GRAIN=1. One that fails is shrunk and saved,
and may be edited before it is replayed: its name fixes its inputs.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(os.environ.get("SDLC_BUILD", Path(__file__).resolve().parents[2] / "build"))
GENERATOR = BUILD / "bin" / "program-generator"
BATCH = 20
OMISSIONS = 24  # 16 statements, then results


def _run(*words):
    words = list(map(str, words))
    return subprocess.run(words, capture_output=True, text=True, errors="replace", check=True, timeout=600).stdout


def _trace(folder, seeds, omitted=0):
    _run(GENERATOR, "trace", folder, omitted, *seeds)


def _compare(folder, seeds, arch):
    """Returns a verdict and its explanation for each traced seed. One process per step serves them all."""
    module, code, library = (folder / f"batch{suffix}" for suffix in (".mlir", ".o", ".so"))
    module.write_text("".join((folder / f"p{seed}.mlir").read_text() for seed in seeds))
    try:
        _run(BUILD / "bin" / "sdlc-compile", module, "--arch", arch, "-o", code)
        _run("cc", "-shared", code, "-o", library, "-lsleef", "-lm")
        lines = _run(GENERATOR, "compare", folder, library, *seeds).splitlines()
    except subprocess.SubprocessError as error:
        if len(seeds) > 1:
            return {seed: _compare(folder, [seed], arch)[seed] for seed in seeds}
        ending = f"exits with {error.returncode}" if hasattr(error, "returncode") else "hangs"
        return {seeds[0]: ("differ", f"p{seeds[0]}: {Path(error.cmd[0]).name} {ending}: {(error.stderr or '')[:400]}")}
    verdicts, notes = {}, []
    for line in lines:
        if line.startswith("verdict "):
            _, seed, verdict = line.split()
            verdicts[int(seed)], notes = (verdict, "\n".join(notes)), []
        else:
            notes.append(line)
    return verdicts


def _shrink(folder, seed, arch, note):
    """Leaves out each statement and result without which the program still fails, and returns how it then fails."""
    path, omitted = folder / f"p{seed}.mlir", 0
    smallest = path.read_text()
    for bit in [*range(OMISSIONS), *range(OMISSIONS)]:
        _trace(folder, [seed], omitted | 1 << bit)
        if len(text := path.read_text()) < len(smallest):
            verdict, explanation = _compare(folder, [seed], arch)[seed]
            if verdict == "differ":
                smallest, omitted, note = text, omitted | 1 << bit, explanation
    path.write_text(smallest)
    return note


def check(seeds, failures, *, arch="native", jobs=1, shrink=3, stop_after=None):
    """Counts the programs that "agree", "differ" or are "refused" by both targets on some run, and prints the others.

    Those that differ are saved in the folder `failures`, and the first `shrink` of them are shrunk.
    """
    counts = Counter()

    def check_batch(batch):
        if stop_after and counts["differ"] >= stop_after:
            return
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            _trace(folder, batch)
            for seed, (verdict, note) in _compare(folder, batch, arch).items():
                counts.update([verdict])
                if verdict == "differ":
                    if counts["differ"] <= shrink:
                        note = _shrink(folder, seed, arch, note)
                    failures.mkdir(parents=True, exist_ok=True)
                    saved = shutil.copy(folder / f"p{seed}.mlir", failures)
                    note += f"\n  python {__file__} --arch {arch} --replay {saved}"
                if note:
                    print(note, flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(check_batch, (seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH))))
    return counts


def replay(path, arch):
    seed = int(path.stem.removeprefix("p"))
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(path, scratch)
        verdict, note = _compare(Path(scratch), [seed], arch)[seed]
    if note:
        print(note)
    return Counter([verdict])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--arch", default="native", help="one that this machine can run")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--failures", type=Path, default=BUILD / "generator-failures", metavar="FOLDER")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="how many failures to shrink")
    parser.add_argument("--stop-after", type=int, metavar="N", help="start no more batches after N failures")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="check one saved program")
    options = parser.parse_args()
    if options.replay:
        counts = replay(options.replay, options.arch)
    else:
        seeds = range(options.first, options.first + options.count)
        settings = {name: getattr(options, name) for name in ("arch", "jobs", "shrink", "stop_after")}
        counts = check(seeds, options.failures, **settings)
    print(f"{counts['agree']} agree, {counts['differ']} differ, {counts['refused']} refused by both")
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
