"""Users' types on labelled real pages: python -m benchmarks.fields --corpus DIR SET

The installed command is driven from outside, and sees only the examples' labels. With `--examples 0` it gets the
schema alone, and needs a model: set LLM_ settings, or run this under `benchmarks.model_replay`.

DIR is laid out as for `benchmarks.accuracy`. Each line of labels.jsonl has "file", "url", "site" and "kind", and:

    SET           Labels                                       Learned from           Public set, on GitHub
    swde          "fields": lists of accepted values           three pages            goodsun/XPathGenie
    recipes       the same; those in "many" are whole lists    one page               hhursev/recipe-scrapers
    opinion_rows  "rows": a list of objects                    two rows of one page   freelawproject/juriscraper

A cell is one field of one page or row that was no sample or example. It is right if it equals a label, spacing
aside. F1 is over a site's cells, and the figures are means over sites. Every third site, in the order of the
SHA-256 of their names, is reported apart.
"""

import argparse
import hashlib
import json
import resource
import subprocess
import sys
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any
from urllib.parse import unquote, urlsplit

from benchmarks.accuracy_corpus import Page, json_lines, load

SAMPLE_PAGES = 3
EXAMPLE_ROWS = 2

Values = dict[str, Any]
Cell = tuple[bool, bool, bool]  # Whether it is labelled, read, and right.


def sites_in(pages: Sequence[Page]) -> dict[str, list[Page]]:
    """A site's pages are given one host, as some were saved from several."""
    sites: dict[str, dict[str, Page]] = defaultdict(dict)
    for page in pages:
        site = sites[page["site"]]
        host = urlsplit(next(iter(site), page["url"])).netloc
        url = urlsplit(page["url"])._replace(netloc=host).geturl()
        site.setdefault(url, page | {"url": url})
    return {name: list(site.values()) for name, site in sites.items()}


def example_values(page: Page) -> Values:
    if "rows" in page:
        return {"rows": page["rows"][:EXAMPLE_ROWS]}
    many = page.get("many", ())
    return {
        name: given if name in many else next(iter(given), None) for name, given in page["fields"].items()
    }


def schema_for(kind: str, records: Sequence[Values]) -> Values:
    properties = {}
    for name, value in ((name, value) for record in records for name, value in record.items() if value):
        if name == "rows":
            rows = {"type": "object", "properties": schema_for(kind, value)["properties"]}
            properties[name] = {"type": "array", "description": f"One for each {kind} listed", "items": rows}
            continue
        shape: Values = (
            {"type": "array", "items": {"type": "string"}} if isinstance(value, list) else {"type": "string"}
        )
        shape["description"] = f"The {kind}'s {name.replace('_', ' ')}, as the page writes it"
        properties[name] = shape | ({"format": "uri"} if name == "url" else {})
    return {
        "title": f"{kind}_list" if "rows" in properties else kind,
        "type": "object",
        "properties": properties,
    }


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def learn_and_read(
    folder: Path, schema: Values, samples: Sequence[Page], examples: Sequence[Values], unseen: Sequence[Page]
) -> tuple[list[Values], float]:
    """Each unseen page's fields, and the CPU time of `learn` with its start."""

    def saved(name: str, lines: Sequence[object]) -> str:
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return str(folder / name)

    def run(verb: str, pages: Sequence[Page], *options: str) -> str:
        inputs = saved("pages.jsonl", [{"url": page["url"], "html": page["html"]} for page in pages])
        command = [
            sys.executable,
            "-m",
            "issuetracker",
            verb,
            inputs,
            "--schema",
            saved("type.json", [schema]),
        ]
        return subprocess.run([*command, *options], capture_output=True, text=True, check=False).stdout

    before = cpu_seconds()
    rules = json.loads(
        run("learn", samples, *(["--examples", saved("e.jsonl", examples)] * bool(examples))) or "[]"
    )
    seconds = cpu_seconds() - before
    records = json_lines(run("extract", unseen, "--rule", saved("rules.json", [rules]))) if rules else []
    return [record.get("fields", {}) for record in records] or [{} for _ in unseen], seconds


