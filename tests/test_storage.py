import os
import subprocess
import sys

from samecar.settings import read_toml
from samecar.storage import replacing

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from samecar.storage import replacing
with replacing(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    os._exit(9)
"""


def test_a_repeat_removes_what_a_killed_writer_left_and_spares_a_live_one(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "j.csv"], check=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["half"]
    (live := tmp_path / f".partial-{os.getppid()}-j.csv").touch()

    with replacing(tmp_path / "j.csv") as partial:
        partial.write_text("whole")
    assert set(tmp_path.iterdir()) == {tmp_path / "j.csv", live}


def test_settings_are_read_however_notepad_saves_them(tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16"):
        (tmp_path / "s.toml").write_text('title = "Süd"\n', encoding=encoding, newline="\r\n")
        assert read_toml(tmp_path / "s.toml") == {"title": "Süd"}
