import json

import pytest

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.renderer.replies import encode_hops

HOPS = [Hop("http://shop.test/", 200, {}, "가" * 1000, "나" * 1000)] * 2


@pytest.mark.parametrize(("limit", "kept"), [(13_000, 4), (10_000, 3), (7000, 2), (4000, 1)])
def test_a_reply_over_the_limit_loses_its_earliest_documents_first(limit, kept):
    reply = encode_hops(HOPS, limit)
    documents = [bool(hop[name]) for hop in json.loads(reply)["hops"] for name in ("body", "dom")]
    assert documents == [False] * (4 - kept) + [True] * kept
    assert len(reply) <= limit


def test_the_last_dom_is_never_dropped_to_fit():
    with pytest.raises(CrawlError) as raised:
        encode_hops(HOPS, 3000)
    assert raised.value.code is Code.TOO_LARGE
