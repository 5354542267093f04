"""The steps that take invented pages and examples to a rule for a user's type, and that rule to records."""

from issuetracker.domain.examples import read_example
from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page
from issuetracker.learn.own_fields.steps import step
from issuetracker.learn.samples.choice import split_templates
from issuetracker.learn.samples.sample_set import Proposal, SampleSet

HOST = "site.example"
TEXT, INTEGER, NUMBER, BOOLEAN = ({"type": name} for name in ("string", "integer", "number", "boolean"))
DATE, URL = ({"type": "string", "format": name} for name in ("date", "uri"))


def array(items):
    return {"type": "array", "items": items}


def thing(**properties):
    return {"type": "object", "properties": properties}


def type_of(title="notice", /, required=(), **properties):
    return read_schema({"title": title, "required": list(required), **thing(**properties)})[0]


def url(n):
    return f"https://{HOST}/view?id={n}"


def page(n, body, record_type):
    whole = body if body[0] in "{[" else f'<!DOCTYPE html><html lang="ko"><title>게시판</title><body>{body}'
    return RawPage.from_text(url(n), whole, target_type=record_type.name)


def sample_set(record_type, bodies, examples=(), **details):
    """The examples are of the first pages."""
    given = [read_example({"url": url(n), "fields": each}, record_type) for n, each in enumerate(examples)]
    pages = tuple(page(n, body, record_type) for n, body in enumerate(bodies))
    whole = SampleSet(HOST, record_type, pages, examples={each.id: each.fields for each in given}, **details)
    (template,) = split_templates(whole)
    return template


def verdict(record_type, bodies, examples=(), **details):
    return step(sample_set(record_type, bodies, examples, **details), None, (), False).verdict


def learn(record_type, bodies, examples=(), **details):
    proposal = verdict(record_type, bodies, examples, **details)
    assert isinstance(proposal, Proposal), proposal
    return proposal


def converse(template, script):
    """The last step, and the prompts that led to it. `script` gets each prompt's text."""
    answers = []
    while (latest := step(template, None, tuple(answers), True)).question and len(answers) < 3:
        answers.append((latest.question, script(latest.question.prompt.user)))
    return latest, [question.prompt.user for question, _ in answers]


def read(record_type, proposal, body):
    rules = {record_type.name: Rule(HOST, record_type.name, proposal.selectors)}
    reading = read_page(
        page(99, body, record_type), rules, ReadOptions(types={record_type.name: record_type})
    )
    assert reading.error is None, (reading.error, proposal.selectors)
    return reading.record.to_json()["fields"]
