"""Writes study.csv, and in values.json what other programs make of it.

Run it by hand: it needs statsmodels, and R with pROC, survey and survival.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
import statsmodels
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats import contingency_tables, meta_analysis, multitest, proportion

HERE = Path(__file__).parent


def draw(size=360):
    random = np.random.default_rng(7)
    cluster = random.integers(60, size=size)
    signal = random.normal(size=60)[cluster] + random.normal(size=size)
    y = random.random(size) < expit(signal - 0.5)
    risks = {
        name: expit(slope * signal - 0.5 + random.normal(0, noise, size)).round(places).clip(0.01, 0.99)
        for name, slope, noise, places in (("a", 1.1, 0.5, 5), ("b", 0.8, 0.9, 2), ("c", 0.4, 1, 1))
    }
    ends = random.exponential([np.exp(-signal) * 8, np.full(size, 30), np.full(size, 10)]).round(1) + 0.1
    design = {"cluster": cluster, "stratum": cluster % 4, "weight": random.gamma(3, 1 + 2 * ~y).round(3)}
    follow_up = {
        "time": ends.min(axis=0),
        "status": np.array(["event", "other", "none"])[ends.argmin(axis=0)],
    }
    return pd.DataFrame(
        {"y": y.astype(int), **risks, "group": random.choice(list("pqr"), size)} | design | follow_up
    )


def calibration(y, risk):
    offset = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=logit(risk)).fit(tol=1e-13)
    free = sm.GLM(y, sm.add_constant(logit(risk)), sm.families.Binomial()).fit(tol=1e-13)
    observed, predicted = calibration_curve(y, risk, n_bins=10, strategy="uniform")
    sizes = np.histogram(risk, np.linspace(0, 1, 11))[0]
    return {
        "intercept": offset.params[0],
        "slope": free.params[1],
        "brier": metrics.brier_score_loss(y, risk),
        "log_loss": metrics.log_loss(y, risk),
        "ece": np.average(np.abs(observed - predicted), weights=sizes[sizes > 0]),
    }


def at_cutoff(y, called):
    tn, fp, fn, tp = metrics.confusion_matrix(y, called).ravel()
    shares = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
    found = {
        f"{name}_ci": proportion.proportion_confint(a, a + b, method="beta")
        for name, (a, b) in shares.items()
    }
    for name, table in (("lr_positive", [[tp, fn], [fp, tn]]), ("lr_negative", [[fn, tp], [tn, fp]])):
        found[f"{name}_ci"] = contingency_tables.Table2x2(table).riskratio_confint()
    return found | {"f1": metrics.f1_score(y, called), "mcc": metrics.matthews_corrcoef(y, called)}


def binormal(y, x):
    hits, others = (stats.norm(x[y == each].mean(), x[y == each].std(ddof=1)) for each in (1, 0))
    cutoff = others.isf(0.2)
    area = stats.norm.cdf((hits.mean() - others.mean()) / np.hypot(hits.std(), others.std()))
    rates = {"sensitivity": np.mean(x[y == 1] >= cutoff), "specificity": np.mean(x[y == 0] < cutoff)}
    return {"auc": area, "point": {"alpha": 0.2, "threshold": cutoff, **rates}}


def from_python(study, of_r):
    y, a, b = (study[name].to_numpy() for name in "yab")
    right = [(score >= 0.3)[y == 1] for score in (a, b)]
    areas, errors = np.array([[each["auc"], each["auc_se"]] for each in of_r["groups"].values()]).T
    homogeneity = meta_analysis.combine_effects(areas, errors**2).test_homogeneity()
    weighted = {"sample_weight": study["weight"]}
    return {
        "python": [f"scikit-learn {sklearn.__version__}", f"statsmodels {statsmodels.__version__}"],
        "calibration": calibration(y, a),
        "at_cutoff": at_cutoff(y, a >= 0.3),
        "fitted": binormal(y, a),
        "mcnemar": contingency_tables.mcnemar(pd.crosstab(*right)).pvalue,
        "holm": multitest.multipletests([each["p"] for each in of_r["paired"]], method="holm")[1],
        "heterogeneity": {"chi2": homogeneity.statistic, "p": homogeneity.pvalue},
        "weighted": {
            "auc": metrics.roc_auc_score(y, b, **weighted),
            "average_precision": metrics.average_precision_score(y, b, **weighted),
            "mcc": metrics.matthews_corrcoef(y, b >= 0.3, **weighted),
            "log_loss": metrics.log_loss(y, b, **weighted),
        },
    }


if __name__ == "__main__":
    study = draw()
    study.to_csv(HERE / "study.csv", index=False)
    of_r = json.loads(
        subprocess.run(["Rscript", "make.R"], cwd=HERE, stdout=subprocess.PIPE, check=True).stdout
    )
    values = of_r | from_python(study, of_r)
    (HERE / "values.json").write_text(json.dumps(values, indent=1, default=np.ndarray.tolist) + "\n")
