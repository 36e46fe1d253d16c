from rocreport.stats.measures.coefficient import Coefficient


class Intercept(Coefficient):
    """Calibration in the large, with the risk's logit as offset. Above 0, the risks are too low overall."""

    title = "Calibration intercept"
    ideal = 0
    with_slope = False
