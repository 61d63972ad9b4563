from pathlib import Path

import pytest

from samecar.errors import InputError
from samecar.video.tracks import read_tracks


def tracks_of(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    return read_tracks(tmp_path / "t.txt")


@pytest.mark.parametrize(
    "text",
    [
        "1,7,10.5,20,30,40,0.9,-1,-1,-1\n2,7,11,20,30,40,0.9,-1,-1,-1\n",
        "2, 7, 11, 20, 30, 40\n1, 7, 10.5, 20, 30, 40\n1, 7, 10.5, 20, 30, 40",
        "1 7 10.5 20 30 40 0\n2.0e+00  7.0 11 20 30 40 0\n",
        "\ufeffNorth gate;;\r\n\r\n1;7;10,5;20;30;40;;\r\n;;;\r\n2;7;11;20;30;40;;\r\n",
        '"ID","Frame","w","h","x","y"\n"7","1","30","40","10.5","20"\n7,2,30,40,11,20\n',
        ",frame,id,left,top,width,height\n0,1,7,10.5,20,30,40\n1,2,7,11,20,30,40\n",
        "class,frame,id,left,top,width,height\ncar,1,7,10.5,20,30,40\ncar,2,7,11,20,30,40\n",
        "1,7,10.5,20,30,40,car\n2,7,11,20,30,40,car\n",
        "frame,id,x,y,w,h,conf\n1,7,10.5,20,30,40,\nframe,id,x,y,w,h,conf\n2,7,11,20,30,40,\n",
        "0,7,10.5,20,30,40\n1,7,11,20,30,40\n",
        "1,7,10.5,20,30,40,1\n2,7,11,20,30,40,1\n2,8,1,1,9,9,0\n2,-1,1,1,9,9,1\n2,9,1,1,0,9,1\n",
    ],
)
def test_a_track_file_as_it_is_really_saved_reads_as_the_clean_one(tmp_path, text):
    tracks = tracks_of(tmp_path, text)
    assert (tracks.frames.tolist(), tracks.ids.tolist()) == ([1, 2], [7, 7])
    assert tracks.corners.tolist() == [[10.5, 20, 40.5, 60], [11, 20, 41, 60]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no boxes"),
        ("1,1,0.1,0.2,0.3,0.4\n", "from 0 to 1"),
        ("1,-1,10,20,30,40\n", "detections"),
        ("1,1,10,20,30,40\n\n2,1,10,20\n", "line 3: expected numbers"),
        ("1,1,10,20,30,40\n2,1,nan,20,30,40\n", "line 2: expected numbers"),
        ("0.04,1,10,20,30,40\n", "line 1: expected numbers"),
        ("1,1,10,20,30,40\n1,1,90,20,30,40\n", "track 1 has two boxes in frame 1"),
        ("frame,id,x1,y1,x2,y2\n1,1,10,20,30,40\n", "header must have"),
        ("99,1,10,20,30,40\n", "frame 99, and v.mp4 has 50 frames. Is it for another video"),
        ("1,1,900,500,30,40\n", "outside the 320 x 240 picture"),
        ("1,1,200,100,260,150\n", "left, top, right, bottom"),
    ],
)
def test_a_wrong_track_file_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"t\.txt.*{message}"):
        tracks_of(tmp_path, text).check_against(Path("v.mp4"), 50, (320, 240))


def test_boxes_for_a_smaller_copy_of_the_video_get_a_warning(tmp_path, capsys):
    tracks = tracks_of(tmp_path, "".join(f"1,{n},{28 * n},100,30,40\n" for n in range(10)))
    tracks.check_against(Path("v.mp4"), 50, (320, 240))
    assert not capsys.readouterr().err
    tracks.check_against(Path("v.mp4"), 50, (640, 480))
    assert "smaller copy" in capsys.readouterr().err
