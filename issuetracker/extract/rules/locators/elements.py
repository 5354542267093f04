"""The elements that a field's `css` or `xpath` picks, less those that `exclude` names."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, takewhile

from selectolax.lexbor import LexborNode

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.record_types import ValueType
from issuetracker.extract.document.css import PseudoElement, compile_css
from issuetracker.extract.document.text import one_line, siblings_text, single_spaced
from issuetracker.extract.document.tree import Document
from issuetracker.extract.document.xpath import AttributeValue, XPathResult
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule

_NOT_TEXT = (ValueType.IMAGE, ValueType.LINK, ValueType.URL, ValueType.OBJECT)


def element_matches(document: Document, rule: FieldRule, scope: Match | None) -> Iterable[Match]:
    """With neither `css` nor `xpath`, the scope itself."""
    if rule.xpath:
        matches = _by_xpath(document, rule, scope)
    elif not rule.css:
        whole = scope or Match(document.first_node("body") or document.nodes("html")[0])
        matches = [Match(whole.node, "", (), rule.attribute, whole.text, whole.siblings, whole.data)]
    elif scope is None and not (rule.multi or rule.every or rule.exclude or rule.span > 1):
        return _with_pseudo_elements(document, rule, _first_then_rest(document, rule.css), None)
    else:
        matches = list(_with_pseudo_elements(document, rule, _nodes(document, rule.css, scope), scope))
    starts = {match.node.mem_id for match in matches} if rule.span > 1 else ()
    if matches and (rule.exclude or (scope and scope.excluded)):
        matches = _kept(document, rule, matches, scope)
    if rule.multi and not rule.every and len(matches) > 1 and _are_texts(rule, matches):
        matches = _outside(matches, {match.node.mem_id for match in matches})
    for match in matches if starts else ():
        following = takewhile(lambda node: node.mem_id not in starts, _next_elements(match.node))
        match.siblings = _run(match.node, [match.node, *islice(following, rule.span - 1)][-1])
        if rule.field.value_type is not ValueType.OBJECT:
            match.text = siblings_text(match.siblings, match.excluded)
    return matches


def _nodes(document: Document, css: str, scope: Match | None) -> list[LexborNode]:
    if scope is None:
        return document.nodes(css)
    if not scope.siblings or compile_css(css).is_relative:
        return document.nodes(css, scope.node)
    return [node for element in scope.elements for node in document.nodes(css, element)]


def _first_then_rest(document: Document, css: str) -> Iterator[LexborNode]:
    if (first := document.first_node(css)) is not None:
        yield first
        yield from document.nodes(css)[1:]


def _with_pseudo_elements(
    document: Document, rule: FieldRule, nodes: Iterable[LexborNode], scope: Match | None
) -> Iterator[Match]:
    if not (parts := compile_css(rule.css).parts):
        return map(Match, nodes, repeat(""), repeat(()), repeat(rule.attribute))
    pseudo = {node.mem_id: part for part in parts for node in _nodes(document, part.css, scope)}
    return (_as_part(node, pseudo.get(node.mem_id), rule) for node in nodes)


def _as_part(node: LexborNode, part: PseudoElement | None, rule: FieldRule) -> Match:
    match = Match(node, attribute=part.attribute if part else rule.attribute)
    if part and not part.attribute and node.tag != "meta":
        match.text = one_line(node.text(deep=False, separator=" "))
    return match


def _by_xpath(document: Document, rule: FieldRule, scope: Match | None) -> list[Match]:
    try:
        results = _in_row(document, rule.xpath, scope.elements) if scope else document.xpath(rule.xpath)
    except ValueError as error:
        raise CrawlError(Code.PARSE_FAILURE, f"{rule} is not valid XPath: {error}") from None
    matches = []
    for node, value in results:
        if isinstance(value, str):
            matches.append(
                Match(node, text=single_spaced(value), is_attribute=isinstance(value, AttributeValue))
            )
        else:
            matches.append(Match(node, attribute=rule.attribute, data=value))
    return matches


def _in_row(document: Document, xpath: str, tops: Sequence[LexborNode]) -> list[XPathResult]:
    """A row that spans siblings gives what is inside each of them, or the first value computed from one."""
    if len(tops) == 1:
        return document.xpath(xpath, tops[0])
    results: list[XPathResult] = []
    for top in tops:
        found = document.xpath(xpath, top)
        if not results and not all(_is_within(node, top) for node, _ in found):
            return found  # It looks outside, and from a later element would reach the next row.
        results += [(node, value) for node, value in found if _is_within(node, top)]
    if results and isinstance(results[0][1], bool | float):
        return [next((result for result in results if result[1]), results[0])]
    return results


def _is_within(node: LexborNode | None, top: LexborNode) -> bool:
    while node is not None and node.mem_id != top.mem_id:
        node = node.parent
    return node is not None


def _kept(document: Document, rule: FieldRule, matches: list[Match], scope: Match | None) -> list[Match]:
    excluded: set[int] = set()
    for css in rule.exclude:
        tops = matches if compile_css(css).is_relative else (scope,)
        excluded.update(node.mem_id for top in tops for node in _nodes(document, css, top))
    kept = [match for match in matches if match.node.mem_id not in excluded]
    if not kept and matches[0].node.tag in rule.exclude:
        kept = matches  # "div" as an exclusion from "div.story" can only mean the ones inside.
    # An exclusion that wraps every match, as a page-wide <form> does, is not aimed at them.
    kept = _outside(kept, excluded) or kept
    left_out: Collection[int] = excluded
    if scope and scope.excluded:
        kept = [match for match in kept if not scope.is_cut(match.node, scope.node)]
        left_out = excluded.union(scope.excluded) if excluded else scope.excluded
    for match in kept:
        match.excluded = left_out
    return kept


def _are_texts(rule: FieldRule, matches: list[Match]) -> bool:
    """Then one that lies inside another would be read twice."""
    if rule.attribute or rule.field.value_type in _NOT_TEXT:
        return False
    return all(match.text is None and match.attribute is None for match in matches)


def _outside(matches: list[Match], containers: set[int]) -> list[Match]:
    """The matches that have none of the containers as an ancestor."""
    is_inside = dict.fromkeys(containers, True)
    outside = []
    for match in matches:
        climbed, verdict = [], None
        ancestor = match.node.parent
        while ancestor is not None and (verdict := is_inside.get(mem_id := ancestor.mem_id)) is None:
            climbed.append(mem_id)
            ancestor = ancestor.parent
        for mem_id in climbed:
            is_inside[mem_id] = bool(verdict)
        if not verdict:
            outside.append(match)
    return outside


def next_siblings(node: LexborNode) -> Iterator[LexborNode]:
    while (following := node.next) is not None:
        yield (node := following)


def _next_elements(node: LexborNode) -> Iterator[LexborNode]:
    return (sibling for sibling in next_siblings(node) if sibling.is_element_node)


def _run(first: LexborNode, last: LexborNode) -> list[LexborNode]:
    """From one to the other, and the text that follows the last."""
    nodes, end = [], next(_next_elements(last), None)
    for node in chain([first], next_siblings(first)):
        if end is not None and node.mem_id == end.mem_id:
            break
        nodes.append(node)
    return nodes
