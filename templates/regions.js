// The explorer of decision regions for two classes. It rebuilds the named rows of charts/scene.py.
// Two normals are solved here; for other families each stop brings its exact regions and masses.

// The upper tail of the standard normal, to about 14 digits: a series near 0, a continued fraction beyond.
function upperTail(z) {
  if (z < 0) return 1 - upperTail(-z);
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  if (!density) return 0;
  let sum = z;
  if (z < 2.5) {
    for (let term = z, n = 3; n < 120; n += 2) sum += term *= (z * z) / n;
    return 0.5 - density * sum;
  }
  for (let n = 150; n > 0; n--) sum = z + n / sum;
  return density / sum;
}

function normalMass({ mean, sd }, low, high) {
  const [from, to] = [(low - mean) / sd, (high - mean) / sd];
  return from > 0 ? upperTail(from) - upperTail(to) : upperTail(-to) - upperTail(-from);
}

// Where class 0's density is at least tau times class 1's: a quadratic in class 0's standard units.
function normalRegions([a, b], tau) {
  const [scale, shift] = [Math.abs(a.sd / b.sd - 1) < 1e-12 ? 1 : a.sd / b.sd, (a.mean - b.mean) / b.sd];
  const height = Math.abs(tau * scale - 1) < 1e-15 ? 0 : -Math.log(tau * scale);
  const terms = [scale * scale - 1, 2 * scale * shift, shift * shift + 2 * height];
  const [square, linear, constant] = terms;
  const discriminant = linear * linear - 4 * square * constant;
  let roots = linear && !square ? [-constant / linear] : [];
  if (square && discriminant > 0) {
    const half = -(linear + (linear < 0 ? -1 : 1) * Math.sqrt(discriminant)) / 2;
    roots = [half / square, constant / half].sort((p, q) => p - q);
  }
  const edges = [-Infinity, ...roots.map((root) => a.mean + a.sd * root), Infinity];
  const farRight = (terms.find(Boolean) ?? 1) > 0 ? 0 : 1;
  return edges.slice(1).map((high, at) => ({ winner: (farRight + roots.length - at) % 2, low: edges[at], high }));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const evenly = (low, high, count) => Array.from({ length: count }, (_, at) => low + ((high - low) * at) / (count - 1));

function interpolate(xs, ys, x) {
  const at = clamp(xs.findLastIndex((each) => each <= x), 0, xs.length - 2);
  return ys[at] + ((ys[at + 1] - ys[at]) * (x - xs[at])) / (xs[at + 1] - xs[at] || 1);
}

function dodge(places, share, [from, to]) {
  const [gap, low, high] = [share * (to - from), from + 0.09 * (to - from), to - 0.09 * (to - from)];
  const moved = places.map((place) => clamp(place, low, high));
  for (let round = 0; round < 50; round++) {
    for (let at = 1; at < moved.length; at++) {
      const short = Math.max(0, gap - (moved[at] - moved[at - 1])) / 2;
      [moved[at - 1], moved[at]] = [Math.max(low, moved[at - 1] - short), Math.min(high, moved[at] + short)];
    }
  }
  return moved;
}

function normalScene(data, state) {
  const normals = [0, 1].map((k) => ({ mean: state[`mean${k}`], sd: state[`sd${k}`] }));
  const reach = normals.map(({ mean, sd }) => [mean - 3.4 * sd, mean + 3.4 * sd]);
  const ends = [...data.domain, ...reach.flat()];
  const points = [...evenly(Math.min(...ends), Math.max(...ends), 201), ...reach.flatMap((each) => evenly(...each, 61))];
  const x = [...new Set(points)].sort((p, q) => p - q);
  const logs = normals.map(({ mean, sd }) => x.map((at) => -0.5 * ((at - mean) / sd) ** 2 - Math.log(sd * Math.sqrt(2 * Math.PI))));
  const found =
    "cut" in state
      ? [{ winner: +(data.sign > 0), low: -Infinity, high: state.cut }, { winner: +(data.sign < 0), low: state.cut, high: Infinity }]
      : normalRegions(normals, state.tau ?? (1 - state.prior) / state.prior);
  return { x, logs, normals, regions: found.map((each) => ({ ...each, masses: normals.map((n) => normalMass(n, each.low, each.high)) })) };
}

function storedScene(data, state, stops) {
  const regions = data.stops[stops[0].indexOf(state.cut ?? state.tau)];
  return {
    x: data.x,
    logs: data.densities.map((row) => row.map(Math.log)),
    regions: regions.map((each) => ({ ...each, low: Number(each.low), high: Number(each.high) })),
  };
}

function sceneRows(data, { x, logs, normals, regions }, priors, tau) {
  const domain = [x[0], x.at(-1)];
  const heights = logs.map((row, k) => row.map((log) => Math.exp(log) * (data.weighted ? priors[k] : 1)));
  const highest = x.map((_, at) => Math.max(heights[0][at], heights[1][at]));
  const logRatio = x.map((_, at) => logs[0][at] - logs[1][at]);
  const posteriors = [1, -1].map((side) => logRatio.map((log) => 1 / (1 + Math.exp(-side * (log + Math.log(priors[0] / priors[1]))))));
  const shows = (at) => at > domain[0] && at < domain[1];
  const curves = (rows) => rows.flatMap((ys, k) => x.map((at, i) => ({ k, x: at, y: ys[i] })));
  const marks = (rows) => rows.flatMap((ys, k) => data.at.filter(shows).map((at) => ({ k, x: at, y: interpolate(x, ys, at) })));
  const tips = (rows) =>
    curves(rows).filter((_, at) => at % 5 === 0).map((row) => ({ ...row, t0: data.names[row.k], t1: number(row.x), t2: number(row.y) }));
  const piece = (ys, region, k, id) => {
    const [low, high] = [clamp(region.low, ...domain), clamp(region.high, ...domain)];
    return [low, ...x.filter((at) => at > low && at < high), high].map((at) => ({ k, piece: id, x: at, y: interpolate(x, ys, at) }));
  };

  const errors = regions.map((each, id) => piece(heights[1 - each.winner], each, 1 - each.winner, id));
  const labels = errors.flatMap((rows, id) => {
    const k = rows[0].k;
    const mass = priors[k] * regions[id].masses[k];
    const integral = (of) => rows.slice(1).reduce((sum, row, at) => sum + (row.x - rows[at].x) * (of(row) + of(rows[at])), 0);
    const centre = integral((row) => row.x * row.y) / integral((row) => row.y);
    return mass > 1e-9 && Number.isFinite(centre) ? [{ k, x: centre, y: interpolate(x, heights[k], centre) / 2, text: fixed(mass, 5) }] : [];
  }).slice(0, 5);
  const places = dodge(labels.map((each) => each.x), 0.2, domain);
  const bounds = regions.slice(1).map((each) => each.low).filter(shows);
  const spelt = bounds.map((each) => (bounds.length > 5 ? "" : number(each, data.digits)));
  const ratio = x.map((at, i) => ({ k: 2, x: at, y: Math.exp(clamp(logRatio[i], -300, 300)) }));
  const [up, down] = heights.map((row) => Math.max(...row));
  const fit = (rows) => rows.map((row) => ({ ...row, y: clamp(row.y, data.tauRange[0] / 1e9, data.tauRange[1] * 1e9) }));

  return {
    curves: () => curves(heights),
    curves_marks: () => marks(heights),
    curves_tips: () => tips(heights),
    ceiling: () => [{ y: 1.08 * Math.max(up, down) }],
    flanks: (rows) =>
      rows.map((row, k) => {
        const side = normals[0].mean <= normals[1].mean === !k ? -1 : 1;
        return { ...row, side, x: normals[k].mean + (side * normals[k].sd) / 2, y: 0.9 * [up, down][k] };
      }),
    posteriors: () => curves(posteriors),
    posteriors_marks: () => marks(posteriors),
    posteriors_tips: () => tips(posteriors),
    won: () => regions.flatMap((each, id) => piece(highest, each, each.winner, id)),
    errors: () => errors.flat(),
    labels: () => labels.map((each, at) => ({ ...each, at: places[at], top: 1.1 * Math.max(up, down) })),
    bounds: () => dodge(bounds, 0.03 * Math.max(...spelt.map((each) => each.length)), domain).map((at, i) => ({ x: bounds[i], at, text: spelt[i] })),
    strips: () =>
      regions.map(({ winner, low, high }) => {
        const [from, to] = [clamp(low, ...domain), clamp(high, ...domain)];
        return { k: winner, x: from, x2: to, text: `decide ${data.names[winner]}`, room: (to - from) / (domain[1] - domain[0]) / data.labelWidths[winner] };
      }),
    ratio: () => fit(ratio),
    ratio_tips: () =>
      ratio
        .filter(({ y }, at) => at % 3 === 0 && y > data.tauRange[0] && y < data.tauRange[1])
        .map((row) => ({ ...row, t0: number(row.x), t1: number(row.y) })),
    tau: () => [{ y: clamp(tau, ...data.tauRange), text: `τ = ${number(tau)}` }],
    outline: () => curves(heights).map((row) => ({ ...row, y: row.k ? -row.y : row.y })),
    room: () => [{ y: up + 0.16 * (up + down) }, { y: -down - 0.16 * (up + down) }],
  };
}

function regionsModel(data, stops) {
  function update(state) {
    const scene = data.stops ? storedScene(data, state, stops) : normalScene(data, state);
    const priors = [state.prior ?? data.prior, 1 - (state.prior ?? data.prior)];
    const mass = (k, winner) => scene.regions.reduce((sum, each) => sum + (each.winner === winner ? each.masses[k] : 0), 0);
    const cells = { tp: priors[0] * mass(0, 0), fn: priors[0] * mass(0, 1), fp: priors[1] * mass(1, 0), tn: priors[1] * mass(1, 1) };
    return {
      readouts: {
        boundaries: scene.regions.slice(1).map((each) => number(each.low, data.digits)).join(", ") || "none",
        error: fixed(cells.fn + cells.fp, 5),
        sensitivity: fixed(mass(0, 0), 4),
        fpr: fixed(mass(1, 0), 4),
        joint: fixed(cells.fp, 4),
      },
      cut: clamp(state.cut ?? 0, scene.x[0], scene.x.at(-1)),
      datasets: {
        ...sceneRows(data, scene, priors, state.tau),
        quadrants: (rows) => rows.map((row) => ({ ...row, value: fixed(cells[row.cell], 4) })),
      },
    };
  }

  // Tau is the cost ratio times the prior odds, so a new prior moves it unless the author fixed it.
  function follow(before, changes) {
    if (!("prior" in changes) || !("tau" in before) || data.tauIsFixed) return {};
    const odds = (prior) => (1 - prior) / prior;
    return { tau: (before.tau * odds(changes.prior)) / odds(before.prior) };
  }

  return {
    update,
    follow,
    label: (_, value) => number(value, data.digits),
    drag: data.draggable ? (x) => ({ cut: stops[0][nearest(stops[0], x)] }) : null,
  };
}
