import pytest

from wcst.figures.drawing import draw


@pytest.mark.parametrize(
    ("name", "source", "gets"),
    [
        ("takes_all", "def draw(style, **tables): return tables", {"table": 1, "summary": 2}),
        ("takes_one", "def draw(style, table): return {'table': table}", {"table": 1}),
    ],
)
def test_a_figure_gets_the_tables_that_it_takes(tmp_path, monkeypatch, name, source, gets):
    (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert draw(name, None, {"table": 1, "summary": 2}, {}) == gets
