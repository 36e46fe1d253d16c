from rocreport.stats.measures.coefficient import Coefficient


class Slope(Coefficient):
    """On the logit of the risk: under 1, the risks are too extreme."""

    title = "Calibration slope"
    ideal = 1
    with_slope = True
