sources:
  wines: {file: ../../specs/data/wine.csv, label: cultivar, unit: wines, public: true}
jobs:
  - kind: multiclass
    models: {old: p_*, new: hue_*}
    reference: old
    show: [differences, recall, comparisons]
checks:
  - multiclass.models.new.versus.accuracy.difference_ci[0] > 0
