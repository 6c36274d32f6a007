"""Where the table starts in a file, and which column is which."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from penchant.domain.errors import InputError
from penchant.files.names import RATINGS, Kind, cannot_be_rating, is_unnamed, plain
from penchant.files.numbers import NO_VALUE, is_number
from penchant.files.options import ReadOptions
from penchant.files.rows import Row
from penchant.files.summary import quoted

CIL_CELL = r"^r(?P<user>\d+)_c(?P<item>\d+)$"
MAX_TITLE_ROWS = 50


@dataclass(frozen=True)
class Columns:
    roles: dict[str, int]  # a `pair` is a user and an item in one cell
    attributes: list[tuple[str, int]] = field(default_factory=list)
    assumed: bool = False  # taken from the usual order, not from names


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest width, and of two such the one that comes first. Titles have no say."""
    widths = [len(row.cells) for row in rows if _filled(row) > 1] or [len(row.cells) for row in rows]
    return Counter(widths).most_common(1)[0][0]


def find_start(head: list[Row], kind: Kind, options: ReadOptions) -> tuple[int, bool]:
    """Return which of a file's first rows starts the table, and whether it is a header."""
    width = usual_width(head)
    if options.header is not False and not options.wide:
        for index, row in enumerate(head[:MAX_TITLE_ROWS]):
            if _names_columns(head[index:], width, kind, options.columns or ()):
                return index, True
            if len(row.cells) == width and _may_be_data(row, kind):
                break
    start = next((index for index, row in enumerate(head) if not _is_title(row, width)), 0)
    if options.header is not None or options.wide:
        return start, options.header is not False
    return start, _differs_from_rows_below(head[start], head[start + 1 :])


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _may_be_data(row: Row, kind: Kind) -> bool:
    if kind.usual_order:
        return _filled(row) >= min(len(row.cells), 3) and any(map(is_number, row.cells))
    return _filled(row) > max(len(row.cells) / 2, 1)


def _names_columns(rows: list[Row], width: int, kind: Kind, given: Sequence[str]) -> bool:
    """Tell whether the first row is a header of names that are known, or that --columns asks for."""
    row, *below = rows
    wanted = {name.casefold() for name in _chosen_names(given, kind).values()}
    if wanted and wanted <= {cell.casefold() for cell in row.cells}:
        return True
    roles = {*map(kind.role_of, row.cells)} - {None}
    if kind.usual_order:
        return {*kind.required} <= roles or (len(roles) >= 2 and not any(map(is_number, row.cells)))
    if kind.required[0] not in roles or (_filled(row) == 1 and width > 1):
        return False
    # `book` may head the ids, but it may as well be the first item's category.
    return any(plain(cell).endswith(("id", kind.required[0])) for cell in row.cells) or not _recurs(row, below)


def _is_title(row: Row, width: int) -> bool:
    text = "".join(row.cells)
    if text.startswith(("#", "%")) and not any(map(is_number, row.cells[1:])) and len(row.cells) != width:
        return True
    return width > 1 and _filled(row) == 1 and not is_number(text) and not re.match(CIL_CELL, text)


def _differs_from_rows_below(row: Row, below: list[Row]) -> bool:
    """Tell a header of unknown names: it has words where the rows have numbers, and none of them comes again."""
    if [cell for cell in row.cells if cell] == [*map(str, range(_filled(row)))] and len(row.cells) > 3:
        return True  # as pandas labels columns that have no names
    if any(is_number(cell) or re.match(CIL_CELL, cell) for cell in row.cells):
        return False
    return not _recurs(row, below) and any(
        2 * sum(bool(re.search(r"\d", each)) for each in column) > len(column) for _, column in _over(row, below)
    )


def _recurs(row: Row, below: list[Row]) -> bool:
    return any(_shape(cell) in map(_shape, column) for cell, column in _over(row, below))


def _over(row: Row, below: list[Row]) -> Iterator[tuple[str, list[str]]]:
    """Yield each filled cell of a row with the cells below it."""
    for n, cell in enumerate(row.cells):
        if cell.lower() not in NO_VALUE:
            yield cell, [each.cells[n] for each in below if n < len(each.cells)]


def _shape(cell: str) -> str:
    """Return what `u17` and `u204` have in common."""
    return re.sub(r"\d+", "0", cell)


def find_columns(names: list[str] | None, rows: list[Row], kind: Kind, given: Sequence[str] | None) -> Columns:
    width = len(names) if names else usual_width(rows)
    if given:
        return _as_given(given, names, width, kind)
    if not kind.usual_order:
        if names is None:
            raise InputError(f"the file has no header; name its columns, as in --columns {kind.required[0]},genres")
        return _with_attributes(_by_name(names, kind), names, kind)
    roles = _by_name(names or [], kind)
    if not {"user", "item"} & roles.keys() and (pair := _cil_column(rows, width)) is not None:
        usual = dict(zip((kind.usual_order[2],), range(pair + 1, width), strict=False))
        return _complete({"pair": pair} | (roles or usual), names, kind)
    if {*kind.required} <= roles.keys():
        return Columns(roles)
    return _in_usual_order(roles, names, rows, width, kind)


