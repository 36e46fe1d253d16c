// The explorer of decision regions on a line. It gives the model's numbers; the charts lay them out.
// Normals are solved here. For other families, each stop brings its exact regions and masses.

function interpolate(xs, ys, x) {
  const at = clamp(xs.findLastIndex((each) => each <= x), 0, xs.length - 2);
  return ys[at] + ((ys[at + 1] - ys[at]) * (x - xs[at])) / (xs[at + 1] - xs[at] || 1);
}

function normalScene(data, state, loss) {
  const [normals, priors] = [normalsOf(state, data.classes), priorsOf(state, data.classes)];
  const { winners, boundaries } =
    "cut" in state
      ? { winners: data.sign > 0 ? [1, 0] : [0, 1], boundaries: [state.cut] }
      : solveNormals(normals, "tau" in state ? [1, state.tau] : priors, loss);
  const edges = [-Infinity, ...boundaries, Infinity];
  const x = normalPoints(normals, data.domain);
  const logs = normals.map((each) => x.map((at) => normalLog(each, at)));
  return {
    ...{ priors, winners, boundaries, x, logs, points: x },
    heights: logs.map((row) => row.map(Math.exp)),
    texts: boundaries.map((each) => spellPoint(each, normals)),
    masses: normals.map((each) => winners.map((_, r) => normalMass(each, edges[r], edges[r + 1]))),
  };
}

// The frames of jobs/shared/models/scene.py, as charts/theory/line.py draws them.
function sceneRows(data, { priors, winners, boundaries, texts, masses, x, heights, points, logs }, loss) {
  const scale = (k) => (data.weighted ? priors[k] : 1);
  const edges = [-Infinity, ...boundaries, Infinity].map((edge) => clamp(edge, x[0], x.at(-1)));
  const range = { low: x[0], high: x.at(-1) };
  const regions = winners
    .map((k, r) => ({ ...range, r, decision: data.decisions[k], start: edges[r], end: edges[r + 1], text: edges[r] === boundaries[r - 1] ? texts[r - 1] : "" }))
    .filter(({ start, end }) => start < end);
  const piece = (ys, k, { r, start, end }) => {
    const inside = x.flatMap((at, i) => (at > start && at < end ? [[at, ys[i]]] : []));
    const [first, last] = [start, end].map((at) => [at, interpolate(x, ys, at)]);
    const row = { class: data.decisions[k], region: r, is_right: winners[r] === k };
    return [first, ...inside, last].map(([at, y]) => ({ ...row, x: at, density: y * scale(k) }));
  };
  const errorOf = (rows, size) => {
    let rest = total(rows.map((row) => row.density)) / 2;
    return rows[0].is_right || !(rest > 0 && size > 1e-9) ? [] : [{ ...rows.find((row) => (rest -= row.density) <= 0), ...range, size, text: fixed(size, data.places) }];
  };
  const posterior = (own) => posteriorsOf(own.map((log, k) => log + Math.log(priors[k])));
  const quantities = {
    density: (own) => own.map((log, k) => Math.exp(log) * scale(k)),
    posterior,
    risk: (own) => risksOf(posterior(own), loss),
    ratio: ([a, b]) => [Math.exp(clamp(a - b, -300, 300))],
  };
  const values = (name, places) =>
    places.flatMap((at) => {
      const own = logs.map((row) => row[points.indexOf(at)] ?? interpolate(points, row, at));
      return Math.max(...own) > -1e30 ? quantities[name](own).map((y, k) => ({ class: data.decisions[k], x: at, [name]: y })) : [];
    });
  const marked = data.at.filter((at) => at > x[0] && at < x.at(-1));
  const datasets = {
    regions: () => regions,
    densities: () => heights.flatMap((ys, k) => regions.flatMap((region) => piece(ys, k, region))),
    errors: () => heights.flatMap((ys, k) => regions.flatMap((region) => errorOf(piece(ys, k, region), masses[k][region.r] * scale(k)))),
  };
  for (const name of Object.keys(quantities)) {
    datasets[name] = () => values(name, points);
    datasets[`${name}_at`] = () => values(name, marked);
  }
  return datasets;
}

// The rows of charts/plots/mirror.py. The author's first row is of the positive class, and the last of the other.
const outlineRows = (rows, x, heights, scales, cutoff) =>
  heights.flatMap((ys, k) => x.map((value, i) => ({ ...rows.at(-k), value, height: scales[k] * ys[i], cutoff })));

function nearBoundaries({ masses, texts }, far) {
  const most = (from, to) => Math.max(...masses.map((row) => total(row.slice(from, to))));
  const near = texts.filter((_, at) => Math.min(most(0, at + 1), most(at + 1)) >= far);
  return near.join(", ") || (texts.length ? "far outside the data" : "none");
}

function rocAnswer(normals, sign, cutoff) {
  const [[se, fpr], dPrime] = [normalRates(normals, sign, cutoff), dPrimeOf(normals, sign)];
  const auc = upperTail(-dPrime / Math.SQRT2);
  const point = { ...rocPoint(se, fpr), text: `AUC ${fixed(auc)}` };
  return { readouts: { auc: rateReadout(auc), dPrime: fixed(dPrime) }, datasets: { roc: () => normalCurve(normals, sign), point: () => [point] } };
}

function regionsModel(data, controls) {
  const [first] = controls;

  function update(state) {
    const loss = lossOf(data, state);
    const scene = data.stops ? { ...data, ...data.stops[first.stops.indexOf(state[first.name])] } : normalScene(data, state, loss);
    const { priors, masses, winners, boundaries } = scene;
    const joint = masses.map((row, k) => upTo(data.classes + 1).map((to) => priors[k] * total(row.filter((_, r) => winners[r] === to))));
    const [[tp, fn], [fp, tn]] = joint;
    const datasets = sceneRows(data, scene, loss);
    datasets.tau = () => [{ tau: clamp(state.tau, ...data.tauRange), text: `τ = ${number(state.tau)}` }];
    datasets.quadrants = (rows) => rows.map((row) => ({ ...row, value: fixed({ tp, fp, fn, tn }[row.cell], data.places) }));
    const cutoff = clamp(boundaries[0] ?? state.cut ?? 0, scene.x[0], scene.x.at(-1));
    datasets.cutoff = () => [{ cutoff }];
    datasets.outline = (rows) => (data.stops ? rows.map((row) => ({ ...row, cutoff })) : outlineRows(rows, scene.x, scene.heights, priors, cutoff));
    const curve = "cut" in state && !data.stops ? rocAnswer(normalsOf(state, 2), data.sign, state.cut) : {};
    return {
      readouts: {
        ...curve.readouts,
        boundaries: nearBoundaries(scene, data.far),
        ...outcomeReadouts(joint, loss, data.places, rateReadout),
        sensitivity: rateReadout(tp / priors[0], data.places),
        fpr: rateReadout(fp / priors[1], data.places),
        joint: rateReadout(fp, data.places),
      },
      datasets: { ...datasets, ...curve.datasets },
    };
  }

  // Tau is the cost ratio times the prior odds, so a new prior moves it unless the author fixed it.
  function follow(before, changes) {
    if (!("prior0" in changes && "tau" in before) || data.tauIsFixed) return followPriors(before, changes);
    const odds = (prior) => (1 - prior) / prior;
    return { tau: (before.tau * odds(changes.prior0)) / odds(before.prior0) };
  }

  return { update, follow, drag: first.name === "cut" ? (x) => ({ cut: first.stops[nearest(first.stops, x)] }) : null };
}
