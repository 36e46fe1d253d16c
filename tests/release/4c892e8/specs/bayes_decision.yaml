title: Deciding between two classes
subtitle: Bayes' rule, its errors, and how a sample compares with theory

sources:
  theory:
    classes:
      target: {mean: -1, sd: 1, prior: 0.6}
      clutter: {mean: 1, sd: 1, prior: 0.4}
    positive: target
    direction: lower  # targets give the low readings
    scores:
      x: {title: Reading}
  sample:
    sample: {of: theory, n: 1000}

jobs:
  - kind: bayes
    source: theory
    title: Which class gave this reading?
    at: [-0.75]
    text: |
      A sensor gives one reading, and we must say whether it saw a target or only clutter. Targets tend to
      read low and clutter high, but the two overlap. Bayes' rule weighs how well each class explains the
      reading by how common that class is:

      $$P(\text{class} \mid x) \propto p(x \mid \text{class})\, P(\text{class})$$

      Suppose the sensor reads {{ bayes.points[0].x | fixed(2) }}. The product is
      {{ bayes.points[0].joint.target | fixed(4) }} for a target and
      {{ bayes.points[0].joint.clutter | fixed(4) }} for clutter, so we say *{{ bayes.points[0].decision }}*,
      and are {{ bayes.points[0].posterior.target | percent }} sure.

      The curves cross at {{ bayes.boundaries[0] | fixed }}, not halfway between the means: targets are
      more common, so they get the benefit of the doubt. Make them rarer, and watch the boundary retreat.

  - kind: likelihood_ratio
    source: theory
    title: The same rule as a ratio
    text: |
      Move the priors to one side, and the evidence stands alone on the other. Decide *target* when

      $$\frac{p(x \mid \text{target})}{p(x \mid \text{clutter})} \ge \tau = {{ likelihood_ratio.tau | fixed(4) }}$$

      With equal spreads the ratio is a straight line on a log axis, so it crosses $\tau$ exactly once.

  - kind: error_shading
    source: theory
    title: Even the best rule errs
    text: |
      Some targets read high and some clutter reads low, and no rule can help that. The two shaded tails
      add up to {{ error_shading.error | fixed(4) }}. Move $\tau$ either way: one tail shrinks, but the other
      grows by more.

  - kind: error_shading
    id: rounded
    source: theory
    title: Two meanings of “false alarm”
    cutoff: 0.2
    text: |
      Round the boundary to {{ rounded.threshold }}. How likely is a false alarm? Of *all readings*,
      {{ rounded.joint_false_alarm | fixed(4) }} are clutter that we call a target: the joint P(FA), which
      includes the prior. Of *the clutter*, {{ rounded.false_positive_rate | fixed(4) }} is called a target:
      the false-positive rate, which is the ROC curve's horizontal axis. Books use one name for both, so
      always ask which is meant.

  - kind: threshold
    id: budget
    source: theory
    title: A budget for false alarms
    cutoff: {joint_false_alarm: 0.05}
    text: |
      If only {{ budget.scores.x.fp | percent(0) }} of all readings may end in a false alarm, the cut-off must
      drop to {{ budget.scores.x.threshold | fixed }}. We pay in targets: we now find
      {{ budget.scores.x.sensitivity | percent }} of them instead of {{ rounded.sensitivity | percent }}.

  - kind: roc
    source: sample
    title: Theory against a sample
    fit: normal
    text: |
      Sweep the cut-off across all values, and its two rates trace the ROC curve. In theory the area under
      it is {{ roc.scores.x.theoretical_auc | fixed }}. In practice we have only a sample: these
      {{ roc.scores.x.n_positive }} targets and {{ roc.scores.x.n_negative }} readings of clutter give
      {{ roc.scores.x.auc | fixed }}. Change `seed` in the spec to see how much that wanders.

checks:
  - name: No cut-off errs less than the Bayes rule
    that: error_shading.error <= rounded.error
  - name: The sample's AUC is near the theory's
    that: (roc.scores.x.auc - roc.scores.x.theoretical_auc) | abs < 4 * roc.scores.x.auc_se
