// The explorer of `threshold`. Every stop carries its exact cells, or has them worked out from two normals.

const ratesOf = ([tp, fp, fn, tn]) => ({ se: tp / (tp + fn), fpr: fp / (fp + tn), miss: fn / (tp + fn), sp: tn / (fp + tn) });

// What each rule of stats/cutoffs/rules.py looks at, from the rates, the prevalence and the costs: those of the right
// calls, and how much more each error costs.
const CRITERIA = {
  youden: ({ se, fpr }) => se - fpr,
  f1: ({ se, fpr }, share) => (2 * share * se) / (share * (1 + se) + (1 - share) * fpr),
  equal_error: ({ miss, fpr }) => Math.abs(miss - fpr),
  costs: ({ miss, fpr }, share, costs) => share * (costs.right[0] + costs.miss * miss) + (1 - share) * (costs.right[1] + costs.falseAlarm * fpr),
  sensitivity: ({ se }) => se,
  specificity: ({ sp }) => sp,
  ppv: ({ se, fpr }, share) => (share * se) / (share * se + (1 - share) * fpr),
  npv: ({ miss, sp }, share) => ((1 - share) * sp) / ((1 - share) * sp + share * miss),
  joint_false_alarm: ({ fpr }, share) => (1 - share) * fpr,
  top: ({ se, fpr }, share) => share * se + (1 - share) * fpr,
};

// The stop that a rule chooses, from the criterion and the rates at each. Of equals, the most specific wins.
function chooseStop({ name, target }, values, rates, sign) {
  const atLeast = (other) => values.map((value, at) => (value >= target - 1e-13 ? rates[at][other] : -Infinity));
  const atMost = () => values.map((value, at) => (value <= target + 1e-13 ? rates[at].se : -Infinity));
  let merits = values;
  if (name === "costs" || name === "equal_error") merits = values.map((value) => -value);
  else if (name === "sensitivity" || name === "npv") merits = atLeast("sp");
  else if (name === "specificity" || name === "ppv") merits = atLeast("se");
  else if (name === "joint_false_alarm" || name === "top") merits = atMost();
  const most = Math.max(...merits);
  const isBest = (each) => each > -Infinity && each >= most - 1e-13 * Math.abs(most);
  return sign > 0 ? merits.findLastIndex(isBest) : merits.findIndex(isBest);
}

