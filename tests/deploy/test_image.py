"""The Dockerfile's own install steps, replayed without Docker."""

import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from tests.support.deploy_tools import DEPLOY, ROOT, run
from tests.support.product import Product, wait_for


def stages():
    """Each stage's instructions, as (word, rest)."""
    text = re.sub(r"\\\n\s*", "", (DEPLOY / "Dockerfile").read_text())
    found = {}
    for word, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if word == "FROM":
            steps = found[rest.split()[-1]] = []
        steps.append((word, rest))
    return found


def copy_context(target):
    """Only what .dockerignore lets through."""
    target.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, target)


def lend_dependencies(folder):
    """The pinned packages that run this test, without the project, so that pip has nothing to download."""
    folder.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "issuetracker" not in entry.name and not re.match(r"pip\b", entry.name):
            (folder / entry.name).symlink_to(entry)
    # pip reads the last of these the wrong way round: 0 turns isolation off.
    return {"PYTHONPATH": str(folder), "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def test_neither_image_runs_as_root():
    for name in ("worker", "renderer"):
        assert dict(stages()[name])["USER"] == "10001:10001"


def test_what_the_dockerfile_installs_runs_and_passes_its_health_check(tmp_path, database_url, monkeypatch):
    source, prefix = tmp_path / "src", tmp_path / "opt"
    copy_context(source)
    lent = lend_dependencies(tmp_path / "lent")
    environment = os.environ | lent | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    for word, step in stages()["worker-build"]:
        if word == "RUN":
            places = {"/src": str(source), "/opt/issuetracker": str(prefix)}
            run(
                "sh",
                "-c",
                re.sub("|".join(places), lambda m, to=places: to[m[0]], step),
                env=environment,
                cwd=tmp_path,
            )
    shutil.rmtree(source)

    image = dict(stages()["worker"])
    monkeypatch.setattr("tests.support.product.COMMAND", str(prefix / "bin/issuetracker"))
    with Product(tmp_path, database_url, PYTHONPATH=lent["PYTHONPATH"]) as product:
        worker = product.start(*json.loads(image["CMD"]))
        wait_for(lambda: worker.events("worker started") or worker.process.poll() is not None, "the worker")
        python, option, check = json.loads(image["HEALTHCHECK"].partition("CMD ")[2])
        run(prefix / "bin" / python, option, check.replace(f"http://127.0.0.1:{image['EXPOSE']}", worker.url))
        assert product.value("SELECT count(*) FROM schema_migrations") == len(
            list(ROOT.glob("migrations/*.up.sql"))
        )
        assert worker.stop() == 0
