"""scikit-learn's four displays of a CSV as one SVG, without intervals: python baseline.py CSV SVG"""

import sys

import pandas as pd
from matplotlib.figure import Figure
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay

frame = pd.read_csv(sys.argv[1])
figure = Figure(figsize=(10, 10))
axes = figure.subplots(2, 2).ravel()
RocCurveDisplay.from_predictions(frame.y, frame.p, ax=axes[0])
PrecisionRecallDisplay.from_predictions(frame.y, frame.p, ax=axes[1])
CalibrationDisplay.from_predictions(frame.y, frame.p, n_bins=10, ax=axes[2])
ConfusionMatrixDisplay.from_predictions(frame.y, (frame.p >= 0.5).astype(int), ax=axes[3])
figure.savefig(sys.argv[2])
