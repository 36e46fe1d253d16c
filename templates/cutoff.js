// The explorer of `threshold`. Every stop carries its exact cells, so nothing here is interpolated.

function cutoffModel(data) {
  const amount = (value) => (data.counts ? value.toLocaleString("en-US") : fixed(value, 4));
  const cost = ([tp, fp, fn, tn], { prevalence, ratio }) =>
    (ratio * prevalence * fn) / (tp + fn) + ((1 - prevalence) * fp) / (fp + tn);

  // Of equally good stops, the most specific wins, as it does in the report.
  function best(state) {
    const costs = data.cells.map((cells) => cost(cells, state));
    const least = Math.min(...costs);
    const isBest = (each) => each <= least * (1 + 1e-13);
    return data.sign > 0 ? costs.findLastIndex(isBest) : costs.findIndex(isBest);
  }

  function update(state) {
    const [tp, fp, fn, tn] = data.cells[state.stop];
    const [se, miss, fpr, sp] = [tp / (tp + fn), fn / (tp + fn), fp / (fp + tn), tn / (fp + tn)];
    const share = state.prevalence;
    const ideal = best(state);
    const [found, falsely] = [[tp, fn], [fp, tn]].map((row) => row.map((value) => [value, value / (row[0] + row[1])]));
    return {
      readouts: {
        cutoff: data.labels[state.stop],
        sensitivity: fixed(se),
        specificity: fixed(sp),
        ppv: fixed((share * se) / (share * se + (1 - share) * fpr)),
        npv: fixed(((1 - share) * sp) / ((1 - share) * sp + share * miss)),
        cost: number(cost(data.cells[state.stop], state), 3),
        advice:
          `Best cut-off${data.complete ? "" : " on the slider"} for this prevalence and cost: ${data.labels[ideal]}, ` +
          `at ${number(cost(data.cells[ideal], state), 3)} per case.`,
      },
      cut: data.x[state.stop],
      datasets: {
        quadrants: (rows) => rows.map((row) => ({ ...row, value: amount({ tp, fp, fn, tn }[row.cell]) })),
        cells: (rows) =>
          rows.map((row) => {
            const [value, part] = [found, falsely][row.k][row.column];
            return { ...row, share: part, t0: amount(value), t1: percent(part) };
          }),
        polygon: (rows) => rows.map((row, at) => (at === 1 ? { ...row, x: fpr, y: se } : row)),
        point: ([row]) => [
          { ...row, x: fpr, y: se, t0: fixed(se), t1: fixed(sp), text: `One-point AUC ${fixed((se + sp) / 2)}` },
        ],
      },
    };
  }

  return {
    update,
    label: (name, state) => (name === "stop" ? data.labels[state.stop] : undefined),
    advice: (state) => update(state).readouts.advice,
    drag: (x) => ({ stop: nearest(data.x, x) }),
    best: (state) => ({ stop: best(state) }),
  };
}
