"""The project as a user installs it, outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.product import Product

ROOT = Path(__file__).parents[1]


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
