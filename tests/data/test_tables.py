import csv
import io
import random

import pytest

from samecar.data import tables
from samecar.data.tables import read_table, write_table
from samecar.errors import InputError

CLEAN = {"path": ["a.jpg", "b.jpg"], "vehicle": ["007", "NA"]}


def table_of(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / "t.csv", ["path"], ["vehicle", "camera"])


@pytest.mark.parametrize(
    "text",
    [
        "path,vehicle\na.jpg,007\nb.jpg,NA",
        "\ufeffPath;VEHICLE\r\na.jpg;007\r\n;\r\n\r\nb.jpg;NA\r\n",
        "path\tvehicle\ra.jpg\t007\rb.jpg\tNA\r",
        "sep=;\npath;vehicle\na.jpg;007\nb.jpg;NA\n",
        "Crops, by path and vehicle,,\n,,\n,path,vehicle\n0,a.jpg,007\n1,b.jpg,NA\n",
        '"vehicle", "note", "path"\n"007", "red,\nor so", "a.jpg"\nNA , , b.jpg ,,\n',
        "path,vehicle\na.jpg,007\n\ufeffpath,vehicle\nb.jpg,NA\n",
        'path,vehicle\n"a.jpg" ,"007" \nb.jpg,NA\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert table_of(tmp_path, text).columns == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("file,vehicle\na.jpg,1\n", "header row with: path. It begins 'file,vehicle'"),
        ("path,vehicle,Vehicle\na.jpg,1,2\n", "two columns named vehicle"),
        ("path,vehicle\n\na,b.jpg,1\n", "line 3 has 3 cells"),
        ('path,vehicle\n"a.jpg,1\nb.jpg,2\n', "line 2: check its quotation marks"),
        ("path\na.jpg\n".encode("utf-16")[:-1], "cut off"),
        ("path,camera,vehicle\na,1,2\npath,vehicle,camera\nb,2,1\n", "line 3 repeats the header"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        table_of(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_short_table_with_one_accent_is_decoded_rightly(tmp_path, encoding):
    for name in ["Süd", "Straße", "entrée", "Peñón", "Århus", "œuvre", "€5", "Ísland", "À", "5°"]:
        table = table_of(tmp_path, f"path\tcamera\r\na.jpg\t{name}\r\n".encode(encoding))
        assert table.columns["camera"] == [name]


def test_the_exact_heading_beats_an_alias_and_a_title_is_no_header(tmp_path):
    (tmp_path / "t.csv").write_text("File\nFile,Cam ID,camera,note,note\na.jpg,3,gate,x,y\n")
    aliases = {"path": ["file"], "camera": ["cam_id"]}
    table = read_table(tmp_path / "t.csv", ["path"], ["camera"], aliases)
    assert table.columns == {"path": ["a.jpg"], "camera": ["gate"]}
    assert table.extra == {"Cam ID": ["3"], "note": ["x"], "note 5": ["y"]}


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 10)
    with pytest.raises(InputError, match="over the limit"):
        table_of(tmp_path, "path\n" + "a.jpg\n" * 11)


def test_any_text_comes_back_unchanged_and_is_never_a_formula(tmp_path):
    draw = random.Random(0)
    cells = ["".join(draw.choices("=+-@'\",;\t\r\n é1a", k=draw.randrange(5))) for _ in range(3000)]
    write_table(tmp_path / "t.csv", ["path", "vehicle"], [("a.jpg", cell) for cell in cells])

    assert read_table(tmp_path / "t.csv", ["path", "vehicle"]).columns["vehicle"] == cells
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        risky = {cell for _, cell in csv.reader(file) if cell.startswith(tuple("=+-@\t\r"))}
    assert risky <= {"-1", "-11", "-111"}


def test_numbers_stay_numbers():
    write_table(text := io.StringIO(), ["a", "b", "c", "d"], [[-0.5, "-0.25", None, "=1+1.jpg"]])
    assert text.getvalue().splitlines()[1] == "-0.5,-0.25,,'=1+1.jpg"


def test_a_failed_write_leaves_the_old_table(tmp_path):
    write_table(tmp_path / "t.csv", ["n"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "t.csv", ["n"], ([1 / n] for n in (1, 0)))
    assert [path.read_text().split() for path in tmp_path.iterdir()] == [["n", "1"]]
