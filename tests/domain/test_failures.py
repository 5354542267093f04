import ast
from pathlib import Path

import issuetracker
from issuetracker.domain.failures import CATALOGUE, Code, FailureClass, classify, failure_class


def test_the_code_can_raise_nothing_that_the_catalogue_lacks():
    named = set()
    for path in Path(issuetracker.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.Attribute(value=ast.Name(id="Code"), attr=name) if path.name != "failures.py":
                    named.add(name)
                case ast.Call(func=ast.Name(id="CrawlError"), args=[ast.Constant(value=name), *_]):
                    named.add(name)
    assert named <= set(CATALOGUE) == set(Code)


def test_what_cannot_be_classified_is_transient_and_keeps_its_cause():
    error = classify(KeyError("surprise"))
    assert failure_class(error) is FailureClass.TRANSIENT and "surprise" in error.message
