import re
from dataclasses import asdict

from issuetracker.demo.tenders import TENDERS
from tests.support.field_model import answer
from tests.support.model_server import ModelServer
from tests.support.product import Product


def test_with_a_model_the_demo_learns_its_tenders_from_the_schema_alone(tmp_path):
    def script(call):
        tender = re.search(r"^address: \S+/bid/(\d)", call.user, re.MULTILINE)
        return answer(call.user, asdict(TENDERS[int(tender[1])])) if tender else "{}"

    with ModelServer(script) as model:
        told = Product(tmp_path).run("demo", **model.environment()).stdout
    scene = told[told.index("\n6. ") : told.index("\n7. ")]
    assert "(llm-auto)" in scene and '"budget": 406000000' in scene and "example" not in scene
