import pytest

from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run
from samecar.methods import find
from samecar.methods.job import Job
from samecar.workflows.configuration import configure
from samecar.workflows.datasets import Decoder, training_crops
from samecar.workflows.pipeline import with_head
from tests.quick import quick


@pytest.fixture
def make_job(source_town, target_town, tmp_path):
    """A job on the two towns, for looking at a method's single steps."""
    decoder = Decoder(tmp_path / "cache")
    source = decoder.images(training_crops(source_town, None, labelled=True), 48)
    target = decoder.images(training_crops(target_town, None, labelled=False), 48)

    def make(method, changes=None):
        settings, start = configure(find(method), {}, quick(method) | (changes or {}))
        run = Run(tmp_path, Request(command="adapt", settings={}), Devices())
        return Job(settings, run, with_head(start, settings).network, target, source)

    return make
