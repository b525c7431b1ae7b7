import re

import pytest

from tests.support import ROOT


def test_the_page_on_ratings_runs_and_finds_the_disagreement():
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/ratings.md").read_text("utf-8"), re.DOTALL
    )
    found = {}
    exec(code, found)
    assert found["light"] < 0.07
    assert found["dark"] == pytest.approx(0.27, abs=0.04)


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [link for page, link in links if not (page.parent / link).exists()] == []
