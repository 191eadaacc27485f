"""A stand-in for CUDA. Tensors stay on the CPU, but obey a GPU's rules about where they may be used."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from demar_learner.launching import graphs

GPU = torch.device("cuda", 0)


def _tensors(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _on_gpu(tensor):
    return getattr(tensor, "on_gpu", False)


def _placed(result, on_gpu):
    # Named results, such as those of `max`, are tuples too.
    for tensor in _tensors(list(result) if isinstance(result, tuple) else result):
        tensor.on_gpu = on_gpu
    return result


_WAITING = {"cpu", "item", "tolist", "nonzero", "__bool__", "__int__", "__float__", "__index__"}


class PretendGpu(TorchFunctionMode):
    """Too old for Triton. Its graphs run their work again, and refuse what a real one cannot record."""

    def __init__(self, monkeypatch):
        self.replays, self._replaying = 0, False
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 5))
        monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
        monkeypatch.setattr(graphs, "Recorder", lambda: self)

    def record(self, work):
        def replay():
            self.replays, self._replaying = self.replays + 1, True
            work()
            self._replaying = False

        return replay

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if self._replaying and (name in ("tensor", "as_tensor") or (name in _WAITING and _on_gpu(args[0]))):
            raise RuntimeError(f"{name} moves data between the devices, which a graph cannot.")
        if function == torch.Tensor.device.__get__ and _on_gpu(args[0]):
            return GPU
        if name in ("numpy", "__array__") and _on_gpu(args[0]):
            raise TypeError("A tensor on the GPU was read as an array.")
        if name == "cpu":
            return args[0].clone() if _on_gpu(args[0]) else args[0]
        if kwargs.get("device") == GPU:
            return _placed(function(*args, **kwargs | {"device": "cpu"}).clone(), True)
        if name == "to" and args[1:2] and (args[1] is GPU or _on_gpu(args[1])):
            return _placed(function(args[0], "cpu" if args[1] is GPU else args[1], copy=True), True)

        tensors = _tensors((args, kwargs))
        if name == "copy_" or (name == "__setitem__" and isinstance(args[1], int | slice)):
            tensors = [args[0]]  # a plain copy may cross over
        elif name in ("__getitem__", "__setitem__") and _on_gpu(args[0]):
            tensors = _tensors((args[0], args[2:]))  # and so may indices
        on_gpu = any(map(_on_gpu, tensors))
        if on_gpu and any(tensor.dim() and not _on_gpu(tensor) for tensor in tensors):
            raise RuntimeError(f"{name} was given tensors on both devices.")
        return _placed(function(*args, **kwargs), on_gpu)