function cutoffModel(data) {
  const { sign, rule, labels, places } = data;
  const domain = [data.outline.x[0], data.outline.x.at(-1)];
  const costsOf = (state) => ({ right: data.rightCosts, falseAlarm: data.falseAlarmCost, miss: state.ratio * data.falseAlarmCost });
  const compact = { notation: "compact", maximumSignificantDigits: 4 };
  const brief = (value) => (value >= 1e6 && value < 1e14 ? value.toLocaleString("en-US", compact) : number(value));
  const amount = (value) => (data.isWhole ? value.toLocaleString("en-US") : value <= 1 ? fixed(value, 4) : brief(value));

  const hasNewProblem = (state, authors) => Object.keys(state).some((name) => name !== "stop" && name !== "weighted" && state[name] !== authors[name]);

  function cellsOf(state) {
    if (!("mean0" in state)) return data.cells;
    return data.cutoffs.map((each) => [sign, -sign].flatMap((side) => normalRates(normalsOf(state, 2), side, each)));
  }

  function cheapest(state, cells = cellsOf(state)) {
    const costs = cells.map((each) => CRITERIA.costs(ratesOf(each), state.prevalence, costsOf(state)));
    const stop = chooseStop({ name: "costs" }, costs, null, sign);
    return { stop, cost: costs[stop] };
  }

  // A cut-off that was stated beforehand gets no rival, until the reader asks with other costs or classes.
  function advice(state, authors, cells) {
    if (!("ratio" in state) || (data.isStated && !hasNewProblem(state, authors))) return undefined;
    const { stop, cost } = cheapest(state, cells);
    const scope = data.isComplete ? "" : " on the slider";
    return `Best cut-off${scope} for this prevalence and cost: ${labels[stop]}, at a mean cost of ${number(cost, 3)}.`;
  }

  // The two classes, and labels that are the sizes of the parts that they mark.
  function distributionRows(state, cells) {
    const { se, fpr, miss, sp } = ratesOf(cells);
    const scales = state.weighted ? [state.prevalence, 1 - state.prevalence] : [1, 1];
    const shares = [scales[0] * se, scales[1] * fpr, scales[0] * miss, scales[1] * sp];
    const isOfClass = !data.isModel && !state.weighted;
    const ofClass = (at) => (data.isWhole ? `${amount(cells[at])} (${percent(shares[at])})` : percent(shares[at]));
    const label = (at) => (isOfClass ? ofClass(at) : fixed(shares[at], places));
    const normals = "mean0" in state && normalsOf(state, 2);
    const x = normals ? normalPoints(normals, domain) : data.outline.x;
    const heights = normals ? normals.map((each) => x.map((at) => Math.exp(normalLog(each, at)))) : data.outline.heights;
    return {
      outline: (rows) => outlineRows(rows, x, heights, scales, data.x[state.stop]),
      cutoff: () => [{ cutoff: data.x[state.stop] }],
      quadrants: (rows) => rows.map((row, at) => ({ ...row, value: label(at) })),
      scaling: () => [{ text: data.scalings[Number(state.weighted)] }],
      roc: (rows) => (normals ? normalCurve(normals, sign) : rows),
    };
  }

  // A table's counts stay as observed. A model's probabilities follow the prevalence.
  function matrixRows(state, [tp, fp, fn, tn]) {
    const priors = [state.prevalence, 1 - state.prevalence];
    const cell = (row, at) => {
      const own = at < 2 ? [tp, fn] : [fp, tn];
      const share = own[at % 2] / total(own);
      const size = data.isModel ? priors[at >> 1] * share : own[at % 2];
      return { ...row, share, amount: size, text: amount(size), percent: percent(share) };
    };
    return { cells: (rows) => rows.map(cell) };
  }

  function criterionRows(state, authors, cells) {
    if (!hasNewProblem(state, authors) || (rule.name === "costs" && !("ratio" in state))) return {};
    const rates = data.basis?.map(([se, fpr]) => ratesOf([se, fpr, 1 - se, 1 - fpr])) ?? cells.map(ratesOf);
    const share = state.prevalence === authors.prevalence || rule.name === "top" ? rule.prevalence : state.prevalence;
    const values = rates.map((each) => CRITERIA[rule.name](each, share, costsOf(state)));
    const points = values.map((criterion, at) => ({ cutoff: clamp(data.cutoffs[at], ...domain), criterion, rule: labels[at] }));
    const drawn = points.filter((point, at) => Number.isFinite(point.criterion) && point.cutoff === data.cutoffs[at]);
    const best = chooseStop(rule, values, rates, sign);
    return { criterion: () => drawn, best: () => (best < 0 ? [] : [points[best]]) };
  }

  // A group may have fewer stops than all rows together. It then shows its nearest one, and names it.
  function groupRow(row, stop) {
    const cells = data.groups[row.place];
    const own = nearest(cells.map((each, at) => (each ? at : Infinity)), stop);
    const rate = ratesOf(cells[own])[row.measure === "sensitivity" ? "se" : "sp"];
    return { ...row, rate, text: fixed(rate) + (own === stop ? "" : ` (${labels[own]})`) };
  }

  function update(state, authors) {
    const all = cellsOf(state);
    const cells = all[state.stop];
    const rates = ratesOf(cells);
    const { se, sp, fpr } = rates;
    return {
      readouts: {
        cutoff: labels[state.stop],
        sensitivity: rateReadout(se),
        specificity: rateReadout(sp),
        ppv: rateReadout(CRITERIA.ppv(rates, state.prevalence)),
        npv: rateReadout(CRITERIA.npv(rates, state.prevalence)),
        cost: number(CRITERIA.costs(rates, state.prevalence, costsOf(state)), 3),
        advice: advice(state, authors, all),
      },
      datasets: {
        ...distributionRows(state, cells),
        ...matrixRows(state, cells),
        ...criterionRows(state, authors, all),
        groups: (rows) => rows.map((row) => groupRow(row, state.stop)),
        polygon: (rows) => rows.map((row, at) => (at === 1 ? rocPoint(se, fpr) : row)),
        point: () => [{ ...rocPoint(se, fpr), text: `One-point AUC ${fixed((se + sp) / 2)}` }],
      },
    };
  }

  return {
    update,
    advice,
    label: (name, state) => (name === "stop" ? labels[state.stop] : undefined),
    title: (state) => data.titles[state.stop],
    drag: (x) => ({ stop: nearest(data.x, x) }),
    best: (state) => ({ stop: cheapest(state).stop }),
  };
}
