import json
import subprocess
import sys
from pathlib import Path

from tests.support.sample_sets import plain_page

ROOT = Path(__file__).parents[2]


def test_a_run_saves_each_sites_prompt_and_the_next_replays_its_answer(tmp_path):
    pages, folder = tmp_path / "pages.jsonl", tmp_path / "prompts"
    pages.write_text(
        "".join(
            json.dumps({"url": f"https://{host}.example/{n}", "html": plain_page(n).body.decode()}) + "\n"
            for host in ("one", "two")
            for n in range(2)
        )
    )

    def sources():
        learn = [sys.executable, "-m", "issuetracker", "learn", pages, "--type", "page"]
        replay = [sys.executable, "-m", "benchmarks.model_replay", folder, "--", *learn]
        done = subprocess.run(replay, cwd=ROOT, capture_output=True, check=True)
        return [rule["source_name"] for rule in json.loads(done.stdout)]

    assert sources() == ["heuristic-auto"] * 2
    first, _ = (folder / "missing.txt").read_text().split()
    Path(first.replace(".prompt.", ".answer.")).write_text('{"title": "h1", "main_content": "#story"}')
    assert sorted(sources()) == ["heuristic-auto", "llm-auto"]
