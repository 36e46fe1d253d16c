"""The former way to a frame, until the exports and embeds use `Draft.document` and `page.frame`."""

from rocreport.document import model
from rocreport.pipeline import sections


class Section(model.Section):
    def panels(self) -> dict[str, object]:
        return {}


class Sections(sections.Sections):
    def __getitem__(self, name: str) -> Section:
        return Section(**vars(super().__getitem__(name)))
