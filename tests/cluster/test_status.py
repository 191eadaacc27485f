"""`demar status` shows only clusters that are running, and never one run for another."""

import json
import socket
import tempfile

import pytest

from clusters import short_folder
from demar.cluster.processes import WORKSPACE_PREFIX
from demar.cluster.status import address_of, local_clusters
from demar_core.errors import RunFolderError
from served_coordinator import ServedCoordinator


def test_a_folder_whose_coordinator_has_gone_or_whose_address_serves_another_run(tmp_path):
    with ServedCoordinator(tmp_path / "old") as old:
        assert address_of(old.folder.path) == old.address
    note = json.loads(old.folder.cluster.read_text())
    with ServedCoordinator(tmp_path / "new") as new, short_folder() as folder:
        for address in (new.address, f"unix:{folder}/gone"):
            old.folder.cluster.write_text(json.dumps(note | {"address": address}))
            with pytest.raises(RunFolderError, match="No cluster is running in"):
                address_of(old.folder.path)


def test_the_remains_of_a_local_cluster_are_passed_over(monkeypatch):
    with short_folder() as folder, socket.socket(socket.AF_UNIX) as live:
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        with socket.socket(socket.AF_UNIX) as dead:
            for name, server in (("live", live), ("dead", dead)):
                (folder / f"{WORKSPACE_PREFIX}{name}").mkdir()
                server.bind(f"{folder}/{WORKSPACE_PREFIX}{name}/coordinator")
                server.listen()
        assert local_clusters() == [f"unix:{live.getsockname()}"]
