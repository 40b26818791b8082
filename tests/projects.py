"""Real DVC projects on invented releases."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import invented
from commands import in_process
from mlflow import MlflowClient
from ruamel.yaml import YAML

REPOSITORY = Path(__file__).parents[1]
ALWAYS_RUN = {"plan", "register"}
NO_TUNING = {"fused_trials": 0, "suggest_trials": 0, "trials": 0}


class Project:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, params, releases):
        """The repository's own pipeline, on invented releases with small models."""
        (root / ".dvc").mkdir(parents=True)
        for name in ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
            shutil.copy(REPOSITORY / name, root / name)
        project = cls(root)
        project.shrink(params)
        project.list_releases(releases)
        project.run("git init --quiet")
        project.run("git config user.name Test")
        project.run("git config user.email test@example.org")
        project.commit()
        return project

    def shrink(self, params):
        small = params.model_dump(mode="json", include={"encoders", "network", "fused", "names"})
        self.edit(senses={"corpus": params.senses.corpus}, tuning=NO_TUNING, **small)

    def edit(self, **sections):
        yaml = YAML(typ="safe")
        values = yaml.load(self.root / "params.yaml")
        for key, value in sections.items():
            values[key] = values[key] | value if isinstance(value, dict) and key != "releases" else value
        yaml.dump(values, self.root / "params.yaml")

    def list_releases(self, count):
        listed = YAML(typ="safe").load(self.root / "params.yaml")["releases"]
        releases = listed if "r0" in listed else {}
        for index in range(len(releases), count):
            source = invented.release(self.root.parent / "umls" / f"r{index}", index)
            releases[f"r{index}"] = {"source": str(source), "previous": f"r{index - 1}" if index else "none"}
        self.edit(releases=releases)

    def run(self, command, status=0):
        """Its output and errors. atomsense's own commands run in this process, which saves their imports."""
        if command.startswith("atomsense "):
            done = in_process(shlex.split(command)[1:], cwd=self.root)
            assert (done.returncode != 0) == bool(status), done.stderr + done.stdout
            return done.stderr + done.stdout
        done = subprocess.run(
            shlex.split(command), cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert "Traceback" not in done.stdout, done.stdout
        assert (done.returncode != 0) == bool(status), done.stdout
        return done.stdout

    def commit(self):
        self.run("git add --all")
        self.run("git commit --quiet --allow-empty --message Record")

    def repro(self):
        """The stages that ran."""
        return set(re.findall(r"Running stage '(.+?)'", self.run("dvc repro")))

    def run_stages(self, *only):
        """All stages or some, in the order of dvc.yaml, in this process and without DVC. Returns their output."""
        releases, printed = YAML(typ="safe").load(self.root / "params.yaml")["releases"], ""
        for name, entry in YAML(typ="safe").load(self.root / "dvc.yaml")["stages"].items():
            stage = entry.get("do", entry)
            outputs = [out for out in stage.get("outs", []) + stage.get("metrics", []) if isinstance(out, str)]
            for release in [] if only and name not in only else releases if "do" in entry else [""]:
                for path in (self.root / out.replace("${key}", release) for out in outputs):
                    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
                printed += self.run(stage["cmd"].replace("${key}", release))
        return printed

    @property
    def client(self):
        return MlflowClient(f"sqlite:///{self.root / 'mlflow.db'}")

    def versions(self, name="semantic-groups"):
        return {int(v.version): v.tags for v in self.client.search_model_versions(f"name = '{name}'")}

    def aliases(self, name="semantic-groups"):
        return {alias: int(version) for alias, version in self.client.get_registered_model(name).aliases.items()}

    def runs(self, experiment):
        return self.client.search_runs([self.client.get_experiment_by_name(experiment).experiment_id])


@contextmanager
def serving(command, cwd):
    """Start an MLflow server of either kind on a free loopback port, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [*shlex.split(command), "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    lean = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server, address = subprocess.Popen(arguments, cwd=cwd, env=lean, start_new_session=True), f"http://127.0.0.1:{port}"
    try:
        for _ in range(600):
            with suppress(OSError), urllib.request.urlopen(f"{address}/health", timeout=5):
                break
            assert server.poll() is None
            time.sleep(0.2)
        yield address
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