def is_same(name: str, label: object, read: object) -> bool:
    texts = [unquote(str(each or "")) if name == "url" else str(each or "") for each in (label, read)]
    wanted, got = ("".join(unicodedata.normalize("NFKC", text).split()) for text in texts)
    return (
        got.replace("\\", "/").endswith(wanted.replace("\\", "/").lstrip("./"))
        if name == "url"
        else wanted == got
    )


def page_cells(page: Page, read: Values, names: Sequence[str]) -> Iterator[Cell]:
    for name in (name for name in names if name in page["fields"]):
        labels, got = page["fields"][name], read.get(name)
        if name in page.get("many", ()):
            pairs = zip(labels, got or (), strict=False)
            right = len(labels) == len(got or ()) and all(is_same(name, *pair) for pair in pairs)
        else:
            right = any(is_same(name, label, got) for label in labels)
        yield bool(labels), bool(got), right and bool(got)


def row_cells(
    labels: Sequence[Values], read: Sequence[Values], names: Sequence[str], shown: int
) -> Iterator[Cell]:
    """Rows are paired one to one, the likest first."""
    names = [name for name in names if any(name in row for row in labels)]

    def right(label: Values, got: Values) -> list[str]:
        return [name for name in names if name in label and is_same(name, label[name], got.get(name))]

    ranked = sorted(
        (-len(right(label, got)), i, j) for i, label in enumerate(labels) for j, got in enumerate(read)
    )
    partner: dict[int, int] = {}
    for alike, i, j in ranked:
        if alike and i not in partner and j not in partner.values():
            partner[i] = j
    pairs = [(label, read[partner[i]] if i in partner else {}) for i, label in enumerate(labels)][shown:]
    for label, got in pairs + [({}, got) for j, got in enumerate(read) if j not in partner.values()]:
        yield from ((bool(label.get(name)), bool(got.get(name)), name in right(label, got)) for name in names)


def score_site(pages: Sequence[Page], count: int) -> tuple[float, float] | None:
    """Its F1, and the CPU time of learning it."""
    has_rows = "rows" in pages[0]
    samples = pages[: 1 if has_rows or len(pages) < 2 * SAMPLE_PAGES else SAMPLE_PAGES]
    if not (unseen := pages if has_rows else pages[len(samples) :]):
        return None
    given = [example_values(page) for page in samples[:count]]
    known = given or ([{"rows": pages[0]["rows"]}] if has_rows else list(map(example_values, pages)))
    schema = schema_for(pages[0]["kind"], known)
    names = list(schema["properties"])
    examples = [
        {"url": page["url"], "fields": {name: values[name] for name in names if name in values}}
        for page, values in zip(samples, given, strict=False)
    ]
    with tempfile.TemporaryDirectory() as folder:
        results, seconds = learn_and_read(Path(folder), schema, samples, examples, unseen)
    cells: list[Cell] = []
    for page, read in zip(unseen, results, strict=True):
        if has_rows:
            columns = list(schema["properties"]["rows"]["items"]["properties"])
            shown = EXAMPLE_ROWS * (page is pages[0] and count > 0)
            cells += row_cells(page["rows"], read.get("rows", []), columns, shown)
        else:
            cells += page_cells(page, read, names)
    labelled, filled, right = (sum(cell[n] for cell in cells) for n in range(3))
    return (2 * right / (labelled + filled), seconds) if labelled else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", metavar="SET")
    parser.add_argument("--corpus", type=Path, required=True, metavar="DIR")
    parser.add_argument("--examples", type=int, default=1, choices=range(SAMPLE_PAGES + 1))
    parser.add_argument("--sites", type=int, metavar="N", help="only the first N")
    args = parser.parse_args()
    sites = sites_in(load(args.corpus, args.name))
    order = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).hexdigest())
    scores, times = {}, []
    for site in order[: args.sites]:
        if result := score_site(sites[site], args.examples):
            scores[site] = result[0]
            times.append(result[1])
            print(f"{site}: F1 {result[0]:.3f}, {result[1]:.1f} s of CPU", flush=True)
    apart = [scores[site] for site in order[1::3] if site in scores]
    print(
        f"F1 {fmean(scores.values()):.3f} on {len(scores)} sites, and {fmean(apart or [0]):.3f} on the {len(apart)} apart"
    )
    print(f"CPU time of learn: median {median(times):.1f} s, most {max(times):.1f} s")


if __name__ == "__main__":
    main()
