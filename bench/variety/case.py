"""A problem as a folder of files, which needs only the standard library to run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

COMPANIONS = ("rhs", "coords", "near-nullspace", "nullspace")


@dataclass
class Case:
    folder: Path
    seed: int
    scale: float
    rows: int
    block_size: int
    may_stop: bool

    @staticmethod
    def load(folder: Path) -> "Case | None":
        record = folder / "case.json"
        return Case(folder, **json.loads(record.read_text())) if record.exists() else None

    @staticmethod
    def clear(folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "case.json").unlink(missing_ok=True)
        for stem in "matrix", "solution", *COMPANIONS:
            (folder / f"{stem}.mtx").unlink(missing_ok=True)

    def save(self) -> None:
        """Comes last, since the record marks the folder as complete."""
        fields = {key: value for key, value in asdict(self).items() if key != "folder"}
        (self.folder / "case.json").write_text(json.dumps(fields) + "\n")

    def arguments(self) -> list[str]:
        """For `cairn solve`."""
        words = [str(self.folder / "matrix.mtx")]
        for stem in COMPANIONS:
            if (path := self.folder / f"{stem}.mtx").exists():
                words += [f"--{stem}", str(path)]
        return words + (["--block-size", str(self.block_size)] if self.block_size > 1 else [])

    def error(self, answer: list[float]) -> float | None:
        """The largest error over the largest entry, if the solution is known."""
        if not (path := self.folder / "solution.mtx").exists():
            return None
        solution = read_vector(path)
        return max(abs(got - known) for got, known in zip(answer, solution, strict=True)) / max(map(abs, solution))


def read_vector(path: Path) -> list[float]:
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("%")]
    return [float(line) for line in lines[1:]]


def kept_cases(directory: Path) -> list[Case]:
    return [case for record in sorted(directory.glob("*/case.json")) if (case := Case.load(record.parent))]
