import pytest

from samecar.data.read import read
from samecar.studies.data import StudyData
from samecar.studies.planning import plan
from samecar.studies.study import Study
from samecar.workflows.datasets import Decoder


@pytest.fixture
def settings_of(source_town, tmp_path):
    def planned(name, **common):
        crops, study = read(source_town), Study.read(name)
        data = StudyData(crops.without_labels(), crops, crops, [], Decoder(tmp_path))
        entries = plan(study, common, data, tmp_path, study.chosen([]), seeds=1)
        assert len(entries) == len(study.rows)
        return [entry.tasks[0].request.settings for entry in entries]

    return planned


@pytest.mark.parametrize("preset", ["cpu", "gpu", "paper"])
def test_the_methods_are_compared_on_one_backbone(settings_of, preset):
    backbones = {each["network"]["backbone"] for each in settings_of("methods", preset=preset)}
    assert backbones == {f"timm/resnet{18 if preset == 'cpu' else 50}.tv_in1k"}


def test_each_row_of_autos_parts_changes_one_group_of_settings(settings_of):
    whole, *others = settings_of("auto-parts", preset="cpu")
    assert [sum(row[name] != whole[name] for name in whole) for row in others] == [1] * 7
