"""The project as a user installs it, outside the checkout."""

import ast
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.product import Product

ROOT = Path(__file__).parents[1]


def installed_with(requirements, extras=()):
    for requirement in map(Requirement, requirements):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield canonicalize_name(requirement.name)
            yield from installed_with(metadata.requires(requirement.name) or (), requirement.extras)


def imported_packages():
    for path in (ROOT / "issuetracker").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_source_imports_nothing_that_only_developers_have():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(installed_with([*project["dependencies"], *extras["renderer"], *extras["parquet"]]))
    providers = metadata.packages_distributions()
    foreign = set(imported_packages()) & providers.keys() - {"issuetracker"}
    assert "aiohttp" in foreign
    assert [name for name in foreign if declared.isdisjoint(map(canonicalize_name, providers[name]))] == []


def test_the_demo_runs_from_a_wheel_built_from_the_source_archive(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel]
    subprocess.run(install, check=True, capture_output=True)
    # Lends the dependencies. A folder that a .pth file names has its own .pth files ignored, so not the checkout.
    [packages] = (tmp_path / "env/lib").glob("*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [python, "-c", "import issuetracker as i; print(i.__file__)"], cwd=tmp_path
    )
    assert where.decode().startswith(str(packages))

    environment = Product(tmp_path).environment({"ALLOW_NETWORKS": "", "SAMPLE_WAIT": "", "CRAWL_DELAY": ""})
    demo = [tmp_path / "env/bin/issuetracker", "demo"]
    done = subprocess.run(demo, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "model-free" in done.stdout and "none was lost" in done.stdout
    assert "needs one example" in done.stdout and '"budget": 406000000' in done.stdout
