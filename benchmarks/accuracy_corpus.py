"""Labelled pages on disk. `benchmarks.accuracy` describes the layout."""

import gzip
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Page = dict[str, Any]  # A line of labels.jsonl, with the page's `html`.


def json_lines(text: str) -> list[dict[str, Any]]:
    # Not splitlines(), which also cuts at the U+2028 in a page's text.
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def load(corpus: Path, name: str) -> list[Page]:
    folder = corpus / name
    try:
        return [
            label | {"html": gzip.decompress((folder / label["file"]).read_bytes()).decode()}
            for label in json_lines((folder / "labels.jsonl").read_text(encoding="utf-8"))
        ]
    except (OSError, ValueError, KeyError, EOFError) as error:
        sys.exit(f"cannot read the set in {folder}: {error}. See `python -m benchmarks.accuracy --help`.")


def sites_of(pages: Sequence[Page]) -> dict[str, list[Page]]:
    """The hosts that have more than one page."""
    by_host = defaultdict(list)
    for page in pages:
        by_host[urlsplit(page["url"]).hostname or ""].append(page)
    return {host: site for host, site in by_host.items() if len(site) > 1}


def folds(pages: Sequence[Page]) -> Iterator[tuple[list[Page], list[Page]]]:
    """(Samples, unseen pages), such that each page of a site is left out once."""
    sites = sites_of(pages).values()
    for turn in range(max(map(len, sites), default=0)):
        playing = [site for site in sites if turn < len(site)]
        samples = [page for site in playing for page in site if page is not site[turn]]
        yield samples, [site[turn] for site in playing]
