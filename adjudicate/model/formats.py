from adjudicate.model.base import Model


class InstalledFormat(Model):
    """A kind of file that can be imported."""

    name: str
    description: str
    package: str
    """The installed package that provides it."""
    needs_rule: bool
    """Whether its files never say which scores are hits, so that `hit` must."""
    error: str | None
    """Why it cannot be loaded, for a broken plugin."""
