title: Deciding in two dimensions
subtitle: A lecture on normal classes, from straight boundaries to the cost of doubt

sources:
  alike:
    classes:
      ripe: {mean: [6, 4], covariance: [[1.5, 0.5], [0.5, 1]]}
      unripe: {mean: [4, 4.5], covariance: [[1.5, 0.5], [0.5, 1]]}
    positive: ripe
    scores: &axes
      x1: {title: Redness}
      x2: {title: Firmness}
  unlike:
    classes:
      ripe: {mean: [6, 4], covariance: [[0.6, -0.2], [-0.2, 0.5]]}
      unripe: {mean: [4, 4.5], covariance: [[1.5, 0.8], [0.8, 1.8]]}
    positive: ripe
    scores: *axes
  three:
    classes:
      ripe: {mean: [6, 4], covariance: [[0.6, -0.2], [-0.2, 0.5]], prior: 0.5}
      unripe: {mean: [4, 4.5], covariance: [[1.5, 0.8], [0.8, 1.8]], prior: 0.3}
      spoilt: {mean: [6.5, 2], covariance: [[1.4, 0], [0, 0.5]], prior: 0.2}
    scores: *axes

jobs:
  - kind: bayes
    id: straight
    source: alike
    title: One shape gives a straight line
    at: [[5.5, 2.5]]
    show: [regions, points]
    text: |
      An imaginary sorting line measures how red and how firm each plum is. Each class is a normal cloud, and
      the best rule picks the class with the larger

      $$g(x) = \ln P(\text{class}) - \tfrac12 \ln |\Sigma| - \tfrac12 (x - \mu)^T \Sigma^{-1} (x - \mu)$$

      If the clouds share one covariance $\Sigma$, the squares of $x$ cancel and the boundary is straight.
      It passes halfway between the means, but not at a right angle: it leans with the clouds. The rule is
      wrong {{ straight.error | percent }} of the time. Change a prior, and the line slides without turning.

  - kind: roc
    source: alike
    title: Two measurements become one score
    models: [unlike]
    text: |
      All that matters of a plum is how much likelier it is under one class than under the other. The log of
      that ratio is a single number, so everything known about cut-offs applies to it. Here it is normal in
      both classes, and their means lie $d' = {{ roc.scores.x.d_prime | fixed(2) }}$ standard deviations apart:
      the Mahalanobis distance between the clouds. The second curve belongs to the next section.

  - kind: bayes
    id: curved
    source: unlike
    title: Two shapes bend it
    text: |
      Now let ripe plums be more alike than unripe ones. The squares no longer cancel, and the boundary is a
      conic. It closes round the tighter class, so a very odd plum counts as unripe, however red.

      The error, {{ curved.error | fixed(4) }}, has no formula and must be integrated. Two bounds on it do have
      one: Bhattacharyya's gives {{ curved.bhattacharyya_bound | fixed }}, and Chernoff's tightens that to
      {{ curved.chernoff_bound | fixed }}. Both are safe, and neither is close.

  - kind: likelihood_ratio
    id: strict
    source: unlike
    title: A promise to the shop
    false_positive_rate: 0.02
    show: [regions]
    text: |
      The shop will accept only 2 in 100 of the unripe plums slipping through. Neyman and Pearson showed that the
      best way to keep such a promise is to raise the threshold on the same ratio, here to
      $\tau = {{ strict.tau | fixed(2) }}$. The region shrinks, and holds {{ strict.sensitivity | percent(0) }} of
      the ripe ones.

  - kind: bayes
    id: costly
    source: three
    title: Unequal mistakes, and the right to pass
    loss:
      ripe: {unripe: 1, spoilt: 2}
      unripe: {ripe: 1, spoilt: 2}
      spoilt: {ripe: 5, unripe: 5}
    reject: 0.4
    text: |
      Add a third class. Selling a spoilt plum costs five times as much as mixing up the other two, and for a
      cost of 0.4 a person can have a look. The best rule now minimises the expected loss. It hands over
      {{ costly.rejected | percent(0) }} of the plums, in bands along the old boundaries, and errs on
      {{ costly.error | percent }}. Raise the cost of rejecting, and watch the bands close.

checks:
  - name: Chernoff's bound holds
    that: curved.error <= curved.chernoff_bound
  - name: It is at least as tight as Bhattacharyya's
    that: curved.chernoff_bound <= curved.bhattacharyya_bound
