"""From a gallery to traffic tables and their report."""

from datetime import UTC, tzinfo
from pathlib import Path

from samecar.data.site_file import CameraSettings, read_site, roles_of
from samecar.data.tables import write_table
from samecar.data.times import parse_duration
from samecar.errors import InputError, some
from samecar.gallery import Gallery
from samecar.outputs import check_output
from samecar.progress import say
from samecar.report.traffic import render_page
from samecar.storage import replacing
from samecar.traffic import TABLE_NAMES, LinkedTracks, Traffic, estimate_traffic, taz_relations

PAGE, SUMO_FILE = "traffic.html", "od.xml"

Site = dict[str, CameraSettings]


def traffic(
    gallery: str | Path,
    out: str | Path,
    *,
    interval: str = "15min",
    max_gap: str = "10min",
    site: str | Path | None = None,
    zone: tzinfo | None = None,
    after: str | float | None = None,
    before: str | float | None = None,
) -> Traffic:
    """Bring the gallery's journeys up to date, and write the tables and traffic.html in `out`.

    Args:
        gallery: The gallery's folder.
        out: A folder. An earlier result in it is replaced.
        interval: The length of an interval, such as "15min" or "1h".
        max_gap: A vehicle that is unseen for this long begins a new trip.
        site: A site.toml, for the cameras' roles, positions and time zone.
        zone: The clock of the results. Without it, that of `site`, or else UTC.
        after: Leave out tracks before this time.
        before: Leave out tracks after this time.
    """
    out = Path(out)
    _check_out(out)
    seconds = whole_seconds(interval), whole_seconds(max_gap)
    opened = Gallery(gallery)
    cameras = _read_site(site, opened)
    roles = roles_of(cameras)
    if len(kinds := set(roles.values())) == 1:
        say(f"{site}: stays need both an entry and an exit, and it has only an {kinds.pop()}.")
    opened.relink(roles=None if site is None else roles, after=after, before=before)
    found = _measure(opened, *seconds, cameras, zone, after, before)
    _write(found, out)
    return found


def measure(
    gallery: Gallery,
    *,
    interval: str = "15min",
    max_gap: str = "10min",
    site: str | Path | None = None,
    zone: tzinfo | None = None,
    after: str | float | None = None,
    before: str | float | None = None,
) -> Traffic:
    """As `traffic`, but from the journeys and roles as they are stored. It writes nothing."""
    seconds = whole_seconds(interval), whole_seconds(max_gap)
    return _measure(gallery, *seconds, _read_site(site, gallery), zone, after, before)


def whole_seconds(length: str) -> float:
    """Read the length of an interval or a gap."""
    if (seconds := parse_duration(length)) < 1 or not round(seconds, 6).is_integer():
        raise InputError("The interval and the longest gap must be whole seconds, one or more.")
    return float(round(seconds))


def _measure(
    gallery: Gallery,
    interval: float,
    max_gap: float,
    cameras: Site,
    zone: tzinfo | None,
    after: str | float | None,
    before: str | float | None,
) -> Traffic:
    stored = gallery.journeys(after, before)
    linked = LinkedTracks(
        stored.tracks,
        stored.vehicle,
        stored.samples,
        stored.track_names,
        stored.class_names,
        stored.roles,
        gallery.audit(),
        stored.clock_faults,
        stored.time_tells,
    )
    zones = {camera.time_zone for camera in cameras.values() if camera.time_zone}
    return estimate_traffic(
        linked,
        interval=interval,
        max_gap=max_gap,
        zone=zone or (zones.pop() if len(zones) == 1 else UTC),
        positions={name: camera.position for name, camera in cameras.items() if camera.position},
    )


def _read_site(path: str | Path | None, gallery: Gallery) -> Site:
    """Keep the cameras that the gallery has. A role on a misspelt one would change every stay."""
    cameras, known = {} if path is None else read_site(path, find_videos=False), gallery.cameras()
    absent = [name for name in cameras if name not in known]
    unlisted = [name for name in known if name not in cameras]
    if unlisted and any(cameras[name].role for name in absent):
        raise InputError(
            f"{path} names {some(absent)}, which the gallery does not have. "
            f"It has {some(unlisted)}."
        )
    if absent:
        say(f"{path}: the gallery has no crops from {some(absent)}.")
    return {name: camera for name, camera in cameras.items() if name in known}


def _check_out(out: Path) -> None:
    check_output(out, folder=True)
    names = [SUMO_FILE, *(f"{name}.csv" for name in TABLE_NAMES)]
    if not (out / PAGE).exists() and (taken := [name for name in names if (out / name).exists()]):
        raise InputError(
            f"{out} has {some(taken)}, which `traffic` did not write and would replace. "
            "Choose another folder."
        )


def _write(found: Traffic, out: Path) -> None:
    # The page comes first, since it marks the folder as a result that may be replaced.
    for name, content in [(PAGE, render_page(found).encode()), (SUMO_FILE, taz_relations(found))]:
        with replacing(out / name) as partial:
            partial.write_bytes(content)
    for name in TABLE_NAMES:
        if (table := found.tables.get(name)) is None:
            (out / f"{name}.csv").unlink(missing_ok=True)
        else:
            write_table(out / f"{name}.csv", table.header, table.rows())
