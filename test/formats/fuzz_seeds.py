"""Turns the small files that the tests leave in a folder into inputs for fuzz.cpp: fuzz_seeds.py FOLDER CORPUS"""

import hashlib
import random
import sys
import zipfile
from pathlib import Path

NAMINGS = {".csv": [2, 3, 4], ".svm": [5, 6], ".libsvm": [5, 6]}


def without_checksums(path: Path) -> bytes:
    contents = path.read_bytes()
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                contents = contents.replace(member.CRC.to_bytes(4, "little"), bytes(4))
    except zipfile.BadZipFile:
        pass
    return contents


def main(folder: Path, corpus: Path) -> None:
    corpus.mkdir(exist_ok=True)
    rng = random.Random(0)
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.stat().st_size < 4000 and not path.name.startswith("read"):
            contents = without_checksums(path)
            matrix = rng.choice([16, 32]) + rng.randrange(7)
            choices = bytes([matrix, rng.choice(NAMINGS.get(path.suffix, [0, 1]))])
            (corpus / hashlib.sha1(contents).hexdigest()).write_bytes(choices + contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
