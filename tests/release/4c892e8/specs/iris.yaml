title: Telling three irises apart
subtitle: A Gaussian classifier on the flowers of Anderson and Fisher

sources:
  flowers:
    vega: iris
    label: species
    scores:
      sepalLength: {title: Sepal length (cm)}
      sepalWidth: {title: Sepal width (cm)}
      petalLength: {title: Petal length (cm)}
      petalWidth: {title: Petal width (cm)}

jobs:
  - kind: histogram
    title: One measurement is nearly enough
    column: petalLength
    by: species
    bins: 24
    text: |
      Edgar Anderson measured these {{ histogram.n }} flowers, and Ronald Fisher made them famous in 1936.
      Petal length alone sets *setosa* apart. The other two species overlap, so we need more to go on.

  - kind: gaussian_classifier
    id: full
    title: A bell for each species
    pair: [petalLength, petalWidth]
    text: |
      Describe each species by the mean $\mu$ and the covariance $\Sigma$ of all four measurements. A flower
      $x$ is likely under a species when it lies near that mean, as the species' own spread measures it:

      $$p(x) \propto |\Sigma|^{-1/2}\, e^{-(x - \mu)^T \Sigma^{-1} (x - \mu)/2}$$

      Picking the likeliest species gets {{ full.errors }} of {{ full.n }} wrong. But each flower helped to
      fit its own bell. Judge each by a fit that never saw it, and the count is
      {{ full.leave_one_out_errors }}: the fairer guess of how we would do on new flowers.

  - kind: gaussian_classifier
    id: pooled
    title: One shape for all
    covariance: pooled
    pair: [petalLength, petalWidth]
    text: |
      Give all three species the same covariance, and the curved borders straighten into lines. That is
      plainly untrue of these flowers, yet it makes {{ pooled.errors }} errors, and
      {{ pooled.leave_one_out_errors }} by leave-one-out. With fewer numbers to estimate, there are fewer
      to get wrong.

checks:
  - name: Under 5% of unseen flowers are called wrongly
    that: full.leave_one_out_errors / full.n < 0.05
