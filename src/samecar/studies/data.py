"""The crops that all of a study's runs use."""

from dataclasses import dataclass

from samecar.data.crops import Crops
from samecar.data.decoding import content_hash
from samecar.data.splits import TestSet
from samecar.fingerprints import digest
from samecar.workflows.datasets import Decoder


@dataclass(frozen=True)
class StudyData:
    """`target` has no vehicles. `labelled` is the same with them, if they are known."""

    target: Crops
    labelled: Crops | None
    source: Crops | None
    tests: list[TestSet]
    decoder: Decoder
    device: str | None = None

    def fingerprints(self) -> dict[str, str]:
        """Hash each training set by its contents."""
        sets = {"target": self.target, "labelled": self.labelled, "source": self.source}
        return {name: content_hash(crops) for name, crops in sets.items() if crops is not None}

    def test_fingerprints(self) -> list[str]:
        """Hash each test set by its contents and its protocol."""
        return [
            digest([content_hash(test.crops, test.is_query), test.name, test.crops.layout])
            for test in self.tests
        ]
