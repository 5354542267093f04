import re
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
LINES = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
PINS = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in LINES)}


def test_the_lock_holds_only_names_and_versions():
    assert [line for line in LINES if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    for requirement in (Requirement(line) for group in groups for line in group):
        pin = PINS.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"{requirement}: run `make lock`"


def test_every_pin_installs_on_the_python_of_debian_12():
    too_new = [
        package.name
        for package in distributions()
        if PINS.get(canonicalize_name(package.name)) == package.version
        and "3.11.2" not in SpecifierSet(package.metadata.get("Requires-Python", ""))
    ]
    assert too_new == []
