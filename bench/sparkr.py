"""Times `sparkr.R` on Pyrite's R package and on SparkR. It needs what `make bench-r` installs."""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bench.environments import HOME, ROOT, package_folder

_R_BIN = ROOT / ".services/r/bin"
_SPARKR_LIBRARY = HOME / "envs/sparkr/lib/R/library"


def _spark_home(folder: Path) -> Path:
    """PySpark's Spark, with SparkR where its workers look for it."""
    home = folder / "spark"
    (home / "R").mkdir(parents=True)
    (home / "R/lib").symlink_to(_SPARKR_LIBRARY)
    for name in ("bin", "jars"):
        (home / name).symlink_to(package_folder("spark", "pyspark") / name)
    return home


def _cases(package: str, folder: Path, env: dict[str, str]) -> dict[str, tuple[float, float]]:
    """The seconds and the answer of each."""
    command = [_R_BIN / "Rscript", Path(__file__).with_suffix(".R"), package]
    output = subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    lines = [line.split("\t") for line in output.splitlines() if line.startswith("case\t")]
    return {name: (float(seconds), float(answer)) for _, name, seconds, answer, _ in lines}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = os.pathsep.join([str(_R_BIN), os.path.dirname(sys.executable), os.environ["PATH"]])
        env = os.environ | {"PATH": path, "R_LIBS": name, "LANG": "C.UTF-8", "SPARK_LOCAL_IP": "127.0.0.1"}
        subprocess.run([_R_BIN / "R", "CMD", "INSTALL", "--no-docs", ROOT / "r"], env=env, check=True)
        ours = _cases("pyrite", folder, env)
        theirs = _cases(
            "SparkR", folder, env | {"R_LIBS": str(_SPARKR_LIBRARY), "SPARK_HOME": str(_spark_home(folder))}
        )
    table = Table("case", "pyrite", "SparkR", caption="Seconds, and how many times faster Pyrite is")
    for case, (seconds, _) in ours.items():
        table.add_row(case, f"{seconds:.3f}", f"{theirs[case][0]:.3f} ({theirs[case][0] / seconds:.1f}x)")
    Console(width=140).print(table)
    if differing := [case for case in ours if not math.isclose(ours[case][1], theirs[case][1], rel_tol=1e-5)]:
        sys.exit(f"The answers differ: {', '.join(differing)}")


if __name__ == "__main__":
    main()
