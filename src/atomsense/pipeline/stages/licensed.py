"""Keep the files that params.yaml names out of git. `dvc exp run` commits every dependency that git does not ignore."""

import re
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from atomsense.errors import InputError
from atomsense.runtime.locations import project_root
from atomsense.runtime.progress import notice

IGNORED = Path(".gitignore")


def keep_out_of_git(names: Iterable[str | Path]) -> None:
    """.gitignore covers nearly any file. This covers the rest, and projects whose .gitignore is another."""
    if not _git("rev-parse", "--show-toplevel"):
        return
    for path in _inside_project(names):
        if [file for file in _git("ls-files", "--", path) if not file.endswith((".dvc", ".gitignore"))]:
            raise InputError(
                f"{path}: is in git, and may hold licensed strings. Run `git rm -r --cached {shlex.quote(path)}`, "
                "which keeps it on disk. Any commit that has it already stays as it is."
            )
        if _git("ls-files", "--others", "--exclude-standard", "--", path):
            pattern = re.sub(r"([][*?\\ ])", r"\\\1", path)
            with IGNORED.open("a", encoding="utf-8") as ignored:
                ignored.write(f"\n/{pattern}\n")
            notice(f"{path}: may hold licensed strings, so it is now in {IGNORED}")


def link_ignored(sources: Iterable[Path]) -> None:
    """A queued experiment runs in a copy that lacks the project's ignored files, and DVC looks for them there."""
    for source in sources:
        original = (project_root() or Path()) / source
        if original.exists() and not source.exists() and ".." not in source.parts:
            source.parent.mkdir(parents=True, exist_ok=True)
            source.symlink_to(original)


def _inside_project(names: Iterable[str | Path]) -> list[str]:
    root = Path.cwd().resolve()
    paths = [Path(name).expanduser().resolve() for name in names]
    return [path.relative_to(root).as_posix() for path in paths if path.exists() and root in path.parents]


def _git(*arguments: str) -> list[str]:
    command = ["git", "--literal-pathspecs", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
