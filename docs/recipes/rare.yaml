sources:
  payments:
    file: payments.csv
    label: fraud
    scores: {challenger: {title: Challenger}, champion: {title: Champion}}
    unit: payments
    dictionary: {fraud: {values: {1: fraud, 0: no fraud}}}
jobs:
  - kind: threshold
    title: The cheapest cut-offs
    costs: {false_negative: amount, false_positive: 5, true_positive: 5}
    reference: champion
    show: [cost-challenger, cost-champion, comparisons]
