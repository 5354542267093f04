import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.tree import parse_document
from issuetracker.operations.clicked_values import clicked_values

PAGE = RawPage.from_text(
    "https://food.example/soup/1",
    """<h1>Pea <b>soup</b></h1><a href="/by/ada"><b id="cook">Ada</b> <img id="face" src="ada.jpg"></a>
    <a id="script" href="#" onclick="down(1)">Print</a>
    <ul><li class="first"><i>1 cup</i> <span id="peas">peas</span></li><li><i>2</i> <span>onions</span></li></ul>
    <ul><li id="alone">salt</li></ul>
    <table><tr><td>1</td><td id="step">Boil</td></tr><tr><td>2</td><td>Serve</td></tr></table>""",
)


@pytest.mark.parametrize(
    ("css", "field", "values"),
    [
        ("h1", Field("it"), ["Pea soup"]),
        ("#cook", Field("it", ValueType.URL), ["https://food.example/by/ada"]),
        ("#face", Field("it", ValueType.IMAGE), ["https://food.example/soup/ada.jpg"]),
        ("#script", Field("it", ValueType.URL), []),
        ("#peas", Field("it", repeated=True), ["peas", "onions"]),
        (".first", Field("it", repeated=True), ["1 cup peas", "2 onions"]),
        ("#alone", Field("it", repeated=True), ["salt"]),
        ("#step", Field("it", repeated=True), ["Boil", "Serve"]),
    ],
)
def test_a_click_gives_the_value_that_its_field_means(css, field, values):
    document = parse_document(PAGE)
    number = [node.mem_id for node in document.nodes("*")].index(document.nodes(css)[0].mem_id)
    assert clicked_values(PAGE, number, field) == values
