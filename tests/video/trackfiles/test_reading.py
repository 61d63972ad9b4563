import bz2
import json

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.video.files import Video
from samecar.video.trackfiles import TrackOptions, read_tracks, replay
from tests.video.scenes import box_at, film, spoil

BOXES = [[10.5, 20, 40.5, 40], [11, 20, 41, 40]]
CAR, PERSON = "10,20,30,20", "90,20,10,30"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return Video.open(film(tmp_path_factory.mktemp("video") / "gate_2.mp4"))


@pytest.fixture
def read(tmp_path, video):
    def read(content, name="t.txt", camera="c041", **options):
        path = tmp_path / name
        files = content if isinstance(content, dict) else {"": content}
        for file, text in files.items():
            (path / file).parent.mkdir(exist_ok=True)
            (path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        boxes = read_tracks(path, video, camera, TrackOptions(**options))
        boxes.check_against(video)
        return boxes

    return read


def tracks_in(boxes):
    return {boxes.names[track]: boxes.classes[track] for track in boxes.tracks}


def assert_clean(boxes, name="7"):
    assert (boxes.frames.tolist(), list(tracks_in(boxes))) == ([1, 2], [name])
    assert boxes.corners == pytest.approx(np.array(BOXES), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "1,7,10.5,20,30,20,0.9,-1,-1,-1\n2,7,11,20,30,20,0.9,-1,-1,-1\n",
        "2, 7, 11, 20, 30, 20\n1, 7, 10.5, 20, 30, 20\n1, 7, 10.5, 20, 30, 20",
        "1 7 10.5 20 30 20 0\n2.0e+00  7.0 11 20 30 20 0\n",
        "\ufeffNorth gate;;\r\n\r\n1;7;10,5;20;30;20;;\r\n;;;\r\n2;7;11;20;30;20;;\r\n",
        '"ID","Frame","w","h","x","y"\n"7","1","30","20","10.5","20"\n7,2,30,20,11,20\n',
        ",frame,id,left,top,width,height\n0,1,7,10.5,20,30,20\n1,2,7,11,20,30,20\n",
        "class,frame,id,left,top,width,height\ncar,1,7,10.5,20,30,20\ncar,2,7,11,20,30,20\n",
        "1,7,10.5,20,30,20,car\n2,7,11,20,30,20,car\n",
        "frame,id,x,y,w,h,conf\n1,7,10.5,20,30,20,\nframe,id,x,y,w,h,conf\n2,7,11,20,30,20,\n",
        "frame,id,x,y,w,h,note\n1,7,10.5,20,30,20,a;b\n2,7,11,20,30,20,c\n",
        "0,7,10.5,20,30,20\n1,7,11,20,30,20\n",
        "1,7,10.5,20,30,20,.9\n2,7,11,20,30,20,1\n2,8,1,1,9,9,0\n2,-1,1,1,9,9,1\n2,9,1,1,0,9,1\n",
        "frame,id,x1,y1,x2,y2\n1,7,10.5,20,40.5,40\n2,7,11,20,41,40\n",
        "frame,id,x0,y0,x1,y1\n1,7,10.5,20,40.5,40\n2,7,11,20,41,40\n",
        "frame,id,cx,cy,w,h\n1,7,25.5,30,30,20\n2,7,26,30,30,20\n",
        "id,frame,track_id,x,y,w,h\n1,1,7,10.5,20,30,20\n2,2,7,11,20,30,20\n",
        "# frame id x y w h\n1 7 10.5 20 30 20\n2 7 11 20 30 20\n",
        "frame,id,x,y,z,bb_left,bb_top,w,h\n1,7,1,1,1,10.5,20,30,20\n2,7,1,1,1,11,20,30,20\n",
        "41 7 1 10.5 20 30 20 -1 -1\n41 7 2 11 20 30 20 -1 -1\n42 7 2 50 20 30 20 -1 -1\n",
        "0 7 Car 0 0 -1.5 10.5 20 40.5 40 1 1 1 1 1 1 1\n1 7 Car 0 0 0 11 20 41 40 1 1 1 1 1 1 1\n",
    ],
)
def test_a_track_file_as_it_is_really_saved_reads_as_the_clean_one(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,7,10.5,20,40.5,40\n2,7,11,20,41,40\n", {"format": "corners"}),
        ("1,7,25.5,30,30,20\n2,7,26,30,30,20\n", {"format": "centers"}),
        ("frame,id,x,y,w,h\n1,7,25.5,30,30,20\n2,7,26,30,30,20\n", {"format": "centres"}),
        ("Bild;Nr;L;O;B;H\n1;7;10,5;20;30;20\n2;7;11;20;30;20\n", {"format": "mot"}),
        ("7,a,1,10.5,20,30,20\n7,b,2,11,20,30,20\n", {"format": "id,_,frame,left,top,w,h"}),
        ("1,7,5.25,10,15,10\n2,7,5.5,10,15,10\n", {"scale": 2}),
        ("1,7,5.25,5,15,5\n2,7,5.5,5,15,5\n", {"scale": "80x24"}),
        ("100,7,10.5,20,30,20\n101,7,11,20,30,20\n", {"first_frame": 100}),
    ],
)
def test_options_say_what_the_file_does_not(read, text, options):
    assert_clean(read(text, **options))


