"""The programs that tests need beside Kafka, from the machine or else installed into the user's cache."""

import fcntl
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tests.support.kafka_install import from_conda_forge

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"

_CONDA_FORGE = {
    "prometheus": "prometheus",
    "docker-compose": "docker-compose",
    "kustomize": "kustomize",
    "yq": "go-yq",
    "weed": "seaweedfs",
}
# conda-forge has no build of these.
_DEBIAN = {"promtool": "prometheus"}


def program(name):
    cache = user_cache_path("issuetracker", ensure_exists=True)
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if name in _CONDA_FORGE:
            return from_conda_forge(cache / name, _CONDA_FORGE[name], name)
        return shutil.which(name) or _from_debian(cache / name, _DEBIAN[name])


def _from_debian(target, package):
    """Only unpacks the one program. Installing the package would need root, and would start a server."""
    if not target.exists():
        assert shutil.which("apt-get"), f"put {target.name} on PATH; it comes with {package}"
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            # With package lists of its own, since the machine's may be missing or out of date.
            Path(scratch, "lists/partial").mkdir(parents=True)
            apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
            run(*apt, "update")
            run(*apt, "download", package, cwd=scratch)
            run("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), f"{scratch}/files")
            Path(scratch, "files/usr/bin", target.name).rename(target)
    return target


def run(*command, **options):
    """Returns its output. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def yaml_documents(text):
    return json.loads(run(program("yq"), "eval-all", "--output-format=json", "[.]", "-", input=text))
