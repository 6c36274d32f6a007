"""Numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from math import inf

from penchant.files.options import DecimalMark

BAD = inf  # stands for text that is no number; NaN stands for an empty cell
NO_VALUE = frozenset(("", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"))  # in lower case


def _spelling(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{groups}' \xa0\u202f\u2019]\d{{3}})+|\d+"
    return re.compile(rf"[-+\u2212]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_GROUPS = dict.fromkeys("' \xa0\u202f\u2019", "") | {"\u2212": "-"}
_SPELLINGS = {
    "point": (_spelling(".", ","), str.maketrans(_GROUPS | {",": ""})),
    "comma": (_spelling(",", "."), str.maketrans(_GROUPS | {".": "", ",": "."})),
}


class AmbiguousError(Exception):
    """A text has two readings, and its neighbours do not settle which is meant."""

    def __init__(self, text: str) -> None:
        super().__init__(f"{text!r} may have decimals or thousands; say --decimal point or --decimal comma")
        self.text = text


def number(text: str, mark: DecimalMark) -> float:
    pattern, to_plain = _SPELLINGS[mark]
    return float(text.translate(to_plain)) if pattern.fullmatch(text) else BAD


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern, _ in _SPELLINGS.values())


def read_numbers(texts: Sequence[str], mark: DecimalMark | None) -> list[float]:
    """Read the texts of one column. Those that show their decimal mark settle the likes of `1,234`."""
    if mark is not None or not any("," in text for text in texts):
        return [number(text, mark or "point") for text in texts]
    readings = [(number(text, "point"), number(text, "comma")) for text in texts]
    points = any(comma == BAD != point for point, comma in readings)
    commas = any(point == BAD != comma for point, comma in readings)
    for text, (point, comma) in zip(texts, readings, strict=True):
        # Beside 3,5 a 3.125 is as likely to come from a file of the other habit as to mean thousands.
        if point != comma and BAD not in (point, comma) and (points == commas or (commas and "." in text)):
            raise AmbiguousError(text)
    return [comma if point == BAD or (commas and comma != BAD) else point for point, comma in readings]
