"""Runs the services of docker-compose.yml as processes, where there is no Docker engine.

Commands and environments are the file's own. Volumes become folders, and every address a loopback port.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import yaml
from numba.core.caching import UserProvidedCacheLocator

ROOT = Path(__file__).parents[2]


def read_services(variables):
    """The services, with each `${NAME:-default}` filled in."""

    def fill(value):
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [fill(item) for item in value]
        if isinstance(value, str):
            return re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: variables.get(found[1], found[2]), value)
        return value

    return fill(yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"])


class Image:
    """What deploy/Dockerfile installs, from the files that .dockerignore lets in.

    The libraries are this interpreter's.
    """

    def __init__(self, folder):
        context, self.packages = folder / "context", folder / "packages"
        self.scripts = context / "deploy/container"
        for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            (context / name).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, context / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / name, context / name)
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--quiet"]
        # pip builds the wheel and installs that.
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *offline, "--target", self.packages, context], check=True
        )

    def lend_kernels(self, cache):
        """Put the checkout's compiled kernels where numba looks for this copy's."""
        for compiled in ROOT.glob("*/demar*/**/__pycache__/*.nb[ic]"):
            beside = self.packages.joinpath(*compiled.relative_to(ROOT).parts[1:-2], "any.py")
            folder = cache / UserProvidedCacheLocator.get_suitable_cache_subpath(beside)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(compiled, folder)


class Container:
    """One replica of a service."""

    def __init__(self, name, service, folder, image):
        self.name, self.service, self.process = name, service, None
        self.log = folder / f"{name}.log"
        self.words = [*service.get("entrypoint", []), *service.get("command", [])]
        self.ports = {}
        self.mounts = {"/opt/demar": image.scripts}
        for volume in service["volumes"]:
            source, target = (
                volume.split(":")[:2] if isinstance(volume, str) else (volume["source"], volume["target"])
            )
            is_named = not source.startswith((".", "/"))
            self.mounts[target] = folder / "volumes" / source if is_named else ROOT / source
            if not self.mounts[target].exists():
                self.mounts[target].mkdir(parents=True)
        if name == "setup":  # it is given the folder above its two volumes
            self.mounts["/secrets"] = folder / "secrets"
            self.mounts["/secrets"].mkdir(exist_ok=True)
            for target in [target for target in self.mounts if target.startswith("/secrets/")]:
                (folder / target[1:]).symlink_to(self.mounts[target])

    def listened_ports(self):
        return re.findall(r"0\.0\.0\.0(?::| --port )(\d+)", " ".join(self.words))

    def with_host_paths(self, text):
        """A path that the service has not mounted stays as it is, and so is not found."""
        targets = "|".join(sorted(self.mounts, key=len, reverse=True))
        return re.sub(rf"(?<![\w/])({targets})(?!\w)", lambda found: str(self.mounts[found[1]]), text)


class Compose:
    def __init__(self, folder, image, variables):
        self._folder, self._image = folder, image
        services = read_services(variables)
        graph = {name: service.get("depends_on", ()) for name, service in services.items()}
        self.containers = {}
        """In the order of starting. Further replicas are `NAME-2` and so on."""
        for name in TopologicalSorter(graph).static_order():
            service = services[name]
            replicas = 0 if name == "grafana" else int(service.get("deploy", {}).get("replicas", 1))
            for label in [name, *(f"{name}-{n}" for n in range(2, replicas + 1))][:replicas]:
                self.containers[label] = Container(label, service, folder, image)
        with ExitStack() as held:  # until all are chosen, so that they differ
            for container in self.containers.values():
                for port in container.listened_ports():
                    free = held.enter_context(socket.create_server(("127.0.0.1", 0)))
                    container.ports[port] = free.getsockname()[1]
        self._retarget_prometheus()

    def address(self, name, port):
        return f"127.0.0.1:{self.containers[name].ports[str(port)]}"

    def up(self):
        for container in self.containers.values():
            environment = self._environment(container)
            if container.name in ("coordinator", "learner"):
                self._image.lend_kernels(Path(environment["NUMBA_CACHE_DIR"]))
            program = ["prometheus"] if container.name == "prometheus" else []  # its image's entrypoint
            with container.log.open("w") as log:
                container.process = self._start(container, [*program, *container.words], log)
            if container.name == "setup":
                assert container.process.wait(60) == 0, self.logs()

    def execute(self, name, words):
        """Like `docker compose exec`, without waiting."""
        return self._start(self.containers[name], words, subprocess.PIPE)

    def stop(self):
        """Stop the services in Compose's order, each within its grace period. Returns their exit codes."""
        codes = {}
        for container in reversed(self.containers.values()):
            container.process.terminate()
            grace = int(container.service.get("stop_grace_period", "10s").removesuffix("s"))
            codes[container.name] = container.process.wait(grace)
        return codes

    def kill(self):
        for container in self.containers.values():
            if container.process:
                container.process.kill()
                container.process.wait()

    def exited(self):
        return {name for name, container in self.containers.items() if container.process.poll() is not None}

    def logs(self):
        started = [container for container in self.containers.values() if container.process]
        return "\n".join(f"--- {container.name}\n{container.log.read_text()}" for container in started)

    def _start(self, container, words, output):
        words = [self._translated(container, word) for word in words]
        assert not any("0.0.0.0" in word for word in words)
        return subprocess.Popen(
            [sys.executable if words[0] == "python" else words[0], *words[1:]],
            env=self._environment(container),
            cwd=container.mounts.get("/work", self._folder),
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def _environment(self, container):
        declared = {"NUMBA_CACHE_DIR": "/cache/numba"} if "/cache" in container.mounts else {}  # the image's
        declared |= container.service.get("environment", {})
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("DEMAR_")}
        return inherited | {
            "PATH": f"{self._image.packages / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self._image.packages),
            "PYTHONUNBUFFERED": "1",
            **{key: self._translated(container, value) for key, value in declared.items()},
        }

    def _translated(self, container, text):
        if text in container.ports:
            return str(container.ports[text])

        def address(found):
            return self.address(container.name if found[1][0].isdigit() else found[1], found[2])

        text = re.sub(r"([a-z]+|0\.0\.0\.0|127\.0\.0\.1):(\d{4})\b", address, text)
        return container.with_host_paths(text.replace("0.0.0.0", "127.0.0.1"))

    def _retarget_prometheus(self):
        """A copy of its settings, with loopback targets in place of names that Docker would resolve."""
        prometheus, copy = self.containers["prometheus"], self._folder / "prometheus"
        shutil.copytree(prometheus.mounts["/etc/prometheus"], copy)
        prometheus.mounts["/etc/prometheus"] = copy
        config = yaml.safe_load(prometheus.with_host_paths((copy / "prometheus.yml").read_text()))
        for job in config["scrape_configs"]:
            places = [
                target.split(":") for group in job.get("static_configs", []) for target in group["targets"]
            ]
            for lookup in job.pop("dns_sd_configs", []):
                replicas = [label for label in self.containers if label.partition("-")[0] in lookup["names"]]
                places += [(label, lookup["port"]) for label in replicas]
            job["static_configs"] = [{"targets": [self.address(*place) for place in places]}]
        (copy / "prometheus.yml").write_text(yaml.safe_dump(config))
