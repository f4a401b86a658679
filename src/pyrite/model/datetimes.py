"""The text forms of dates and timestamps that casts and literals use, for any year."""

from __future__ import annotations

import datetime as dt
import re

from pyrite.model.intervals import MICROS
from pyrite.model.semantics import time_zone
from pyrite.model.types import EPOCH, INT, LONG, MICROSECOND, DataType, DateType, TimestampType, TimeType

DAY = MICROS["day"]
# The Gregorian calendar repeats every 400 years, which maps any year into those that Python supports.
_CYCLE_DAYS = 146_097
BLANKS = "".join(map(chr, range(33))) + "\x7f"
_RELATIVE_DAYS = {"today": 0, "tomorrow": 1, "yesterday": -1}

_DATE = re.compile(r"([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.DOTALL | re.ASCII)
_CLOCK = r"(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?(\D.*)?)?)?"
_TIMESTAMP = re.compile(rf"([+-]?\d{{4,6}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]{_CLOCK})?)?)?", re.ASCII)
_TIME_ONLY = re.compile(rf"(?:T|(?=\d\d?:)){_CLOCK}", re.ASCII)


def days_of(year: int, month: int, day: int) -> int:
    """Days since 1970. Raises ValueError if there is no such date."""
    cycles, year = divmod(year - 2000, 400)
    return (dt.datetime(2000 + year, month, day) - EPOCH).days + cycles * _CYCLE_DAYS


def date_of(days: int) -> tuple[int, int, int]:
    cycles, days = divmod(days, _CYCLE_DAYS)
    date = EPOCH + dt.timedelta(days)
    return date.year + cycles * 400, date.month, date.day


def _near(micros: int) -> dt.datetime:
    """A datetime that Python supports, at which any zone has the offset that it has at `micros`."""
    cycle = _CYCLE_DAYS * DAY
    if micros < -2 * cycle or micros > 3 * cycle:
        micros = micros % cycle + (2 * cycle if micros > 0 else -2 * cycle)
    return EPOCH + micros * MICROSECOND


def to_instant(local: int, zone: str) -> int:
    """A wall-clock time as an instant. An hour that occurs twice takes the earlier one, as in Spark."""
    offset = time_zone(zone).utcoffset(_near(local))
    assert offset is not None
    return local - offset // MICROSECOND


def to_local(instant: int, zone: str) -> int:
    offset = _near(instant).replace(tzinfo=dt.UTC).astimezone(time_zone(zone)).utcoffset()
    assert offset is not None
    return instant + offset // MICROSECOND


def add_on_wall_clock(instant: int, months: int, days: int, zone: str) -> int:
    """A day that the new month lacks becomes its last. In an hour that occurs twice, the offset stays as it was."""
    old = to_local(instant, zone)
    year, month, day = date_of(old // DAY)
    first, next_first = (days_of(year + n // 12, n % 12 + 1, 1) for n in (month + months - 1, month + months))
    new = (min(first + day, next_first) - 1 + days) * DAY + old % DAY
    same_offset = instant + new - old
    return same_offset if to_local(same_offset, zone) == new else to_instant(new, zone)


def is_summer_time(instant: int, zone: str) -> bool:
    return bool(_near(instant).replace(tzinfo=dt.UTC).astimezone(time_zone(zone)).dst())


def zone_id(zone: str) -> str:
    """The name by which Java knows a zone: `+01:00` for `+1`, and `America/Los_Angeles` for `PST`."""
    rules = time_zone(zone)
    if not isinstance(rules, dt.timezone):
        return str(rules)
    prefix = re.match(r"(?:Etc/)?(?:UTC|GMT|UT)|", zone)
    assert prefix is not None
    return prefix[0] + str(rules).removeprefix("UTC") or "Z"


def parse(text: str, target: DataType, zone: str) -> int | None:
    """Text as a cast reads it, in the internal form of a date, a time or a timestamp."""
    if isinstance(target, DateType):
        return parse_date(text)
    if isinstance(target, TimeType):
        micros = parse_time(text)
        return micros and (micros - micros % 10 ** max(6 - target.precision, 0)) * 1000
    return parse_timestamp(text, zone if isinstance(target, TimestampType) else None)


def parse_constant(text: str, target: DataType, zone: str) -> int | None:
    """Like `parse`, with the words that only a literal may hold, such as `today` and `epoch`."""
    word = text.strip().lower()
    if word in _RELATIVE_DAYS:
        text = str(dt.datetime.now(time_zone(zone)).date() + dt.timedelta(_RELATIVE_DAYS[word]))
    elif word in ("now", "epoch"):
        text = dt.datetime.now(time_zone(zone)).isoformat() if word == "now" else "1970-01-01 00:00:00Z"
    return parse(text, target, zone)


def parse_date(text: str) -> int | None:
    match = _DATE.fullmatch(text.strip(BLANKS))
    try:
        days = days_of(*map(int, match.groups("1"))) if match else None
    except ValueError:
        return None
    return days if days is not None and INT.holds(days) else None


def parse_timestamp(text: str, zone: str | None) -> int | None:
    """An instant; or with no `zone`, a wall-clock time, for which a zone in the text is ignored."""
    text = text.strip(BLANKS)
    try:
        if match := _TIMESTAMP.fullmatch(text):
            written_zone = (match[8] or "").strip()
            days = days_of(*map(int, match.groups("1")[:3]))
        elif zone and (match := _TIME_ONLY.fullmatch(text)):
            written_zone = (match[5] or "").strip()
            today = dt.datetime.now(time_zone(written_zone or zone))
            days = days_of(today.year, today.month, today.day)
        else:
            return None
        micros = days * DAY + _clock_micros(*match.groups("0")[-5:-1])
        if written_zone:
            time_zone(written_zone)
        micros = to_instant(micros, written_zone or zone) if zone else micros
    except ValueError:
        return None
    return micros if LONG.holds(micros) else None


def parse_time(text: str) -> int | None:
    """Microseconds since midnight."""
    clock = r"(?:T|(?=\d\d?:))(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?)?)?"
    match = re.fullmatch(clock + r"(?:\s*([AaPp])[Mm])?", text.strip(BLANKS), re.ASCII)
    if match is None or (match[5] and not 1 <= int(match[1]) <= 12):
        return None
    hour = int(match[1]) % 12 + 12 * (match[5] in "Pp") if match[5] else int(match[1])
    try:
        return _clock_micros(str(hour), *match.groups("0")[1:4])
    except ValueError:
        return None


def _clock_micros(hour: str, minute: str, second: str, fraction: str) -> int:
    clock = dt.time(int(hour), int(minute), int(second), int(fraction.ljust(6, "0")[:6]))
    return (dt.datetime.combine(EPOCH, clock) - EPOCH) // MICROSECOND


def format_date(days: int) -> str:
    year, month, day = date_of(days)
    sign = "-" if year < 0 else "+" if year > 9999 else ""
    return f"{sign}{abs(year):04}-{month:02}-{day:02}"


def format_time(micros: int) -> str:
    clock = (EPOCH + micros * MICROSECOND).time()
    return clock.isoformat().rstrip("0") if clock.microsecond else clock.isoformat()


def format_timestamp(local: int) -> str:
    days, micros = divmod(local, DAY)
    return f"{format_date(days)} {format_time(micros)}"
