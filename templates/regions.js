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

// The rows of charts/scene.py.
function sceneRows(data, { priors, winners, boundaries, texts, masses, x, heights, points, logs }, loss) {
  const scale = (k) => (data.weighted ? priors[k] : 1);
  const edges = [-Infinity, ...boundaries, Infinity].map((each) => clamp(each, x[0], x.at(-1)));
  const regions = winners
    .map((k, r) => ({ r, k, x: edges[r], x2: edges[r + 1], text: edges[r] === boundaries[r - 1] ? texts[r - 1] : "" }))
    .filter((each) => each.x < each.x2);
  const curve = (ys, k, region) => {
    const inside = x.flatMap((at, i) => (at > region.x && at < region.x2 ? [[at, ys[i]]] : []));
    const [first, last] = [region.x, region.x2].map((at) => [at, interpolate(x, ys, at)]);
    return [first, ...inside, last].map(([at, y]) => ({ k, r: region.r, x: at, y: y * scale(k) }));
  };
  const posteriors = (own) => posteriorsOf(own.map((log, k) => log + Math.log(priors[k])));
  const quantities = {
    densities: (own) => own.map((log, k) => Math.exp(log) * scale(k)),
    posteriors,
    risks: (own) => risksOf(posteriors(own), loss),
    ratio: ([a, b]) => [Math.exp(clamp(a - b, -300, 300))],
  };
  const values = (quantity, places) =>
    places.flatMap((at) => {
      const own = logs.map((row) => row[points.indexOf(at)] ?? interpolate(points, row, at));
      return Math.max(...own) > -1e30 ? quantity(own).map((y, k) => ({ k, x: at, y })) : [];
    });
  const marked = data.at.filter((at) => at > x[0] && at < x.at(-1));
  const datasets = {
    regions: () => regions,
    curves: () => heights.flatMap((ys, k) => regions.flatMap((region) => curve(ys, k, region))),
    areas: () =>
      masses
        .flatMap((row, k) => row.map((mass, r) => ({ piece: `${k}.${r}`, mass: mass * scale(k), text: fixed(mass * scale(k), data.places) })))
        .filter((each) => each.mass > 1e-9),
  };
  for (const [name, quantity] of Object.entries(quantities)) {
    datasets[name] = () => values(quantity, points);
    datasets[`${name}_marks`] = (rows) => (rows.length ? values(quantity, marked) : rows);
  }
  return datasets;
}

// The rows of charts/mirror.py.
const outlineRows = (x, heights, scales) =>
  heights.flatMap((ys, k) => x.map((at, i) => ({ k, x: at, y: (k ? -1 : 1) * scales[k] * ys[i] })));

function nearBoundaries({ masses, texts }, far) {
  const most = (from, to) => Math.max(...masses.map((row) => total(row.slice(from, to))));
  const near = texts.filter((_, at) => Math.min(most(0, at + 1), most(at + 1)) >= far);
  return near.join(", ") || (texts.length ? "far outside the data" : "none");
}

function rocAnswer(normals, sign, cutoff) {
  const [[se, fpr], dPrime] = [normalRates(normals, sign, cutoff), dPrimeOf(normals, sign)];
  const auc = fixed(upperTail(-dPrime / Math.SQRT2));
  const point = { k: 0, x: fpr, y: se, t0: fixed(se), t1: fixed(1 - fpr), text: `AUC ${auc}` };
  return { readouts: { auc, dPrime: fixed(dPrime) }, datasets: { roc: () => normalCurve(normals, sign), point: () => [point] } };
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
    datasets.tau = () => [{ y: clamp(state.tau, ...data.tauRange), text: `τ = ${number(state.tau)}` }];
    datasets.quadrants = (rows) => rows.map((row) => ({ ...row, value: fixed({ tp, fp, fn, tn }[row.cell], data.places) }));
    if (!data.stops) datasets.outline = () => outlineRows(scene.x, scene.heights, priors);
    const curve = "cut" in state && !data.stops ? rocAnswer(normalsOf(state, 2), data.sign, state.cut) : {};
    return {
      readouts: {
        ...curve.readouts,
        boundaries: nearBoundaries(scene, data.far),
        ...outcomeReadouts(joint, loss, data.places),
        sensitivity: fixed(tp / priors[0], data.places),
        fpr: fixed(fp / priors[1], data.places),
        joint: fixed(fp, data.places),
      },
      cut: clamp(boundaries[0] ?? state.cut ?? 0, scene.x[0], scene.x.at(-1)),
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
