"""Write `frozen/` with the release: `python -m tests.stored_files.freeze`."""

import shutil
import tempfile
from pathlib import Path

from tests.stored_files import history, study
from tests.stored_files.history import FROZEN


def main():
    shutil.rmtree(FROZEN, ignore_errors=True)
    FROZEN.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        release = history.unpack(Path(scratch, "release"))
        history.run_with(release, "write_files.py", "small", FROZEN / "files")
        results = study.run(Path(scratch), root=release)
        for name, table in study.tables(results).items():
            file = FROZEN / "tables" / f"{name}.gz"
            file.parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(file, index=False, compression={"method": "gzip", "mtime": 0})


if __name__ == "__main__":
    main()
