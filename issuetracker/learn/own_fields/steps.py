"""The steps between a model's answers. Each is a call of its own, since the model is asked in another process."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.record_types import Field
from issuetracker.domain.urls import public_url
from issuetracker.extract.llm_reply import find_json
from issuetracker.learn.labels.label import Label
from issuetracker.learn.own_fields.outline import Outline, outline_of
from issuetracker.learn.own_fields.prompt import AnswerReader, build_prompt, has_links, outline_room
from issuetracker.learn.own_fields.proposing import Proposer
from issuetracker.learn.own_fields.questions import Question, Step
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Proposal, Refusal, SampleSet
from issuetracker.learn.selectors.url_patterns import pattern_apart, pattern_for_template

MAX_COUNTER_URLS = 200
MAX_PAGES_SHOWN = 2
MAX_PAGES_COMPARED = 4  # To tell the template from what a page has of its own.


Answers = Sequence[tuple[Question, str]]


def step(sample_set: SampleSet, base: Proposal | None, answers: Answers, has_model: bool) -> Step:
    """`base` is the proposal for a built-in type's own fields."""
    if base:
        pages = (page for page in sample_set.pages if public_url(page.url) in base.evidence.sample_urls)
        sample_set = replace(sample_set, pages=tuple(pages))
    proposer = Proposer(sample_set, base)
    samples = proposer.samples
    labels: dict[Sample, dict[str, Label]] = {}
    objections: list[str] = []
    for question, reply in answers:
        sample = samples[question.page]
        reader = AnswerReader(sample, _outline(proposer, question.page, question.fields))
        answer = find_json(reply)
        labels.setdefault(sample, {}).update(reader.labels(answer or {}, question.fields))
        objections = reader.faults
        if answer is None:
            objections = ["the reply holds no complete JSON object"]
        elif answer and not any(field.name in answer for field in question.fields):
            objections = ["the reply's keys must be the names of the fields"]
    verdict, faults = proposer.propose(labels)
    if isinstance(verdict, Proposal) and not base:
        verdict = replace(verdict, path_pattern=path_pattern_for(sample_set, verdict))
    if not has_model or not (fields := answers[0][0].fields if answers else proposer.open_fields()):
        return Step(verdict)
    if not answers:
        return Step(verdict, _question(proposer, 0, fields))
    last, reply = answers[-1]
    objections += [fault for fault in faults if any(field.name in fault for field in last.fields)]
    unanswered = [field for field in fields if not any(field.name in each for each in labels.values())]
    if objections:
        question = _question(proposer, last.page, last.fields, reply, objections)
    elif unanswered and last.page + 1 < min(len(samples), MAX_PAGES_SHOWN):  # Another page may have them.
        question = _question(proposer, last.page + 1, unanswered)
    else:
        return Step(verdict)
    is_new = all(question.prompt != asked.prompt for asked, _ in answers)
    if isinstance(verdict, Refusal):
        verdict = Refusal(tuple(dict.fromkeys([*objections, *verdict.reasons])))
    return Step(verdict, question if is_new else None, tuple(objections))


def _outline(proposer: Proposer, page: int, fields: Sequence[Field]) -> Outline:
    samples, size = proposer.samples, proposer.template.max_prompt_bytes
    room = outline_room(samples[page], proposer.template.record_type, fields, size) if size else None
    others = [sample for sample in samples[:MAX_PAGES_COMPARED] if sample is not samples[page]]
    return outline_of(samples[page], others, with_links=has_links(fields), room=room)


def _question(
    proposer: Proposer, page: int, fields: Sequence[Field], reply: str = "", objections: Sequence[str] = ()
) -> Question:
    template, outline = proposer.template, _outline(proposer, page, fields)
    prompt = build_prompt(
        proposer.samples[page],
        outline,
        template.record_type,
        fields,
        reply,
        objections,
        template.max_prompt_bytes,
    )
    return Question(prompt, page, tuple(fields))


def path_pattern_for(sample_set: SampleSet, proposal: Proposal) -> str:
    """A user's rule is tried first on a page of no type, so it must keep off the host's other pages."""
    if sample_set.active:
        return sample_set.active.path_pattern
    urls, others = proposal.evidence.sample_urls, sample_set.counter_urls[:MAX_COUNTER_URLS]
    return (others and (pattern_apart(urls, others) or pattern_for_template(urls, others))) or ""
