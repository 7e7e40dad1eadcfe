"""The errors that a user can act on. The command line prints them and exits 2."""

from os import PathLike


class UserError(Exception):
    """Bad input or usage. The message says what is wrong and what to do."""

    @property
    def brief(self) -> str:
        """For a status line, which has no room for a path."""
        return str(self)


class FileError(UserError):
    """A problem in a file, naming the file, the place and the cause."""

    def __init__(self, path: str | PathLike[str], cause: str, place: str | None = None) -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        self.path = path
        self.cause = cause
        self.place = place

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Lets it cross from one process to another."""
        return type(self), (self.path, self.cause, self.place)


class StoreError(FileError):
    """The store cannot be opened, read or written."""

    @property
    def brief(self) -> str:
        return self.cause


def unreadable(path: str | PathLike[str], error: OSError) -> FileError:
    return FileError(path, f"cannot be read: {error.strerror or error}.")
