"""The command line, from the start of the process to its end."""

from __future__ import annotations

import os
import subprocess
import sys
import zlib
from functools import partial
from pathlib import Path

from bench import sessions
from bench.workload import Job, Workload

_SCRIPTS = {
    "a million rows": "SELECT id, id / 8, concat('n', id), array(id), date'2020-01-01' FROM range(1000000)",
    "200 statements": "".join(f"CREATE TEMP VIEW v{n} AS SELECT {n} a; SELECT a + 1 FROM v{n};\n" for n in range(100)),
}


def _sql(script: str, engine: str, _: Path) -> Job:
    Path("script.sql").write_text(script)
    programs = Path(sys.executable).parent
    command = [programs / "pyrite", "sql"] if engine == "pyrite" else [programs / "spark-sql", "--driver-memory", "4g"]
    command += ["--master", f"local[{sessions.CORES}]", "--conf", "spark.ui.enabled=false", "-f", "script.sql"]
    variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}

    def job() -> int:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return zlib.crc32(subprocess.run(command, env=os.environ | variables, check=True, **pipes).stdout)

    return job


WORKLOADS = [
    Workload(f"sql-command/{name}", partial(_sql, script), peers=("spark",), needs_session=False)
    for name, script in _SCRIPTS.items()
]
