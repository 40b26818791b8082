"""The fastest device and number type at hand, and the fastest way to run a model on them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import Any, TypeVar

import torch
from torch import nn

Job = TypeVar("Job")
Result = TypeVar("Result")


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16() -> bool:
    """Whether bf16 is native. Where it is emulated, it is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def has_room(size: int) -> bool:
    """Whether a GPU can take so many bytes and still have space to work in."""
    return device().type == "cuda" and size < 0.7 * torch.cuda.mem_get_info()[0]


def for_inference(model: nn.Module) -> nn.Module:
    model.to(device(), torch.bfloat16 if has_bfloat16() else torch.float32).eval()
    if device().type == "cpu" and has_bfloat16():
        for parent in list(model.modules()):
            # BERT and its kin follow one of their linear layers by GELU, which oneDNN can apply on the way.
            with_gelu = type(getattr(parent, "intermediate_act_fn", None)).__name__ == "GELUActivation"
            for name, child in list(parent.named_children()):
                if type(child) is nn.Linear:
                    setattr(parent, name, _PackedLinear(child, with_gelu))
            if with_gelu:
                parent.intermediate_act_fn = nn.Identity()
    return model


def side_by_side(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Give each CPU core jobs of its own, which is faster than splitting every small operation between them."""
    return list(map(work, jobs) if device().type != "cpu" or len(jobs) == 1 else _cores().map(work, jobs))


@cache
def _cores() -> ThreadPoolExecutor:
    """The threads are kept, since oneDNN prepares each shape of batch anew for every thread."""
    threads = torch.get_num_threads()
    pool, all_started = ThreadPoolExecutor(threads), Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # or the thread's first operation would reset it
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(start, range(threads)))
    torch.set_num_threads(threads)  # for threads that start later
    return pool


class _PackedLinear(nn.Module):
    """Keeps its weights in oneDNN's layout, which `nn.Linear` converts them to on every call."""

    def __init__(self, linear: nn.Linear, with_gelu: bool) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # some architectures read these
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 512)
        self._then: tuple[str, list[float], str] = ("gelu", [], "none") if with_gelu else ("none", [], "")

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, *self._then)
