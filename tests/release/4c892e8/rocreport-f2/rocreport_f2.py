from rocreport.job import CellMeasure


class F2(CellMeasure):
    """Like F1, with a miss counting four times as much as a false alarm."""

    title = "F2 score"

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return 5 * tp / (5 * tp + 4 * fn + fp) if tp + fn + fp else None
