"""Accuracy on labelled real pages, with trafilatura beside it: python -m benchmarks.accuracy --corpus DIR

The installed command is driven from outside, and never sees a label. It has no model unless --model is given.

    learned SET   each page is read by the rule learned from its site's other pages; only `via: rule` counts
    generic SET   each page is read with no rule

DIR holds a folder for each set. A set that is absent is passed over.

    DIR/SET/pages/NAME.html.gz   the page, as gzipped UTF-8
    DIR/SET/labels.jsonl         a line for each page: "file" ("pages/NAME.html.gz"), "url", and the labels

    SET       Labels                                        Public set (MIT licence), on GitHub
    sites     body; optional, a list of paragraphs that     dobbersc/fundus-evaluation, labelled by its authors
              are right both in and out of the body
    articles  body                                          scrapinghub/article-extraction-benchmark, by Zyte
    world     body, title, authors (a list), published_at   flairNLP/fundus, its parsers' test data: the output
              (ISO 8601)                                    of parsers that its contributors wrote
    products  price, sku, availability: each a list of      scrapinghub/product-extraction-benchmark, by Zyte
              the accepted values

The pages' text belongs to its publishers, so none of it is kept in this repository.

    body_f1        F1 of mean precision and mean recall, over runs of four words
    clean_pages    the share of pages whose body has an F1 of 0.95 or more
    answered       the share of pages that gave a body
    sound_answers  the share of those with an F1 of 0.5 or more; the rest are silently wrong
    title, published_at, authors   the share of pages with the labelled title, day and first author
    price, sku, availability       F1

A site's pages in `world` lie on both sides of a redesign, so there a learned rule should be right or fail aloud.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import trafilatura

from benchmarks.accuracy_corpus import Page, folds, json_lines, load
from benchmarks.accuracy_measures import Pairs, Record, figures_of, misses, spelled

RUNS = (
    "learned:sites",
    "learned:articles",
    "learned:world",
    "generic:sites",
    "generic:articles",
    "generic:world",
    "generic:products",
)


def command(scratch: Path, verb: str, pages: Sequence[Page], *options: str) -> str:
    lines = (json.dumps({"url": page["url"], "html": page["html"]}) + "\n" for page in pages)
    (scratch / "pages.jsonl").write_text("".join(lines))
    done = subprocess.run(
        [str(Path(sys.executable).with_name("issuetracker")), verb, "pages.jsonl", *options],
        cwd=scratch,  # Away from any .env.
        capture_output=True,
        encoding="utf-8",
    )
    # 1 means that some page failed, which the figures show.
    if done.returncode not in (0, 1) or not done.stdout.strip():
        sys.exit(f"`issuetracker {verb}` exited with {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


def read_generically(scratch: Path, pages: Sequence[Page], kind: str) -> Pairs:
    return list(zip(pages, json_lines(command(scratch, "extract", pages, "--type", kind)), strict=True))


def read_by_learned_rules(scratch: Path, pages: Sequence[Page], kind: str) -> Pairs:
    pairs = []
    for samples, unseen in folds(pages):
        rules = command(scratch, "learn", samples, "--type", kind)
        (scratch / "rules.json").write_text(rules, encoding="utf-8")
        records = json_lines(command(scratch, "extract", unseen, "--type", kind, "--rule", "rules.json"))
        pairs += zip(unseen, (each if each.get("via") == "rule" else {} for each in records), strict=True)
    return pairs


@cache
def read_by_trafilatura(html: str, url: str) -> Record:
    found = trafilatura.bare_extraction(html, url=url, include_comments=False, with_metadata=True)
    if found is None:
        return {}
    return {
        "main_content": found.text,
        "title": found.title,
        "author": found.author,
        "published_at": found.date,
    }


def report(run: str, corpus: Path, show: bool) -> None:
    mode, _, name = run.partition(":")
    kind = "product" if name == "products" else "page"
    read = read_by_learned_rules if mode == "learned" else read_generically
    with tempfile.TemporaryDirectory() as scratch:
        pairs = read(Path(scratch), load(corpus, name), kind)
    print(f"{mode} {name}, {len(pairs)} pages")
    print(f"  issuetracker  {spelled(figures_of(pairs))}")
    if kind == "page":
        peer = [(page, read_by_trafilatura(page["html"], page["url"])) for page, _ in pairs]
        print(f"  trafilatura   {spelled(figures_of(peer))}")
    for page, record in pairs if show else ():
        for miss in misses(page, record):
            print(f"    {page['file']}: {miss}")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--run", action="append", choices=RUNS, metavar="RUN", help=f"only this, of: {', '.join(RUNS)}"
    )
    parser.add_argument("--show", action="store_true", help="list each miss")
    parser.add_argument(
        "--model", action="store_true", help="learn with the model that the LLM_ settings name"
    )
    args = parser.parse_args()
    if not args.model:
        os.environ["LLM_ENABLED"] = "false"
    runs = args.run or [run for run in RUNS if (args.corpus / run.partition(":")[2]).is_dir()]
    if not runs:
        parser.error(f"{args.corpus} holds none of the sets that --help describes")
    print(f"trafilatura {trafilatura.__version__}")
    for run in runs:
        report(run, args.corpus, args.show)


if __name__ == "__main__":
    main()
