sources:
  patients:
    columns:
      age: [40, 40, 40, 40, 50, 50, 50, 50, 50, 70, 70, 70, 70, 70, 70, 70]
      truth: [ill, ill, well, well, ill, ill, well, well, well, ill, ill, ill, well, well, well, null]
      scan: [abnormal, clear, abnormal, clear, abnormal, clear, abnormal, clear, unreadable, abnormal, clear,
             unreadable, abnormal, clear, unreadable, clear]
      n: [19, 11, 6, 140, 41, 8, 12, 131, 5, 66, 4, 6, 21, 92, 9, 7]
    unit: patients
    label: truth
    positive: ill
    count: n
    scores:
      scan: {title: Scan, levels: [clear, abnormal], indeterminate: [unreadable]}
jobs:
  - kind: threshold
    title: The scan against the reference standard
    by: {column: age, edges: [45, 60]}
    show: [flow, cells, main, sensitivity, specificity, heterogeneity]