def test_strides_follow_ultralytics_from_one_and_enumerate_from_zero(read):
    assert read(f"1,7,{CAR}\n2,7,{CAR}", stride=5).frames.tolist() == [5, 10]
    assert read(f"0,7,{CAR}\n1,7,{CAR}", stride=5).frames.tolist() == [1, 6]


@pytest.mark.parametrize("sink", ["CSVSink", "JSONSink"])
def test_what_supervision_writes(read, tmp_path, sink):
    sv = pytest.importorskip("supervision")
    name = f"t.{sink[:-4].lower()}"
    with getattr(sv, sink)(str(tmp_path / name)) as file:
        for index, box in enumerate(BOXES, 4):
            found = sv.Detections(
                np.array([box, [90, 20, 100, 50]]),
                confidence=np.array([0.9, 0.8]),
                class_id=np.array([2, 0]),
                tracker_id=np.array([7, 8]),
            )
            file.append(found, {"frame_index": index})
    boxes = read((tmp_path / name).read_bytes(), name)
    assert (boxes.frames.tolist(), boxes.corners.tolist()) == ([5, 6], BOXES)
    assert tracks_in(boxes) == {"7": "car"}


@pytest.mark.parametrize(("tracked", "untracked"), [(" 7", ""), (" 0.9 7", " 1")])
def test_what_ultralytics_writes(read, tracked, untracked):
    files = {"other_1.txt": "2 .5 .5 .1 .1 3\n"}
    for frame, (left, *_) in enumerate(BOXES, 1):
        line = f"2 {(left + 15) / 160:g} {30 / 96:g} {30 / 160:g} {20 / 96:g}"
        files[f"gate_2_{frame}.txt"] = f"{line}{tracked}\n{line}{untracked}\n"
    assert_clean(read(files, "labels"))


def test_what_deepstream_writes_with_ids_of_64_bits(read):
    line = "{} {} 0.0 0 0.0 {:f} {:f} {:f} {:f} 0.0 0.0 0.0 0.0 0.0 0.0 0.0 -0.100000\n"
    number = 2**63 + 1
    others = [("road sign", number + 1), ("person", 3), ("car", 2**64 - 1)]
    files = {
        f"00_000_{frame:06}.txt": "".join(
            line.format(*each, *box) for each in [("Car", number), *others]
        )
        for frame, box in enumerate(BOXES)
    }
    assert_clean(read(files, "kitti"), str(number))


def test_what_opentrafficcam_writes(read):
    found = [
        {"frame": frame, "track-id": 7, "class": "car", "x": box[0], "y": 20, "w": 30, "h": 20}
        for frame, box in enumerate(BOXES, 1)
    ]
    content = bz2.compress(json.dumps({"data": {"detections": found}}).encode())
    assert_clean(read(content, "v.ottrk"))


