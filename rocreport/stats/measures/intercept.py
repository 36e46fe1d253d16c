from rocreport.stats.measures.coefficient import Coefficient


class Intercept(Coefficient):
    """With the logit of the risk as offset: above 0, the risks are too low on the whole."""

    title = "Calibration intercept"
    ideal = 0
    with_slope = False
