title: Who has high cholesterol?
subtitle: Two risk models in NHANES 2009-2010, a weighted, clustered and stratified survey

sources:
  survey:
    file: data/nhanes.csv
    public: true
    unit: people
    dictionary:
      high_cholesterol: {values: {1: high cholesterol, 0: no high cholesterol}}
    label: high_cholesterol
    weight: weight
    cluster: psu
    strata: stratum
    scores:
      risk_full: {title: Full model}
      risk_age: {title: Age model}

jobs:
  - kind: roc
    title: Which model ranks better?
    text: |
      The US National Center for Health Statistics samples whole areas, and some groups of people more
      heavily than others. The weights make each result one for the population, and the intervals count the
      areas, not the people, as independent. High cholesterol is a total above 240 mg/dl.

      One model knows the age band, and the full one also sex and race. Both were fitted to these same people,
      without the weights.

  - kind: threshold
    title: Testing everyone with a risk of 15% or more
    scores: [risk_full]
    cutoff: 0.15
    by: sex
    text: |
      One cut-off need not serve everyone alike. Women and men come from the same areas, and their
      comparison allows for that.

  - kind: calibration
    title: Do the risks hold in the population?
    scores: [risk_full]

  - kind: lift
    title: How much of it lies among those at highest risk?
    scores: [risk_full]

checks:
  - name: The risks are right on the whole
    that: calibration.scores.risk_full.observed_expected_ci[0] < 1 < calibration.scores.risk_full.observed_expected_ci[1]
