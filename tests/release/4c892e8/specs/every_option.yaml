title: The options that the examples leave out
resamples: 200
digits: 2
sources:
  tumours:
    file: ../../../../specs/data/wdbc.csv
    label: diagnosis
    positive: malignant
    scores: [risk_size, risk_full]
    where: {mean_texture: {above: 12}}
    round: 3
  clinic:
    columns:
      y: [0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1]
      p: [0.1, 0.3, 0.35, 0.4, 0.7, 0.9, 0.6, 0.2, 0.15, 0.45, 0.5, 0.25, 0.8, 0.65, 0.55, 0.3, 0.2, 0.6, 0.7, 0.85, 0.4, 0.1, 0.35, 0.75]
      q: [0.2, 0.1, 0.6, 0.5, 0.4, 0.8, 0.3, 0.7, 0.1, 0.6, 0.9, 0.2, 0.5, 0.3, 0.4, 0.75, 0.3, 0.2, 0.5, 0.6, 0.7, 0.4, 0.1, 0.9]
      site: [a, a, a, a, a, a, a, a, a, a, a, a, b, b, b, b, b, b, b, b, b, b, b, b]
      split: [1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2]
    label: y
    scores: [p, q]
    fold: split
  calls:
    columns:
      truth: [a, a, a, b, b, b, c, c, c, a, a, b, b, c, c, c]
      called: [a, a, b, b, b, c, c, c, a, a, c, b, a, c, c, b]
      site: [x, x, x, x, x, x, x, x, x, y, y, y, y, y, y, y]
    label: truth
  normals:
    classes: {A: {mean: 15, sd: 4}, B: {mean: 9, sd: 2}}
    positive: A
  closer:
    classes: {A: {mean: 12, sd: 3}, B: {mean: 9, sd: 2}}
    positive: A
jobs:
  - {kind: roc, source: clinic, by: site, axes: det}
  - {kind: roc, source: normals, models: closer, detector: likelihood_ratio}
  - {kind: threshold, source: tumours, by: {column: mean_texture, edges: [19]}, cutoff: {top: 100}}
  - {kind: threshold, source: clinic, cutoff: 0.45, show: [matrix, measures]}
  - {kind: scorecard, source: tumours, measures: [auc, log_loss, mcc, net_benefit], cutoff: 0.3, reference: risk_size, margin: {auc: 0.05}}
  - {kind: zones, source: tumours, rule_out: 0.1, rule_in: 0.8, prevalence: 0.1}
  - {kind: lift, source: tumours, at: [0.1, 0.5]}
  - {kind: calibration, source: clinic, bins: 3, figures: {curve: {title: null, legend: right}}}
  - {kind: decision_curve, source: tumours, by: {column: mean_texture, edges: [19]}, at: [0.2]}
  - {kind: multiclass, source: calls, predicted: called, by: site}
  - {kind: bayes, source: normals, reject: 0.2}
  - {kind: chart, table: roc.auc, vega_lite: {mark: point, encoding: {y: {field: Score}}}}
