"""A score's two cut-offs, and the names of what they give."""

from dataclasses import dataclass

from rocreport.job import (
    Estimate,
)
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared.breakdown import Part
from rocreport.stats.zones import Borders

ZONES = {"rule_out": "Ruled out", "grey": "Grey zone", "rule_in": "Ruled in"}
RATES = {"sensitivity": "Sensitivity of ruling out", "specificity": "Specificity of ruling in"}


@dataclass(frozen=True)
class Rule:
    """One score's two cut-offs."""

    part: Part
    settings: dict[str, cutoffs.Setting]

    @property
    def borders(self) -> Borders:
        return Borders(
            self.settings["rule_out"].cutoff, self.settings["rule_in"].cutoff, self.part.score.sign
        )

    def ranges(self) -> dict[str, str]:
        """The values in each zone, in words."""
        borders, flags = self.borders, self.part.score.relation
        clears, spell = "<" if borders.sign > 0 else ">", self.part.binary.spell
        if borders.loose is None:
            return {"rule_out": "any", "grey": "none", "rule_in": "none"}
        grey = f"{flags} {spell(borders.loose)}"
        if borders.strict is not None:
            grey = "none" if borders.loose == borders.strict else f"{grey}, {clears} {spell(borders.strict)}"
        ruled_in = "none" if borders.strict is None else f"{flags} {spell(borders.strict)}"
        return {"rule_out": f"{clears} {spell(borders.loose)}", "grey": grey, "rule_in": ruled_in}


def zone_cell(part: Part, zone: str, name: str) -> Estimate:
    values = part.values["zones"][zone]
    return Estimate(values[name], values[f"{name}_ci"], 2 if name == "likelihood_ratio" else 3)
