import pytest

import symstat as ss

LINDLEY = """density = "theta^2 / (1 + theta) * (1 + x) * exp(-theta x)"
support = "x > 0"
params = ["theta > 0"]
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "mine.toml"
        path.write_bytes(content.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("content", [LINDLEY, "\ufeff" + LINDLEY.replace("\n", "\r\n"), "format = 1\n" + LINDLEY])
def test_a_file_is_the_same_declaration(saved, content):
    typed = ss.Model("theta^2 / (1 + theta) * (1 + x) * exp(-theta x)", "x > 0", "theta > 0", name="mine")
    assert ss.load(saved(content)).declaration == ss.load(str(saved(content))).declaration == typed.declaration


def test_a_piecewise_file_with_a_name(saved):
    model = ss.load(saved('name = "A coin"\nparams = "0 < p < 1"\n[density]\n"x = 0" = "1 - p"\n"x = 1" = "p"'))
    assert (model.declaration.name, len(model.declaration.pieces)) == ("A coin", 2)


@pytest.mark.parametrize(
    "content, message",
    [
        (LINDLEY.replace("params", "parameters"), "did you mean 'params'"),
        ("format = 2\nnovelty = 1\n" + LINDLEY, "format 2, and this symstat reads format 1"),
        (LINDLEY + 'normalize = "no"', "normalize must be true or false"),
        (LINDLEY + "known = [1]", "known must be text"),
        ('support = "x > 0"', "has no density"),
        ('density = "\\lambda"', "not valid TOML.*line 1"),
        ('[density]\n"x > 0" = "exp(-x)"\nparams = "a"', "move it above"),
        ("a = " + "[" * 100_000, "not valid TOML"),
        ("#" * 1_000_001, "the limit"),
    ],
    ids=range(9),
)
def test_a_faulty_file(saved, content, message):
    with pytest.raises(ss.SymstatError, match=message):
        ss.load(saved(content))


def test_an_unreadable_file(saved, tmp_path):
    with pytest.raises(ss.ModelError, match="save it as UTF-8"):
        ss.load(saved(LINDLEY, "utf-16"))
    with pytest.raises(ss.ModelError, match="cannot read"):
        ss.load(tmp_path / "absent.toml")
