sources:
  patients:
    columns:
      centre: [Bern, Bern, Bern, Bern, Cork, Cork, Cork, Cork, Graz, Graz, Graz, Graz, Lund, Lund, Lund, Lund,
               Pisa, Pisa, Pisa, Pisa, Riga, Riga, Riga, Riga]
      ill: [1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0]
      test: [1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0]
      n: [71, 9, 20, 180, 38, 17, 9, 101, 104, 8, 41, 260, 22, 0, 8, 52, 63, 21, 15, 190, 45, 7, 18, 95]
    unit: patients
    label: ill
    count: n
    scores: {test: {title: the test}}
jobs:
  - {kind: scorecard, title: A test in six centres (made-up counts), measures: [sensitivity], by: centre, pool: random,
     show: [groups-sensitivity]}
