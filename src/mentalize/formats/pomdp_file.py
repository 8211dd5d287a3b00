"""Cassandra's `.pomdp` format. Later entries override earlier ones, and `*` stands for all."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from mentalize.arrays import Floats, Ints, entries_of
from mentalize.errors import InputError, at_line, find
from mentalize.formats.network_text import numbers
from mentalize.limits import count, require_memory
from mentalize.planning.pomdp import Pomdp
from mentalize.planning.tables import Transitions
from mentalize.probabilities import ROW_TOLERANCE, as_weights, check_rows, distinct

MAX_ROWS = 2_000_000  # states × actions
_MAX_WRITES = 30_000_000  # of entries, which wildcards multiply

_KEYWORD = re.compile(
    r"(?<!\S)(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|T|O|R)\s*:",
    re.IGNORECASE,
)
_FIELDS = re.compile(r"\s*([^\s:]+)" + r"(?:\s*:\s*([^\s:]+))?" * 3)
_AXES = {
    "t": ("actions", "states", "states"),
    "o": ("actions", "states", "observations"),
    "r": ("actions", "states", "states", "observations"),
}


def parse(text: str) -> Pomdp:
    text = re.sub(r"#[^\n]*", "", text)
    starts: list[re.Match[str]] = []
    for match in _KEYWORD.finditer(text):
        # After a colon it is a name, as the action R is in `T: R : s`.
        if not text[max(match.start() - 200, 0) : match.start()].rstrip().endswith(":"):
            starts.append(match)
    head = text[: starts[0].start()] if starts else text
    line = 1 + head.count("\n")
    if head.strip():
        line -= head.lstrip().count("\n")
        raise InputError(
            f"expected a keyword such as `discount:`; found {head.split()[0]!r:.40}", line=line
        )
    reader = _Reader()
    for match, following in zip(starts, [*starts[1:], None], strict=False):
        body = text[match.end() : following and following.start()]
        with at_line(line):
            reader.take(" ".join(match[1].lower().split()), body, line)
        line += match[0].count("\n") + body.count("\n")
    with at_line(text.rstrip().count("\n") + 1):
        return reader.pomdp()


class _Reader:
    def __init__(self) -> None:
        self._header: dict[str, float] = {}
        self._names: dict[str, dict[str, int]] = {}
        self._start: Floats | None = None
        # By table and row: the entries above 0, and the line that last changed it.
        self._rows: dict[str, dict[int, dict[int, float]]] = {"t": {}, "o": {}}
        self._lines: dict[str, dict[int, int]] = {"t": {}, "o": {}}
        self._rewards: list[tuple[list[int | None], Floats]] = []
        self._writes = self._entries = 0

    def take(self, keyword: str, body: str, line: int) -> None:
        if keyword in self._header or keyword in self._names:
            raise InputError(f"`{keyword}` is given twice")
        if keyword == "discount":
            self._header[keyword] = float(as_weights(numbers(body), ()))
            if self._header[keyword] > 1:
                raise InputError("the discount should be from 0 to 1")
        elif keyword == "values":
            self._header[keyword] = (
                1 if find("kind", body.strip(), ["reward", "cost"]) == "reward" else -1
            )
        elif keyword in ("states", "actions", "observations"):
            self._declare(keyword, body.split())
        elif keyword.startswith("start"):
            self._start = self._belief(keyword, body)
        else:
            self._entry(keyword, body, line)

    def _declare(self, kind: str, words: Sequence[object]) -> None:
        if len(words) == 1 and str(words[0]).isdecimal():
            words = range(min(int(str(words[0])[:12]), MAX_ROWS + 1))
        other = {"states": "actions", "actions": "states"}.get(kind, "")
        if len(words) * len(self._names.get(other, "1")) > MAX_ROWS:
            raise InputError(
                f"the limit is {MAX_ROWS:,} observations, and as many states × actions"
            )
        self._names[kind] = {name: n for n, name in enumerate(distinct(words, kind[:-1]))}

    def _size(self, kind: str) -> int:
        if kind not in self._names:
            raise InputError(f"`{kind}:` should have come before this")
        return len(self._names[kind])

    def _index(self, kind: str, word: str) -> int | None:
        """The number of a name or a numeral, or None for `*`."""
        size, names = self._size(kind), self._names[kind]
        if word == "*":
            return None
        if word not in names and word.isdecimal():
            if len(word) > 12 or int(word) >= size:
                raise InputError(f"{kind} are numbered from 0 to {size - 1}; found {word:.20}")
            return int(word)
        return names[find(kind[:-1], word, names)]

    def _belief(self, keyword: str, body: str) -> Floats:
        words, size = body.split(), self._size("states")
        chosen: Floats = np.zeros(size)
        if keyword == "start" and [word.lower() for word in words] == ["uniform"]:
            chosen += 1
        elif keyword == "start" and _is_vector(words, size):
            check_rows(chosen := as_weights(numbers(body), (size,)), [])
        else:
            for word in words:
                chosen[self._index("states", word)] = 1
        chosen = 1 - chosen if keyword == "start exclude" else chosen
        if not chosen.any():
            raise InputError("this leaves no state to start in")
        return np.asarray(chosen / chosen.sum())

    def _entry(self, table: str, body: str, line: int) -> None:
        axes, match = _AXES[table], _FIELDS.match(body)
        fields = [word for word in match.groups() if word] if match else []
        if not match or not (table == "r") < len(fields) <= len(axes):
            raise InputError(
                f"expected `{table.upper()}: {' : '.join(a[:-1] for a in axes)}`, or its start"
            )
        where = [self._index(kind, word) for kind, word in zip(axes, fields, strict=False)]
        shape, rest = tuple(map(self._size, axes[len(fields) :])), body[match.end() :]
        if table == "r":
            values = numbers(re.sub(r"([+-])\s+", r"\1", rest))  # a sign is a word of its own
            as_weights(np.abs(values), shape)
            self._rewards.append((where, values.reshape(shape)))
            return
        n_actions, n_states, width = map(self._size, axes)
        actions = range(n_actions) if where[0] is None else [where[0]]
        states = range(n_states) if len(where) < 2 or where[1] is None else [where[1]]
        column = where[2] if len(where) == 3 else None
        given = self._given(rest, shape, width if column is None else 1)
        self._count(len(actions) * len(states) * (len(given[0]) if len(given) == 1 else 0))
        rows, lines = self._rows[table], self._lines[table]
        for action, state in product(actions, states):
            row, entries = state * n_actions + action, given[state % len(given)]
            lines[row], before = line, len(rows.get(row, ()))
            if column is None:
                rows[row] = dict(entries)
            elif entries:
                rows.setdefault(row, {})[column] = entries[0]
            else:
                rows.get(row, {}).pop(column, None)
            self._entries += len(rows.get(row, ())) - before
            self._writes += 1 + len(entries)
        self._count(0)

    def _given(self, text: str, shape: tuple[int, ...], width: int) -> list[dict[int, float]]:
        """The entries above 0 that a statement gives: for each state, or one set for all."""
        word = text.strip().lower()
        if word == "identity" and shape == (width, width):
            return [{state: 1.0} for state in range(width)]
        if word == "uniform" and shape:
            values = np.full(width, 1 / width)
        elif word == "reset" and shape and width == self._size("states"):
            values = np.full(width, 1 / width) if self._start is None else self._start
        else:
            values = as_weights(numbers(text), shape)
            if values.max() > 1 + ROW_TOLERANCE:
                raise InputError(f"a probability cannot be {values.max():g}")
            if not shape:
                return [dict.fromkeys(range(width), float(values)) if values else {}]
        return [
            dict(zip(np.flatnonzero(row).tolist(), row[row > 0].tolist(), strict=True))
            for row in values.reshape(-1, width)
        ]

    def _count(self, more: int) -> None:
        if (entries := self._entries + more) > 100_000:
            require_memory(250 * entries, f"{count(entries)} probabilities", "Use sparser tables")
        if self._writes + more > _MAX_WRITES:
            raise InputError(f"with its wildcards, the file sets over {_MAX_WRITES:,} entries")

    def pomdp(self) -> Pomdp:
        for keyword in ("discount", "states", "actions", "observations"):
            if keyword not in self._header | self._names:
                raise InputError(f"the file has no `{keyword}:`")
        moves, sensing = self._table("t"), self._table("o")
        states, actions, observations = (
            tuple(self._names[kind]) for kind in ("states", "actions", "observations")
        )
        reward = self._header.get("values", 1) * self._expected_reward(moves, sensing) + 0.0
        start = np.full(len(states), 1 / len(states)) if self._start is None else self._start
        return Pomdp(
            states, actions, observations, moves, sensing, reward, self._header["discount"], start
        )

    def _table(self, table: str) -> Transitions:
        states, actions, rows = (
            list(self._names["states"]),
            list(self._names["actions"]),
            self._rows[table],
        )
        entries = []
        for row in range(len(states) * len(actions)):
            if abs((total := sum(rows.get(row, {}).values())) - 1) > ROW_TOLERANCE:
                state, action = divmod(row, len(actions))
                name = f"{table.upper()}: {actions[action]} : {states[state]}"
                cause = f"the probabilities of `{name}` add up to {total:g}, not 1"
                raise InputError(cause, line=self._lines[table].get(row))
            entries += [(row, column, chance / total) for column, chance in rows.pop(row).items()]
        columns = (np.array(column) for column in zip(*entries, strict=True))
        return Transitions.from_entries(len(states), len(actions), *columns)

    def _expected_reward(self, moves: Transitions, sensing: Transitions) -> Floats:
        """Rewards are set on each (state, action, next state, observation) that can happen."""
        n_actions = moves.n_actions
        arrival = moves.target * n_actions + moves.rows % n_actions
        size = int(np.diff(sensing.first)[arrival].sum())
        require_memory(60 * size, f"{count(size)} outcomes of actions", "Use sparser tables")
        move, sensed = entries_of(sensing.first, arrival)
        row, outcome = moves.rows[move], (moves.target[move], sensing.target[sensed])
        first, reward = row.searchsorted(np.arange(len(moves.first))), np.zeros(size)
        every = np.arange(len(moves.first) - 1).reshape(-1, n_actions)
        for (action, state, *later), values in self._rewards:
            chosen = every[
                slice(None) if state is None else state, slice(None) if action is None else action
            ]
            hit: Ints = entries_of(first, np.ravel(chosen))[1]
            self._writes += len(hit) // 50
            self._count(0)
            for wanted, actual in zip(later, outcome, strict=False):
                hit = hit if wanted is None else hit[actual[hit] == wanted]
            reward[hit] = values[tuple(actual[hit] for actual in outcome[len(later) :])]
        chance = moves.probability[move] * sensing.probability[sensed]
        return np.bincount(row, reward * chance, every.size).reshape(every.shape).astype(float)


def _is_vector(words: list[str], size: int) -> bool:
    """A lone whole number names a state, unless there is only one."""
    if len(words) == 1 and words[0].isdecimal():
        return size == 1 and words[0] == "1"
    return bool(words) and re.match(r"[\d.+-]", words[0]) is not None
