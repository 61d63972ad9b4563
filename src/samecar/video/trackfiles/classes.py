"""Which of a tracker's classes are vehicles."""

import re
from pathlib import Path

from samecar.errors import InputError, some

_VEHICLES = {
    "car": "car|automobile|sedan|saloon|suv|taxi|hatchback|coupe|estate|mpv|carwithtrailer",
    "van": "van|minivan|pickup|(delivery|private)van(withtrailer)?",
    "truck": "truck(with(semi)?trailer)?|lorry|trailer|hgv|lgv",
    "bus": "bus|coach|minibus",
    "motorcycle": "motor(cycle|bike|cyclist)?|moped|scooter",
    "": "(large|small|motor)?vehicle|",
}
_OTHERS = re.compile(
    "person.*|people|pedestrian|rider|cyclist|bicycl.*|bike|cargobike|scooterdriver|face|head|"
    ".*plate|.*sign|trafficlight|train|tram|boat|airplane|dontcare|misc|others?|firehydrant|"
    "parkingmeter|bench|bird|cat|dog|horse|sheep|cow|.*bag|backpack|umbrella|suitcase|skateboard|"
    "pottedplant|chair|clock|kite|cellphone|bottle|tv"
)
# The vehicles in each numbering, and then its number for a person and for a car.
_COCO = {"2": "car", "3": "motorcycle", "5": "bus", "7": "truck"}, "0", "2"
_MOT = {"3": "car", "5": "motorcycle"}, "1", "3"
_ADVICE = "Say which are vehicles, as in --classes 0=car,1=truck."


def vehicle_classes(
    path: Path, is_wide: dict[str, bool], chosen: str | None, is_ground_truth: bool
) -> dict[str, str]:
    """Map the file's classes that are vehicles to our names for them, or to "" for no name.

    `is_wide` says for each class whether its boxes are mostly wider than tall, as no person's are.
    """
    if chosen is not None:
        pairs = (each.partition("=") for each in chosen.lower().split(","))
        names = {key.strip(): name.strip() or _our_name(key) or "" for key, _, name in pairs}
        if not names.keys() & is_wide.keys():
            raise InputError(f"--classes {chosen}: the classes of {path} are {some(is_wide, 20)}.")
        return names
    numbers = {label: wide for label, wide in is_wide.items() if label.isdecimal()}
    names = _by_number(path, numbers, is_ground_truth) if numbers else {}
    unknown = []
    for label in sorted(is_wide.keys() - numbers.keys()):
        if (name := _our_name(label)) is not None:
            names[label] = name
        elif not _OTHERS.fullmatch(_letters(label)):
            unknown.append(label)
    if unknown:
        raise InputError(
            f"{path} has classes that may or may not be vehicles: {some(unknown)}. List those "
            f"that are, as in --classes {','.join(sorted(filter(None, [*names, unknown[0]])))}."
        )
    return names


def _by_number(path: Path, is_wide: dict[str, bool], is_ground_truth: bool) -> dict[str, str]:
    is_mot = is_ground_truth and "0" not in is_wide and ("1" in is_wide or set(is_wide) == {"3"})
    vehicles, person, car = _MOT if is_mot else _COCO
    if len(is_wide) == 1 and all(is_wide.values()):  # A detector of vehicles alone.
        return {label: vehicles.get(label, "") for label in is_wide}
    # A model of one's own numbers its few classes in a row, and seldom begins with people.
    numbers = sorted(map(int, is_wide))
    is_in_a_row = numbers[-1] - numbers[0] == len(numbers) - 1
    is_other = is_wide.get(person) and (is_in_a_row or not is_wide.get(car, True))
    if is_other or not vehicles.keys() & is_wide.keys():
        scheme = "MOTChallenge" if is_mot else "COCO"
        doubt = f"{person} is a person, but its boxes are wide" if is_other else "none is a vehicle"
        raise InputError(
            f"{path} has the classes {some(numbers, 20)}. By {scheme}'s numbers, {doubt}. {_ADVICE}"
        )
    return dict(vehicles)


def _our_name(label: str) -> str | None:
    letters = _letters(label)
    return next((name for name, words in _VEHICLES.items() if re.fullmatch(words, letters)), None)


def _letters(label: str) -> str:
    return re.sub(r"[\W\d_]", "", label)
