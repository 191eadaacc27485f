"""The process that trains one entry. Its argument is the run folder, and its input the settings as YAML."""

import sys
from pathlib import Path

from demar.cli.exits import without_tracebacks
from demar.cli.process import set_up_process
from demar.sweeps.records import record_failure
from demar.training import train_with
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DemarError
from demar_core.parsing import parse
from demar_core.settings import Settings
from demar_core.yaml_text import read_value


def main() -> None:
    set_up_process()
    path, settings = (
        Path(sys.argv[1]),
        parse(Settings, read_value("the entry", sys.stdin.buffer.read().decode())),
    )
    with without_tracebacks("Stopped and saved."):
        try:
            train_with(settings, path, None, progress=True)
        except DemarError as error:
            record_failure(RunFolder(path), settings, error)
            raise


if __name__ == "__main__":
    main()
