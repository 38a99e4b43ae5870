import io
import json

import numpy as np
import pandas as pd
import pytest
from typer import Typer
from typer.testing import CliRunner

from symstat import DataError
from symstat.cli.ols import ols_command
from symstat.numerics.tables import read_table

CLEAN = "weight,age,group\n50.5,18,a\n1060.25,20,b\n-70,25,a\n"


def saved(tmp_path, text):
    (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "data.csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n\n,,\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1060", "1.060"),
        CLEAN.replace("1060.25", '"1,060.25"').replace("-", "−"),
        CLEAN.replace("50.5", '"50,5"').replace("1060.25", '"1060,25"'),
        CLEAN.upper().replace(",A\n", ",a\n").replace(",B\n", ",b\n"),
        "Survey of 2019, first wave\n\n" + CLEAN,
        "Survey,,\nExported by,the office,today\n" + CLEAN,
        '"","weight","age","group"\n"1",50.5,18,"a"\n"2",1060.25,20,"b"\n"3",-70,25,"a"',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    table = read_table(saved(tmp_path, text), ["weight"])
    assert table.numbers("weight").tolist() == [50.5, 1060.25, -70]
    assert table.numbers("age").tolist() == [18, 20, 25]
    codes, levels = table.levels("group")
    assert (codes.tolist(), levels) == ([0, 1, 0], ("a", "b"))


@pytest.mark.parametrize("text", ["1.5\n2\n\n30\n", "rain\n1,5\n2\n30", "1,5\n2\n30", "1.5 2 30", "1.5, 2, 30\n"])
def test_a_bare_column_on_standard_input(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert read_table("-").numbers().tolist() == [1.5, 2, 30]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y;x\n1,234;2\n5,678;3\n", "could be 1.234 or 1234"),
        ("y;x\n1.234;2\n5.678;3\n", "could be 1.234 or 1234"),
        ("1,5\n2,5\n", "one number or two"),
        ("y,x\n1,5,2\n3,4,5\n", "row 2 .* more cells"),
        ("y;x\n1,5;2\n3.5;4\n4,5;1\n", "row 3 .* decimal mark"),
        ("Title\n\ny,x\n1,2\n\n3..1,4\n5,6\n", "row 6 .*'3..1'"),
        ("y\ntrace\n0.1\n0.2\n", "row 2 .*'trace'"),
        ("y,x\n5 kg,1\n6 kg,2\n", "row 2 .*'5 kg'"),
        ("id,y\na,1\nb,2\nTotal,3\n", "row 4 .* summary"),
        ("y x\n1 2\n3\n5 6\n", "row 3 .* 1 values"),
        ("y,Y ,y\n1,2,3\n", "2 columns named"),
        ("y\n", "no data"),
        ("y,x\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_table(saved(tmp_path, text), ["y"]).numbers("y")


def test_the_decimal_mark_can_be_named_or_seen_in_another_column(tmp_path):
    path = saved(tmp_path, "y;x\n1,234;2\n")
    assert [read_table(path, decimal=mark).numbers("y")[0] for mark in ",."] == [1.234, 1234]
    assert read_table(saved(tmp_path, "y;x\n1,234;2,5\n")).numbers("y")[0] == 1.234


def test_two_columns_are_not_taken_for_one_with_spaced_thousands(tmp_path):
    assert read_table(saved(tmp_path, "age weight\n18 150\n20 160\n")).numbers("weight").tolist() == [150, 160]
    assert read_table(saved(tmp_path, "net pay\n18 150\n960\n")).numbers().tolist() == [18150, 960]


def test_missing_values_and_levels(tmp_path):
    table = read_table(saved(tmp_path, "y,dose,drug\n1,10,None\nNA,2,b\n3,,A\n"))
    assert np.isnan(table.numbers("y")).tolist() == [False, True, False]
    assert table.levels("dose")[1] == ("2", "10") and table.levels("dose")[0].tolist() == [1, 0, -1]
    assert table.levels("drug")[1] == ("A", "b", "None")


def test_a_workbook_with_a_title_and_two_sheets(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame([["Notes"]]).to_excel(writer, sheet_name="About", header=False, index=False)
        rows = [["Survey", None], [None, None], ["y", "x"], [1.234, 1], [2.5, "2"]]
        pd.DataFrame(rows).to_excel(writer, sheet_name="Data", header=False, index=False)
    table = read_table(path, ["y"])
    assert (table.numbers("y").tolist(), table.numbers("x").tolist(), table.rows[0]) == ([1.234, 2.5], [1, 2], 4)
    with pytest.raises(DataError, match="name one"):
        read_table(path)


def test_a_url_is_only_a_file_that_is_not_there(tmp_path):
    with pytest.raises(DataError, match="cannot read"):
        read_table(saved(tmp_path, CLEAN).as_uri())


def test_the_command_prints_each_format():
    app = Typer()
    app.command()(ols_command)

    def run(*options):
        text = "y;x_%\n2;1\n4;2\n5;3\n4;4\n5;5\n"
        return CliRunner().invoke(app, ["y ~ `x_%`", "--anova", "--contrast", "2 `x_%`", *options], input=text).stdout

    found = json.loads(run("--format", "json"))
    assert (found["coef"]["x_%"], found["contrasts"][0]["estimate"]) == (0.6, 1.2)
    assert "0.282843" in run()
    assert r"x\_\%" in run("--format", "latex")
