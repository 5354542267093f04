"""The model behind its budget: in the audit table for all workers, or counted for one run without it."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import structlog
from pydantic import SecretStr

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.prompts import Prompt
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PRODUCT
from issuetracker.domain.records import Record
from issuetracker.domain.text import storable
from issuetracker.domain.urls import host_of, url_id
from issuetracker.llm.chain import CallReport, Chain, OverBudget
from issuetracker.llm.providers import ProviderConfig
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.rules import llm_calls
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.runtime.loops import retry_on_outage
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.pool_functions import product_prompt, read_product_reply
from issuetracker.worker.runtime.process_pool import ProcessPool

log = structlog.get_logger()


def provider_configs(settings: Settings) -> list[ProviderConfig]:
    """LLM_MODEL, LLM_API_KEY, LLM_BASE_URL and LLM_MAX_OUTPUT_TOKENS belong to the first provider."""
    configs: list[ProviderConfig] = []
    for name in settings.llm_provider:
        key: SecretStr | None = getattr(settings, f"{name}_api_key")
        config = ProviderConfig(name, None, timeout=settings.llm_timeout)
        if name == "anthropic":
            config = replace(config, workspace_id=settings.anthropic_workspace_id)
        if not configs:
            key = settings.llm_api_key or key
            config = replace(
                config,
                model=settings.llm_model,
                base_url=settings.llm_base_url,
                max_output_tokens=settings.llm_max_output_tokens,
            )
        configs.append(replace(config, api_key=key.get_secret_value() if key else None))
    return configs


@dataclass(slots=True)
class Account:
    """The calls that are made for one purpose and host. It is the chain's ledger."""

    model: "Model"
    purpose: str
    host: str
    providers: dict[int, str] = field(default_factory=dict)  # By call id, oldest first.

    async def begin(self, provider: str, model: str) -> int:
        call_id = await self.model.begin_call(self, provider, model)
        self.providers[call_id] = provider
        return call_id

    async def end(self, call_id: int, report: CallReport) -> None:
        await self.model.end_call(call_id, self.providers[call_id], report)