@pytest.mark.parametrize(
    ("text", "options", "tracks"),
    [
        (f"1,1,{CAR},.9,2,1\n1,2,{PERSON},.9,0,1\n", {}, {"1": "car"}),
        (f"1,1,{CAR},1,3,1\n1,2,{PERSON},1,1,1\n", {}, {"1": "car"}),
        (f"1,1,{CAR},.9,0,1\n", {}, {"1": ""}),
        (f"1,1,{CAR},.9,Bus\n1,2,{PERSON},.9,pedestrian\n", {}, {"1": "bus"}),
        (f"1,1,{CAR},.9,2,1\n1,1,60,50,40,20,.9,7,1\n", {}, {"1-2": "car", "1-7": "truck"}),
        (f"1,1,{CAR},.9,7,1\n2,1,{CAR},.9,2,1\n3,1,{CAR},.9,2,1\n", {}, {"1": "car"}),
        (f"1,1,{CAR},.9,0\n1,2,{PERSON},.9,2\n", {"classes": "0=van"}, {"1": "van"}),
        (
            f"1,1,{CAR},0\n1,2,{CAR},1\n",
            {"format": "frame,id,x,y,w,h,class", "classes": "0,1"},
            {"1": "", "2": ""},
        ),
    ],
)
def test_only_vehicles_are_kept_each_with_its_class(read, text, options, tracks):
    assert tracks_in(read(text, **options)) == tracks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no boxes"),
        ("1,1,0.1,0.2,0.3,0.4\n", "from 0 to 1"),
        ("1,-1,10,20,30,40\n", "detections"),
        ("1,1,10,20,30,40\n\n2,1,10,20\n", "line 3: expected numbers"),
        ("1,1,10,20,30,40\n2,1,nan,20,30,40\n", "line 2: expected numbers"),
        (f"1,1,{PERSON},person\n2,1,{PERSON}\n", "line 2: .* a cell for class"),
        ("0.04,1,10,20,30,40\n", "line 1: expected numbers"),
        ("1,1,10,20,30,40\n1,1,90,20,30,40\n", "track 1 has two boxes in frame 1"),
        ("t,id,x1,y1,x2,y2\n1,1,10,20,30,40\n", "no column for the frame number"),
        ("x_min,y_min,x_max,y_max,class_id,tracker_id\n1,1,30,30,2,1\n", "custom_data"),
        ("99,1,10,20,30,40\n", "frame 99, and .* has 60 frames. Is it for another video"),
        ("1,1,900,500,30,40\n", "outside the 160 x 96 picture"),
        ("1,1,100,50,130,80\n", "--format corners"),
        (f"1,1,{CAR},0\n1,2,{CAR},1\n", "seventh column"),
        (f"1,1,{PERSON},.9,0,1\n", "none is a vehicle"),
        (f"1,1,{CAR},.9,0\n1,2,{PERSON},.9,2\n", "0 is a person, but its boxes are wide"),
        (f"1,1,{CAR},.9,LKW\n", "may or may not be vehicles: lkw"),
        ("7 1 1 10 20 30 20 -1 -1\n8 1 1 10 20 30 20 -1 -1\n", "several cameras"),
    ],
)
def test_a_wrong_or_ambiguous_track_file_is_explained(read, text, message):
    with pytest.raises(InputError, match=rf"t\.txt.*{message}"):
        read(text)


def lines(row, frames=range(5, 56, 5)):
    return "".join(",".join(map(str, row(n, *box_at(n)))) + "\n" for n in frames)


@pytest.mark.parametrize(
    ("row", "option", "value"),
    [
        (lambda n, x, y, *_: (n, 1, x + 16, y + 10, 32, 20), "format", "centres"),
        (lambda n, x, y, *far: (n // 5, 1, x, y, 32, 20), "stride", 5),
        (lambda n, x, y, *_: (n, 1, x / 2, y / 2, 16, 10), "scale", 2),
    ],
)
def test_boxes_that_miss_are_refused_with_the_option_that_mends_them(
    read, video, row, option, value
):
    advice = "WIDTHxHEIGHT" if option == "scale" else value
    with pytest.raises(InputError, match=f"fit better with --{option} {advice}"):
        list(replay(read(lines(row)), video, video.frames(), 5))
    (track,) = replay(read(lines(row), **{option: value}), video, video.frames(), 5)
    assert all(shot.box == box_at(shot.frame) for shot in track.shots)


def test_corners_that_would_fit_in_the_picture_as_sizes_are_noticed(read, video):
    with pytest.raises(InputError, match="fit better with --format corners"):
        list(replay(read(lines(lambda n, *box: (n, 1, *box), [9])), video, video.frames(), 5))


def test_boxes_on_nothing_that_moves_are_kept_with_a_doubt(read, video, capsys):
    assert len(list(replay(read("60,1,120,70,30,20"), video, video.frames(), 5))) == 1
    assert "contact sheet" in capsys.readouterr().err


def test_a_track_that_ends_on_a_damaged_frame_keeps_its_other_crops(read, tmp_path):
    damaged = Video.open(spoil(film(tmp_path / "a.mp4"), 20))
    boxes = read(lines(lambda n, x, y, *_: (n, 1, x, y, 32, 20), [10, 20]))
    (track,) = replay(boxes, damaged, damaged.frames(), 5)
    assert [shot.frame for shot in track.shots] == [10]
