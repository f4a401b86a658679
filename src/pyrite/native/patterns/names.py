"""The English names of months, days, eras and time zones, and the written forms of offsets."""

from __future__ import annotations

from pyrite.native.patterns.syntax import Field

_MONTHS = "January February March April May June July August September October November December".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def names_of(field: Field) -> dict[int, str]:
    """The text for each value of a field that is not a number."""
    is_full = field.width >= 4
    if field.letter == "a":
        return {0: "AM", 1: "PM"}
    if field.letter == "G":
        return {0: "Before Christ", 1: "Anno Domini"} if is_full else {0: "BC", 1: "AD"}
    if field.letter in "Qq":
        ordinals = enumerate(["1st", "2nd", "3rd", "4th"], 1)
        return {number: f"{ordinal} quarter" if is_full else f"Q{number}" for number, ordinal in ordinals}
    names = _DAYS if field.letter == "E" else _MONTHS
    return {number: name if is_full else name[:3] for number, name in enumerate(names, 1)}


def offset_text(field: Field, offset: int) -> str:
    """An offset in seconds, as one of the letters X, x, Z and O writes it."""
    letter, width = {Field("Z", 4): ("O", 4), Field("Z", 5): ("X", 5)}.get(field, field)
    sign = "-" if offset < 0 else "+"
    hours, minutes, seconds = abs(offset) // 3600, abs(offset) // 60 % 60, abs(offset) % 60
    if letter == "O":
        parts = [f"{hours:02}" if width == 4 else str(hours)]
        parts += [f"{minutes:02}"] * bool(width == 4 or minutes or seconds) + [f"{seconds:02}"] * bool(seconds)
        return f"GMT{sign}{':'.join(parts)}" if offset else "GMT"
    width = 2 if letter == "Z" else width
    counts = [hours] + [minutes] * bool(width > 1 or minutes) + [seconds] * bool(width > 3 and seconds)
    if not any(counts) and letter == "X":
        return "Z"
    return (sign if any(counts) else "+") + (":" if width in (3, 5) else "").join(f"{count:02}" for count in counts)


# A region, then the short and long names of its standard time and of its summer time. Where regions share a short
# name, text is read as the first of them.
ZONE_NAMES = [
    ("UTC", "UTC", "Coordinated Universal Time"),
    ("Africa/Abidjan", "GMT", "Greenwich Mean Time"),
    ("America/Los_Angeles", "PST", "Pacific Standard Time", "PDT", "Pacific Daylight Time"),
    ("America/Denver", "MST", "Mountain Standard Time", "MDT", "Mountain Daylight Time"),
    ("America/Chicago", "CST", "Central Standard Time", "CDT", "Central Daylight Time"),
    ("America/New_York", "EST", "Eastern Standard Time", "EDT", "Eastern Daylight Time"),
    ("America/Halifax", "AST", "Atlantic Standard Time", "ADT", "Atlantic Daylight Time"),
    ("America/St_Johns", "NST", "Newfoundland Standard Time", "NDT", "Newfoundland Daylight Time"),
    ("America/Anchorage", "AKST", "Alaska Standard Time", "AKDT", "Alaska Daylight Time"),
    ("Pacific/Honolulu", "HST", "Hawaii-Aleutian Standard Time"),
    ("America/Sao_Paulo", "BRT", "Brasilia Standard Time", "BRST", "Brasilia Summer Time"),
    ("Europe/London", "GMT", "Greenwich Mean Time", "BST", "British Summer Time"),
    ("Atlantic/Canary", "WET", "Western European Standard Time", "WEST", "Western European Summer Time"),
    ("Europe/Paris", "CET", "Central European Standard Time", "CEST", "Central European Summer Time"),
    ("Europe/Bucharest", "EET", "Eastern European Standard Time", "EEST", "Eastern European Summer Time"),
    ("Europe/Moscow", "MSK", "Moscow Standard Time"),
    ("Africa/Johannesburg", "SAST", "South Africa Standard Time"),
    ("Asia/Kolkata", "IST", "India Standard Time"),
    ("Asia/Jakarta", "WIB", "Western Indonesia Time"),
    ("Asia/Singapore", "SGT", "Singapore Standard Time"),
    ("Asia/Shanghai", "CST", "China Standard Time"),
    ("Asia/Hong_Kong", "HKT", "Hong Kong Standard Time"),
    ("Asia/Tokyo", "JST", "Japan Standard Time"),
    ("Asia/Seoul", "KST", "Korean Standard Time"),
    ("Australia/Sydney", "AEST", "Australian Eastern Standard Time", "AEDT", "Australian Eastern Daylight Time"),
    ("Pacific/Auckland", "NZST", "New Zealand Standard Time", "NZDT", "New Zealand Daylight Time"),
]
