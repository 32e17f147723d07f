import ast
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import numpy as np
from IPython.core.formatters import DisplayFormatter

import specml

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_example_notebook_runs_and_shows_its_results(monkeypatch):
    import matplotlib

    matplotlib.use("agg")
    monkeypatch.chdir(EXAMPLES)
    notebook = nbformat.read("notebook.ipynb", 4)
    nbformat.validate(notebook)
    names, shown = {}, []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        body = ast.parse(cell.source).body
        last = body.pop() if isinstance(body[-1], ast.Expr) else None
        exec(compile(ast.Module(body, []), cell.id, "exec"), names)
        if last:
            shown.append(DisplayFormatter().format(eval(ast.unparse(last), names))[0])
    names["plt"].close("all")
    assert all(len(each["text/plain"]) < 500 for each in shown)
    assert all("text/html" in each or "image/png" in each for each in shown)
    assert shown[1]["text/html"].count("<img") == 3
    assert len(names["ax"].lines) == 3


def tags(html):
    parser, found = HTMLParser(), set()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(html)
    return found


def test_reprs_are_short_and_users_text_stays_text(small, uv):
    text = "<b>bold</b> & $x$"
    sample = replace(small[0], id=text, columns={text: text})
    result = uv.predict([sample, text])
    for each in (sample, specml.Dataset([sample]), result, uv):
        assert len(repr(each)) < 200
        assert tags(each._repr_html_()) <= {"div", "p", "table", "tr", "th", "td", "img"}
    assert "&lt;b&gt;bold" in result._repr_html_()
    assert "1 ok, 1 error" in repr(result) and len(repr(result.spectrum)) < 200
    assert f"and {len(small) - 10} more rows" in small._repr_html_()


def test_a_data_sets_frame_has_numbers_and_spectra(file):
    table = "id,smiles,yield,code,quantity,250 nm,260 nm\n"
    table += "1,CO,0.5,007,epsilon,1,2\n2,CN,,8,epsilon,3,\n"
    frame = specml.read(file("a.csv", table)).to_frame()
    assert frame["id"].tolist() == ["1", "2"] and frame["code"].tolist() == ["007", "8"]
    values = frame[["yield", "250 nm", "260 nm"]].to_numpy(float)
    np.testing.assert_equal(values, [[0.5, 1, 2], [np.nan, 3, np.nan]])
    assert specml.Dataset([]).to_frame().empty
