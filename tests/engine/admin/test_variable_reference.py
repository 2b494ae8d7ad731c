from pathlib import Path

from noria.engine.variables.reference import reference_page


def test_the_page_of_variables_is_current():
    page = Path(__file__).parents[3] / "docs" / "variables.md"
    assert page.read_text() == reference_page()
