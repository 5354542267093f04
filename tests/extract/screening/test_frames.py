import pytest

from tests.support.news_site import article
from tests.support.reading import read

URL = "https://blog.news.example/kim/1"


@pytest.mark.parametrize(
    "html",
    [
        '<iframe id="main" src="/view?no=1"></iframe><script src="/a.js"></script>',
        '<iframe src="https://ads.example/"></iframe><iframe src="/view?no=1"></iframe>',
        '<iframe src="/music" width="0"></iframe><iframe src="/count" style="display: none"></iframe>'
        '<iframe src="/view?no=1" style="border-width: 0"></iframe>',
        '<frameset rows="0,*"><frame src="/blank"><frame src="/view?no=1"></frameset>',
    ],
)
def test_a_shell_names_the_one_frame_that_it_shows(html):
    assert read(html, url=URL).frame_url == "https://blog.news.example/view?no=1"


@pytest.mark.parametrize(
    "html",
    [
        '<iframe src="https://other.example/1"></iframe>',
        '<iframe src="/1"></iframe><iframe src="/2"></iframe>',
        '<iframe src="/kim/1#top"></iframe><iframe src="javascript:0"></iframe><iframe src></iframe>',
        article(1, after='<iframe src="/comments"></iframe>'),
    ],
)
def test_no_other_frame_is_followed(html):
    assert read(html, url=URL).frame_url is None
