import pytest

from samecar.errors import InputError
from samecar.methods import BUILT_IN, find
from samecar.methods.settings import Settings
from samecar.settings import from_user, resolve

FILE = "seed = 3\n[network]\nsize = 96\nstages = {3 = 1.0}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "mine.toml").write_text(FILE, encoding, newline=newline)
    settings = resolve(Settings, from_user(tmp_path / "mine.toml", [" seed = 4 "]))
    assert (settings.seed, settings.network.size, settings.network.stages) == (4, 96, {3: 1})


def test_a_file_that_is_not_toml_is_named(tmp_path):
    (tmp_path / "mine.toml").write_text("seed: 3")
    with pytest.raises(InputError, match=r"mine\.toml is not valid TOML"):
        from_user(tmp_path / "mine.toml", [])


@pytest.mark.parametrize("text", ["false", "False", "no", "0"])
def test_values_are_read_as_people_type_them(text):
    assert not resolve(Settings, from_user(None, [f"network.mirror={text}"])).network.mirror


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("network.sise=96", "network.sise: no such setting"),
        ("network.size=big", "network.size"),
        ("training.rate=0,001", "training.rate"),
        ("training.rate=NaN", "training.rate"),
        ("seed.x=1", "seed has no settings inside it"),
        ("network.backbone=hf-hub:someone/code", "network.backbone"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve(Settings, from_user(None, [assignment]))


@pytest.mark.parametrize("method", [name for name in BUILT_IN if name != "auto"])
def test_the_paper_preset_turns_off_all_that_is_ours(method):
    kind = find(method)
    paper = resolve(kind.settings_class, kind.presets["paper"])
    ours = paper.network.mirror, paper.network.colour, paper.network.projection, paper.centring
    assert not any([*ours, paper.held_out, paper.clustering.camera_penalty])
    assert kind.departures(paper)


@pytest.mark.parametrize("method", BUILT_IN)
def test_on_a_benchmark_the_gpu_preset_learns_from_more_and_larger_images(method):
    def images_seen(plan, crops=37_778):  # VeRi-776's training set.
        return plan.rounds * (plan.steps * plan.vehicles * plan.views if plan.steps else crops)

    kind = find(method)
    cpu, gpu = (resolve(kind.settings_class, kind.presets[name]) for name in ("cpu", "gpu"))
    assert gpu.network.size > cpu.network.size
    assert images_seen(gpu.training) > 4 * images_seen(cpu.training)
