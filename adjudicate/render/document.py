"""The parts of a written document. They hold plain text, which each format makes inert."""

from dataclasses import dataclass


@dataclass
class Heading:
    level: int
    text: str


@dataclass
class Paragraph:
    text: str
    lead: bool = False
    """Set apart, as the one to quote."""


@dataclass
class Bullets:
    items: list[str]


@dataclass
class Facts:
    """Values by name. Empty ones are not shown."""

    values: dict[str, str]


@dataclass
class Figure:
    name: str
    value: str
    basis: str


@dataclass
class Figures:
    figures: list[Figure]


@dataclass
class Range:
    """A share and its interval: a plot where there can be one, and words everywhere."""

    text: str
    estimate: float | None
    low: float
    high: float


Value = str | int | Range


@dataclass
class Table:
    headers: list[str]
    rows: list[list[Value]]

    @property
    def numeric(self) -> list[bool]:
        """For each column."""
        return [any(isinstance(row[i], int) for row in self.rows) for i in range(len(self.headers))]

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(value, Range) for row in self.rows for value in row)


@dataclass
class Notice:
    title: str
    detail: str
    advice: str


@dataclass
class Verbatim:
    caption: str
    text: str


Part = Heading | Paragraph | Bullets | Facts | Figures | Table | Notice | Verbatim
