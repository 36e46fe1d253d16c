title: How long until Old Faithful erupts?
subtitle: Choosing the bins of a histogram

sources:
  eruptions:
    file: data/geyser.csv
    public: true
    scores:
      waiting: {title: Waiting time (minutes)}

jobs:
  - kind: histogram
    id: rules
    title: Three rules of thumb
    column: waiting
    bins: [sturges, scott, freedman_diaconis]
    text: |
      These are the waits before {{ rules.n }} eruptions of the Old Faithful geyser, as published by
      Azzalini and Bowman (1990). Before we can see their shape, we must decide how wide a bin is.

      - **Sturges** looks only at the number of rows: $k = \lceil \log_2\, n + 1 \rceil$, or
        {{ rules.rules.sturges.bins }} bins.
      - **Scott** sets the width from the standard deviation: $h = 3.5\, s\, n^{-1/3}$, or
        {{ rules.rules.scott.rule_width | fixed(2) }} minutes and {{ rules.rules.scott.bins }} bins.
      - **Freedman and Diaconis** use the interquartile range, which outliers cannot stretch:
        $h = 2\, \mathrm{IQR}\, n^{-1/3}$, or {{ rules.rules.freedman_diaconis.rule_width | fixed(2) }} minutes
        and {{ rules.rules.freedman_diaconis.bins }} bins.

      All three tell the same story. The geyser has two habits, a short wait and a long one, and a visitor
      who plans for the average will seldom be right.

  - kind: histogram
    id: extremes
    title: Too few, and too many
    column: waiting
    bins: [3, 22, 65]
    text: |
      With {{ extremes.rules[3].bins }} bins the two habits melt into one. With {{ extremes.rules[65].bins }},
      a bin holds only {{ (extremes.n / extremes.rules[65].bins) | fixed(1) }} eruptions on average, and chance
      draws peaks of its own. A feature deserves belief when it survives a change of bins.

  - kind: histogram
    id: smooth
    title: Round bins, and no bins at all
    column: waiting
    bins: {width: 5}
    overlay: kde
    text: |
      Bins of five minutes are easy to read off. The curve needs no edges: it puts a small bell, with an SD of
      {{ smooth.bandwidth | fixed(1) }} minutes, on every wait and adds them up.

  - kind: chart
    title: Where the two habits come from
    caption: Each dot is one eruption, with the wait that came before it.
    vega_lite:
      mark: circle
      encoding:
        x: {field: waiting, type: quantitative, title: Wait (minutes), scale: {zero: false}}
        y: {field: duration, type: quantitative, title: Length of the eruption (minutes)}
    text: A short wait is always followed by a long eruption, while after a long wait either length can come.
