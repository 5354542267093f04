"""The model path with a real model: python -m benchmarks.local_model --corpus DIR

Opt-in, and slow on a CPU. Serve a model, and name the server in LLM_BASE_URL:

    micromamba create -p ./llama -c conda-forge llama.cpp
    ./llama/bin/llama-server -m MODEL.gguf -c 8192 -np 1 --port 8081
    LLM_BASE_URL=http://127.0.0.1:8081/v1 python -m benchmarks.local_model --corpus DIR

MODEL.gguf is, for instance, HuggingFaceTB/SmolLM3-3B after llama.cpp's convert_hf_to_gguf.py.

Each site of the `sites` set (see benchmarks.accuracy) is learned from three pages, of which the model sees
one. The model-free proposer is off. Every reply is printed with its verdict, and each rule that passes is
scored on the site's remaining pages, which neither the model nor validation saw.
"""

import argparse
import asyncio
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.accuracy_corpus import Page, load, sites_of
from benchmarks.accuracy_measures import Record, figures_of, spelled
from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.pages import RawPage
from issuetracker.domain.prompts import Prompt
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.extract.read import read_page
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.settings import Settings, SettingsError, load_settings
from issuetracker.worker.generate.model_access import Account, Model
from issuetracker.worker.generate.rule_generator import RuleGenerator
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.process_pool import ProcessPool

SAMPLES = 3
MAX_CALL_SECONDS = 3600.0
MAX_LEARNING_SECONDS = 300.0


class WatchedModel(Model):
    """Prints each reply and each refusal as it happens."""

    replies = refusals = 0

    async def ask(self, prompt: Prompt, account: Account) -> str:
        started = time.monotonic()
        reply = await super().ask(prompt, account)
        self.replies += 1
        print(f"  reply after {time.monotonic() - started:.0f} s: {' '.join(reply.split())!a}", flush=True)
        return reply

    async def note_invalid(self, account: Account, reason: str) -> None:
        self.refusals += 1
        print(f"  refused: {reason!r}", flush=True)


@dataclass(frozen=True, slots=True)
class SiteResult:
    has_rule: bool
    model_was_away: bool
    pairs: list[tuple[Page, Record]]


def raw_page(page: Page) -> RawPage:
    return RawPage.from_text(page["url"], page["html"])


def read_by_rule(rules: list[Rule], page: Page) -> Record:
    reading = read_page(raw_page(page), choose_rules(rules, page["url"]), ReadOptions())
    return reading.record.to_json() if reading.record and reading.record.via == "rule" else {}


async def learn_site(generator: RuleGenerator, host: str, pages: list[Page]) -> SiteResult:
    print(host, flush=True)
    sample_set = SampleSet(host, PAGE_TYPE, tuple(map(raw_page, pages[:SAMPLES])))
    generated = await generator.generate(sample_set, use_model=True, use_heuristic=False)
    rules = [replace(generated.rule(proposal), enabled=True) for proposal in generated.proposals]
    if not rules:
        print(f"  no rule: {'; '.join(generated.reasons)!r}", flush=True)
        return SiteResult(False, generated.model_away is not None, [])
    for rule in rules:
        print(f"  passed: title {rule.selectors['title']}, main_content {rule.selectors['main_content']}")
    pairs = [(page, read_by_rule(rules, page)) for page in pages[SAMPLES:]]
    print(f"  on {len(pairs)} other pages: {spelled(figures_of(pairs))}", flush=True)
    return SiteResult(True, False, pairs)


async def run(settings: Settings, sites: list[tuple[str, list[Page]]]) -> int:
    model, learners = WatchedModel(settings, None, Metrics()), ProcessPool(1, MAX_LEARNING_SECONDS)
    try:
        results = [await learn_site(RuleGenerator(model, learners), host, pages) for host, pages in sites]
    finally:
        learners.close()
        await model.close()
    print(f"{model.replies} replies, {model.refusals} refused, {model.tokens} tokens")
    print(f"{sum(result.has_rule for result in results)} of {len(results)} sites got a rule from the model")
    if pairs := [pair for result in results for pair in result.pairs]:
        print(f"those rules on {len(pairs)} other pages: {spelled(figures_of(pairs))}")
    return int(any(result.model_was_away for result in results))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True, metavar="DIR")
    parser.add_argument("--sites", type=int, default=3, metavar="N", help="how many sites (default: 3)")
    args = parser.parse_args()
    try:
        settings = load_settings().model_copy(
            update={"llm_enabled": True, "llm_provider": ("openai",), "llm_timeout": MAX_CALL_SECONDS}
        )
    except SettingsError as error:
        parser.error(str(error))
    if not settings.llm_base_url:
        parser.error("set LLM_BASE_URL to the server, such as http://127.0.0.1:8081/v1")
    sites = [site for site in sites_of(load(args.corpus, "sites")).items() if len(site[1]) > SAMPLES]
    if not sites or args.sites < 1:
        parser.error(f"the run needs a site with more than {SAMPLES} pages")
    return asyncio.run(run(settings, sites[: args.sites]))


if __name__ == "__main__":
    sys.exit(main())
