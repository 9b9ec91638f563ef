"""Running cit and other programs, timing them, and saying what passed."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

BUILD, DATA = (Path(os.environ[name]).resolve() for name in ("BUILD", "DATA"))
CIT, PROGRAMS, ORCHARD = BUILD / "bin/cit", BUILD / "bench", DATA / "orchard957"

Json = dict[str, Any]
failed_claims: list[str] = []


def check(holds: object, claim: str) -> None:
    print("ok  " if holds else "FAIL", claim, flush=True)
    if not holds:
        failed_claims.append(claim)


def run_script(main: Callable[..., None]) -> NoReturn:
    """Calls `main` with the arguments, and fails if any check did."""
    main(*sys.argv[1:])
    sys.exit(f"{len(failed_claims)} failed" if failed_claims else 0)


def execute(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    """Ends the script if the command fails. Its output is kept unless `options` say otherwise."""
    words = [str(word) for word in command]
    kept: Json = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(words, text=True, **kept | options)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed\n{done.stderr or ''}")
    return done


def seconds_for(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def timed(title: str, *command: object, cwd: Path | None = None) -> float:
    """Prints the command's seconds and peak memory, and returns the seconds."""
    # A child of this process would count the memory that it has before it becomes the command.
    with tempfile.NamedTemporaryFile("r") as peak:
        line = ("/usr/bin/time", "-f", "%M", "-o", peak.name, *command)
        seconds = seconds_for(execute, *line, cwd=cwd, stdout=subprocess.DEVNULL)
        print(f"  {title:<40} {seconds:6.2f} s {int(peak.read()) / 1024:5.0f} MB", flush=True)
    return seconds


class Cit:
    """Runs commands in a folder, and so on its dataset."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *words: object, **options: Any) -> str:
        return execute(CIT, *words, cwd=self.folder, **options).stdout

    def json(self, *words: object) -> Json:
        return json.loads(self.run(*words, "--json"))

    def lines(self, *words: object) -> list[Json]:
        return [json.loads(line) for line in self.run(*words, "--json").splitlines()]

    def photos(self) -> dict[str, Json]:
        """By stem."""
        return {Path(photo["path"]).stem: photo for photo in self.lines("list")}

    def timed(self, title: str, *words: object) -> float:
        return timed(title, CIT, *words, cwd=self.folder)

    def write_json(self, name: str, value: object) -> None:
        (self.folder / name).write_text(json.dumps(value))


@contextlib.contextmanager
def scratch(*photos: Path, inside: Path | None = None) -> Iterator[Cit]:
    """A temporary folder, with a dataset of the photos if any are given."""
    with tempfile.TemporaryDirectory(dir=inside) as folder:
        cit = Cit(Path(folder))
        if photos:
            cit.run("ingest", *photos)
        yield cit


def orchard_photos(part: str) -> list[Path]:
    stems = (ORCHARD / f"splits/{part}.txt").read_text().split()
    return [ORCHARD / f"photos/{stem}.jpg" for stem in stems]


def all_orchard_photos() -> list[Path]:
    return sorted((ORCHARD / "photos").glob("*.jpg"))


def train_brief_s(out: Path) -> None:
    """Weights for `s` where accuracy is no matter: enough steps that no weight is as it started."""
    with scratch() as cit:
        for command in (
            "synth scenes --count 20 --size 128",
            "ingest scenes",
            "split --ratio 8:1:1",
        ):
            cit.run(*command.split())
        options = "--model s --weights none --size 128 --batch 4 --epochs 8 --seed 1"
        cit.run("train", *options.split(), "--out", out)