def _cil_column(rows: list[Row], width: int) -> int | None:
    found = Counter(n for row in rows for n, cell in enumerate(row.cells[:width]) if re.match(CIL_CELL, cell))
    return next((column for column, count in found.items() if 2 * count > len(rows)), None)


def _by_name(names: list[str], kind: Kind) -> dict[str, int]:
    roles, plain_names = {}, [plain(name) for name in names]
    for role, ranks in kind.roles.items():
        if role == "rating" and role not in kind.required:
            continue
        candidates = ([n for n, name in enumerate(plain_names) if name in rank] for rank in ranks)
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            first, second = (names[column] for column in found[:2])
            raise InputError(
                f"both {quoted(first)} and {quoted(second)} could be the {role}; "
                f"choose with --columns, as in --columns {quoted(f'{role}={first}')}"
            )
        if found:
            roles[role] = found[0]
    return dict(sorted(roles.items(), key=lambda entry: entry[1]))


def _in_usual_order(named: dict[str, int], names: list[str] | None, rows: list[Row], width: int, kind: Kind) -> Columns:
    first = next((column for column in range(width) if _is_used(column, names, rows)), 0)
    usual = dict(zip(kind.usual_order, range(first, width), strict=False))
    if names is not None:
        thirds = [row.cells[first + 2] for row in rows if len(row.cells) > first + 2 and row.cells[first + 2]]
        numeric = 2 * sum(map(is_number, thirds)) > len(thirds)
        fits = width - first <= len(kind.usual_order) and named.items() <= usual.items()
        if kind is RATINGS and "rating" in usual:
            fits = fits and numeric and not cannot_be_rating(names[usual["rating"]])
        if not fits or any(plain(names[column]) in ("id", "index") for column in usual.values()):
            return _complete(named, names, kind)
    return Columns(_complete(usual, names, kind).roles, assumed=True)


def _is_used(column: int, names: list[str] | None, rows: list[Row]) -> bool:
    """Tell a real column from an empty margin, or from the row numbers that pandas and R put first."""
    if names is not None:
        return not is_unnamed(names[column])
    return any(column < len(row.cells) and row.cells[column] for row in rows)


def _as_given(given: Sequence[str], names: list[str] | None, width: int, kind: Kind) -> Columns:
    if chosen := _chosen_names(given, kind):
        return _with_attributes(_as_named(chosen, names or [], kind), names or [], kind)
    if len(given) > width:
        raise InputError(f"--columns names {len(given)} columns, but the file has {width}")
    roles, attributes = {}, []
    for column, entry in enumerate(given):
        role = entry if entry == "pair" and kind.usual_order else kind.role_of(entry)
        if entry == "-":
            continue
        if not kind.usual_order and (role is None or role in roles):
            attributes.append((entry, column))
        elif role is None or role in roles:
            raise InputError(f"--columns takes each of {', '.join(kind.usual_order)} once, and -; not {quoted(entry)}")
        else:
            roles[role] = column
    return Columns(_complete(roles, list(given), kind).roles, attributes)


def _chosen_names(given: Sequence[str], kind: Kind) -> dict[str, str]:
    """Return the name for each role, if --columns has the form `rating=stars`."""
    chosen = {role: name for role, _, name in (entry.partition("=") for entry in given) if role in kind.roles and name}
    return chosen if len(chosen) == len(given) else {}


def _as_named(chosen: dict[str, str], names: list[str], kind: Kind) -> dict[str, int]:
    roles = {}
    for role, name in chosen.items():
        found = [n for n, each in enumerate(names) if each == name]
        found = found or [n for n, each in enumerate(names) if each.casefold() == name.casefold()]
        if len(found) != 1:
            raise InputError(f"--columns asks for {quoted(name)}, but {len(found)} columns have that name")
        roles[role] = found[0]
    left = ["" if n in roles.values() or kind.role_of(name) in roles else name for n, name in enumerate(names)]
    return _by_name(left, kind) | roles


def _with_attributes(roles: dict[str, int], names: list[str], kind: Kind) -> Columns:
    others = [(name, n) for n, name in enumerate(names) if n not in roles.values() and not is_unnamed(name)]
    return Columns(_complete(roles, names, kind).roles, [] if kind.usual_order else others)


def _complete(roles: dict[str, int], names: list[str] | None, kind: Kind) -> Columns:
    present = {*roles, *(("user", "item") if "pair" in roles else ())}
    if missing := [role for role in kind.required if role not in present]:
        among = f" among {', '.join(map(quoted, names[:12]))}" if names else ""
        example = ",".join(kind.usual_order) or f"{kind.required[0]}=NAME"
        other_kind = ", or --kind interactions if there are no ratings" if missing == ["rating"] else ""
        other_kind = ", or --wide for a matrix" if kind is RATINGS and len(missing) > 1 else other_kind
        raise InputError(
            f"there is no {' or '.join(missing)} column{among}; "
            f"say which is which, as in --columns {example}{other_kind}"
        )
    return Columns(roles)
