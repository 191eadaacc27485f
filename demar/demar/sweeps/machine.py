"""Which entries may run at once, and on which device."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from demar.sweeps.entries import Entry
from demar.sweeps.job import threads_of


@dataclass(frozen=True)
class Machine:
    cores: int = 1
    memory: float = 0
    """Bytes that were free when the sweep began."""
    needs: Mapping[Path, float] = field(default_factory=dict)
    """The bytes that one run of an experiment takes, by the experiment's folder."""
    gpu_memory: Sequence[float] = ()
    """The bytes that the sweep may take on each GPU."""
    gpu_needs: Mapping[Path, float] = field(default_factory=dict)

    def device_for(self, entry: Entry, busy: Sequence[tuple[Entry, str]]) -> str:
        """`cuda` stands for the GPU with the fewest of the `busy` entries, given with their devices."""
        if entry.settings.device != "cuda":
            return entry.settings.device
        load = Counter(device for _, device in busy)
        return min((f"cuda:{index}" for index in range(len(self.gpu_memory))), key=load.__getitem__)

    def has_room(self, entry: Entry, busy: Sequence[tuple[Entry, str]]) -> bool:
        """An entry needs its own cores and memory. One that is too large to have them runs alone."""
        together, device = [entry, *(other for other, _ in busy)], self.device_for(entry, busy)
        return not busy or (
            sum(map(threads_of, together)) <= self.cores
            and sum(self.needs[each.path.parent] for each in together) <= self.memory
            and (device == "cpu" or self._fits_on(device, entry, busy))
        )

    def _fits_on(self, gpu: str, entry: Entry, busy: Sequence[tuple[Entry, str]]) -> bool:
        """Small networks leave a GPU idle while their process plays, so entries share it."""
        others = [other for other, device in busy if device == gpu]
        needed = sum(self.gpu_needs[each.path.parent] for each in (entry, *others))
        return not others or needed <= self.gpu_memory[int(gpu.removeprefix("cuda:"))]
