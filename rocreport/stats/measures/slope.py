from rocreport.stats.measures.coefficient import Coefficient


class Slope(Coefficient):
    """The coefficient of the risk's logit. Under 1, the risks are too extreme."""

    title = "Calibration slope"
    ideal = 1
    with_slope = True
