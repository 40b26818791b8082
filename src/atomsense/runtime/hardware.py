"""The fastest device and number type at hand, and the fastest way to run a model on them."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch
from torch import nn

Job = TypeVar("Job")
Result = TypeVar("Result")


@cache
def device() -> torch.device:
    """A GPU, if it can run a kernel: torch also calls one available that it was not built for, such as a V100."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        print(
            f"Using the CPU, since torch {torch.__version__} cannot drive this GPU: {str(error).splitlines()[0]}\n"
            "Install a build of torch that supports it, as https://pytorch.org/get-started describes.",
            file=sys.stderr,
        )
        return torch.device("cpu")
    return torch.device("cuda")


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
    return model.to(device(), torch.bfloat16 if has_bfloat16() else torch.float32).eval()


def side_by_side(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Give each CPU core jobs of its own, which is faster than splitting every small operation between them."""
    return list(map(work, jobs) if device().type != "cpu" or len(jobs) == 1 else _cores().map(work, jobs))


@cache
def _cores() -> ThreadPoolExecutor:
    """The threads are kept, since oneDNN prepares each shape of batch anew for every thread."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads)
    all_started = Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # or the thread's first operation would reset it
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(start, range(threads)))
    torch.set_num_threads(threads)  # for threads that start later
    return pool
