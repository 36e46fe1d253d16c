sources:
  survey:
    file: ../../specs/data/nhanes.csv
    public: true
    unit: people
    label: high_cholesterol
    weight: weight
    cluster: psu
    strata: stratum
    scores: {risk_full: {title: the model}}
jobs:
  - kind: scorecard
    cutoff: 0.15
    by: sex
    measures: [flagged, recall, false_positive_rate, auc]
