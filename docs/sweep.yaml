params: {d: 1}
sources:
  observer:
    classes:
      signal: {mean: "{{ params.d }}", sd: 1}
      noise: {mean: 0, sd: 1}
    positive: signal
jobs:
  - kind: roc
    sweep: {d: [0.5, 1, 2, 3]}
