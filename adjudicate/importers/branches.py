"""The calls to a model as one transcript. Each call repeats what came before it."""

from collections.abc import Iterable

from adjudicate.model import Message, transcript_digest


class Tree:
    """Conversations that may share their beginnings, with each message held once."""

    def __init__(self, noun: str = "branch") -> None:
        self.messages: list[Message] = []
        self.ends: list[int] = []
        """Where in `messages` each branch ends."""
        self._noun = noun
        self._places: dict[tuple[int, str], int] = {}

    def add(self, conversation: Iterable[Message]) -> list[int]:
        """Add what is new in it, and say where in `messages` each of its own is."""
        places = [-1]
        for message in conversation:
            key = (places[-1], transcript_digest([message]))
            if key not in self._places:
                self._places[key] = len(self.messages)
                self._append(message, places[-1])
            places.append(self._places[key])
        return places[1:]

    def _append(self, message: Message, after: int) -> None:
        if self.ends and after == self.ends[-1]:
            self.ends.pop()
        elif self.ends:
            start = f"going on from message {after + 1}" if after >= 0 else "afresh"
            said = f"{self._noun} {len(self.ends) + 1} starts here, {start}"
            message.note = "; ".join(filter(None, [said, message.note]))
        self.ends.append(len(self.messages))
        self.messages.append(message)
