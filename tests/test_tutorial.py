import csv
import json
import re
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.product import COMMAND, Product, json_lines

DOCS = Path(__file__).parents[1] / "docs"


def test_the_tutorial_gives_what_it_shows(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=DOCS / "tutorial" / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        text = (DOCS / "tutorial.md").read_text().replace(":8000", f":{site.server_port}")
        script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
        environment = Product(tmp_path).environment({})
        environment["PATH"] = f"{Path(COMMAND).parent}:{environment['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        site.shutdown()
    assert done.returncode == 0, done.stderr
    [shown] = re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    assert json_lines(done.stdout.partition("\n")[0])[0]["fields"] == json.loads(shown)
    with (tmp_path / "tenders.csv").open() as exported:
        assert sorted(row["budget"] for row in csv.DictReader(exported)) == ["", "120000000", "35000000"]