class Model:
    def __init__(self, settings: Settings, db: Database | None, metrics: Metrics) -> None:
        self._settings, self._db, self._metrics = settings, db, metrics
        configs = provider_configs(settings) if settings.llm_enabled else []
        self._chain = Chain(configs)
        self._setup = [
            (each.name, each.base_url, each.model_name, each.max_output_tokens) for each in configs
        ]
        self._calls_by_host: Counter[str] = Counter()
        self._replies: dict[bytes, str] = {}
        self._reported: set[str] = set()
        self.max_prompt_bytes = settings.llm_max_prompt_bytes
        self.tokens = 0

    @property
    def usable(self) -> bool:
        return self._chain.usable

    @property
    def calls(self) -> int:
        """Made by this process."""
        return self._calls_by_host.total()

    def report_problems(self) -> None:
        """Logs each reason why there is no model, once."""
        for problem in self._chain.problems:
            if problem not in self._reported:
                self._reported.add(problem)
                log.warning(
                    "a model provider cannot be used; hosts with rules are not affected", cause=problem
                )

    async def ready(self) -> bool:
        if not self._chain.ready or (self._db and await llm_calls.is_paused(self._db)):
            return False
        return (
            await llm_calls.calls_today(self._db) if self._db else self.calls
        ) < self._settings.llm_daily_limit

    async def ask(self, prompt: Prompt, account: Account) -> str:
        """Raises CrawlError or OverBudget."""
        if self.max_prompt_bytes and prompt.size > self.max_prompt_bytes:
            # A server may cut it without a word, and answer what is left.
            message = f"the shortest prompt takes {prompt.size} bytes, which is over LLM_MAX_PROMPT_BYTES"
            raise CrawlError(Code.LLM_INVALID_RESPONSE, message)
        try:
            return storable((await self._chain.ask(prompt, account)).text)
        finally:
            self.report_problems()

    async def begin_call(self, account: Account, provider: str, model: str) -> int:
        limit, host_limit = self._settings.llm_daily_limit, self._settings.llm_host_daily_limit
        call_id: int | str = self.calls
        if self._db:
            call_id = await llm_calls.begin(
                self._db,
                provider=provider,
                model=model,
                purpose=account.purpose,
                host=account.host,
                daily_limit=limit,
                host_limit=host_limit,
            )
        elif self.calls >= limit or self._calls_by_host[account.host] >= host_limit:
            call_id = f"a run makes at most {limit} model calls, and {host_limit} for one host"
        if isinstance(call_id, str):
            raise OverBudget(call_id)
        self._calls_by_host[account.host] += 1
        return call_id

    async def end_call(self, call_id: int, provider: str, report: CallReport) -> None:
        tokens = report.input_tokens, report.output_tokens
        self.tokens += sum(tokens)
        self._metrics.llm_calls.labels(provider, report.outcome).inc()
        self._metrics.llm_tokens.labels(provider, "input").inc(report.input_tokens)
        self._metrics.llm_tokens.labels(provider, "output").inc(report.output_tokens)
        self._metrics.stage_seconds.labels("model").observe(report.seconds)
        if self._db:
            detail = storable(report.detail)
            # The answer is paid for, so it waits out an outage.
            await retry_on_outage(
                partial(llm_calls.end, self._db, call_id, report.outcome, detail, tokens, report.seconds)
            )

    async def note_invalid(self, account: Account, reason: str) -> None:
        """The last answer failed validation."""
        if self._db and account.providers:
            await retry_on_outage(
                partial(llm_calls.note_invalid, self._db, [*account.providers][-1], storable(reason))
            )

    async def read_product(self, result: ReadResult, parsers: ProcessPool) -> ReadResult:
        """The model's reading of a product page. Raises OverBudget."""
        page = result.page
        assert page is not None
        account = Account(self, "read", host_of(page.url))
        try:
            prompt = await parsers.run(product_prompt, page, self.max_prompt_bytes)
            record = await self._product_of(page, prompt, account, parsers)
        except CrawlError as error:
            return replace(result, reading=Reading(PRODUCT, error=error))
        from issuetracker.extract.read import with_blank_fields  # With all the parsers, so not at the start.

        reading = with_blank_fields(Reading(PRODUCT, record), result.type_named(PRODUCT))
        return replace(result, reading=reading)

    async def _product_of(
        self, page: RawPage, prompt: Prompt, account: Account, parsers: ProcessPool
    ) -> Record:
        """A reply that gives a record is kept for any model. One that does not binds only this setup."""
        question = f"{url_id(page.url)} {prompt.user}"
        of_any, of_setup = (
            hashlib.sha256(text.encode()).digest() for text in (question, f"{self._setup} {question}")
        )
        if reply := await self._remembered(of_any):
            with suppress(CrawlError):
                return await parsers.run(read_product_reply, page, reply)
        reply = await self._ask_once(of_setup, prompt, account)
        try:
            record = await parsers.run(read_product_reply, page, reply)
        except CrawlError as error:
            await self.note_invalid(account, str(error))
            raise
        await self._remember(of_any, reply, account)
        return record

    async def _ask_once(self, digest: bytes, prompt: Prompt, account: Account) -> str:
        reply = await self._remembered(digest)
        if reply == "":
            message = "the model's last reply about this page was of no use; it is asked again after a day"
            raise CrawlError(Code.LLM_INVALID_RESPONSE, message)
        if reply is None:
            try:
                reply = await self.ask(prompt, account)
            except CrawlError as error:
                if error.code is Code.LLM_INVALID_RESPONSE:
                    await self._remember(digest, "", account)
                raise
            await self._remember(digest, reply, account)
        return reply

    async def _remembered(self, digest: bytes) -> str | None:
        return await llm_calls.remembered_reply(self._db, digest) if self._db else self._replies.get(digest)

    async def _remember(self, digest: bytes, reply: str, account: Account) -> None:
        if self._db:
            await retry_on_outage(partial(llm_calls.remember_reply, self._db, digest, reply, account.host))
        else:
            self._replies[digest] = reply

    async def close(self) -> None:
        await self._chain.close()
