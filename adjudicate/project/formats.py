from typing import TYPE_CHECKING

from adjudicate.project.base import Subject

if TYPE_CHECKING:
    from adjudicate.model.formats import InstalledFormat


class Formats(Subject):
    def formats(self) -> list["InstalledFormat"]:
        """The formats that can be imported, in the order in which they are tried on a file.

        A plugin that cannot be loaded is listed too, with its `error`. No store is needed.
        """
        from adjudicate.importers.catalogue import installed

        return [each.described() for each in installed()]
