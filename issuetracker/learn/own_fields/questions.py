"""What a step of learning hands back to the process that asks the model."""

from dataclasses import dataclass

from issuetracker.domain.prompts import Prompt
from issuetracker.domain.record_types import Field
from issuetracker.learn.samples.sample_set import Proposal, Refusal


@dataclass(frozen=True, slots=True)
class Question:
    prompt: Prompt
    page: int  # Which sample it shows.
    fields: tuple[Field, ...]


@dataclass(frozen=True, slots=True)
class Step:
    verdict: Proposal | Refusal  # The best so far.
    question: Question | None = None  # What to ask, if an answer could better it.
    objections: tuple[str, ...] = ()  # To the last answer.
