"""From a folder of videos to a gallery and a traffic report."""

from samecar.workflows.survey.running import Surveyed, survey

__all__ = ["Surveyed", "survey"]
