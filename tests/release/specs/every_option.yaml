title: The options that the examples leave out
resamples: 200
sources:
  tumours:
    file: ../../../specs/data/wdbc.csv
    label: diagnosis
    positive: malignant
    scores: [risk_size, risk_full]
  clinic:
    columns:
      y: [0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1]
      p: [0.1, 0.3, 0.35, 0.4, 0.7, 0.9, 0.6, 0.2, 0.15, 0.45, 0.5, 0.25, 0.8, 0.65, 0.55, 0.3]
      q: [0.2, 0.1, 0.6, 0.5, 0.4, 0.8, 0.3, 0.7, 0.1, 0.6, 0.9, 0.2, 0.5, 0.3, 0.4, 0.75]
      r: [0.4, 0.2, 0.3, 0.1, 0.6, 0.5, 0.7, 0.8, 0.3, 0.2, 0.4, 0.6, 0.9, 0.7, 0.1, 0.5]
      site: [a, a, a, a, a, a, a, a, b, b, b, b, b, b, b, b]
      n: [9, 7, 4, 6, 8, 5, 3, 2, 8, 5, 6, 9, 7, 4, 3, 2]
    label: y
    scores: [p, q, r]
    count: n
jobs:
  - {kind: roc, source: clinic, by: site, fit: normal, scores: p}
  - {kind: roc, source: clinic, by: site, partial: {specificity: [0.8, 1]}}
  - {kind: threshold, source: clinic, by: site, cutoff: 0.45, prevalence: 0.1}
  - {kind: threshold, source: tumours, cutoff: {costs: {false_negative: 5}}}
  - {kind: precision_recall, source: clinic, by: site}
  - {kind: calibration, source: clinic, by: site, bins: 3, scores: [p, q]}
  - {kind: decision_curve, source: clinic, prevalence: 0.2}
