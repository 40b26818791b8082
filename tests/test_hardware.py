import pytest
import torch

from atomsense.runtime import hardware


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine on which a CUDA kernel fails")
def test_a_gpu_whose_first_kernel_fails_gets_one_message_and_the_cpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)  # as it says of a card that it was not built for
    hardware.device.cache_clear()
    assert hardware.for_inference(torch.nn.Linear(2, 2)).weight.device.type == "cpu"
    assert not hardware.has_room(1)
    assert capsys.readouterr().err.count("cannot drive this GPU") == 1
