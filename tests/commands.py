"""The command line, called in this process."""

import io
import sys
from contextlib import chdir
from subprocess import CompletedProcess

import pytest

from atomsense.cli import main


def in_process(arguments, input="", cwd="."):
    """As `subprocess.run` would give it. A traceback fails the test by itself."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True)
        for name, data in (("stdin", input.encode()), ("stdout", b""), ("stderr", b""))
    }
    with pytest.MonkeyPatch.context() as patch, chdir(cwd):
        patch.setattr(sys, "argv", ["atomsense", *map(str, arguments)])
        for name, stream in streams.items():
            patch.setattr(sys, name, stream)
        with pytest.raises(SystemExit) as ended:
            main()
    output, errors = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    status = ended.value.code or 0
    if isinstance(status, str):
        return CompletedProcess(arguments, 1, output, f"{errors}{status}\n")
    return CompletedProcess(arguments, status, output, errors)
