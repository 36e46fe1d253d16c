// Normal classes on a line: their areas, their decision regions, and the points at which to draw them.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const total = (values) => values.reduce((sum, each) => sum + each, 0);
const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const evenly = (low, high, count) => upTo(count).map((at) => low + ((high - low) * at) / (count - 1));
const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);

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

const normalsOf = (state, count) => upTo(count).map((k) => ({ mean: state[`mean${k}`], sd: state[`sd${k}`] }));
const normalLog = ({ mean, sd }, x) => -0.5 * ((x - mean) / sd) ** 2 - Math.log(sd * Math.sqrt(2 * Math.PI));

function normalMass({ mean, sd }, low, high) {
  const [from, to] = [(low - mean) / sd, (high - mean) / sd];
  return from > 0 ? upperTail(from) - upperTail(to) : upperTail(-to) - upperTail(-from);
}

// The author's range, widened for classes that were moved out of it.
function normalPoints(normals, domain) {
  const reaches = normals.map(({ mean, sd }) => [mean - 3.4 * sd, mean + 3.4 * sd]);
  const [low, high] = [Math.min(...domain, ...reaches.flat()), Math.max(...domain, ...reaches.flat())];
  const narrow = reaches.filter(([from, to]) => to - from < (high - low) / 4);
  return ascending([...evenly(low, high, 201), ...narrow.flatMap((each) => evenly(...each, 61))]);
}

// A point to about a thousandth of the narrowest sd.
function spellPoint(x, normals) {
  const places = 3 - Math.floor(Math.log10(2 * Math.min(...normals.map((each) => each.sd))));
  if (!Number.isFinite(x) || places > 99) return number(x);
  return number(places < 0 ? Math.round(x * 10 ** places) * 10 ** -places : Number(x.toFixed(places)), 15);
}

// Of a positive and a negative normal: sensitivity and false-positive rate, d′ and the ROC curve.
const normalRates = (normals, sign, cutoff) => normals.map(({ mean, sd }) => upperTail((sign * (cutoff - mean)) / sd));
const dPrimeOf = ([a, b], sign) => (sign * (a.mean - b.mean) * Math.SQRT2) / Math.hypot(a.sd, b.sd);

const rocPoint = (se, fpr) => ({ false_positive_rate: fpr, sensitivity: se, specificity: 1 - fpr });

function normalCurve(normals, sign) {
  const cutoffs = ascending(normals.flatMap(({ mean, sd }) => evenly(mean - 5 * sd, mean + 5 * sd, 101)));
  return cutoffs.map((each) => normalRates(normals, sign, each)).map(([se, fpr]) => rocPoint(se, fpr));
}

function posteriorsOf(logs) {
  const top = Math.max(...logs);
  const shares = logs.map((log) => Math.exp(log - top));
  const whole = total(shares);
  return shares.map((share) => share / whole);
}

const risksOf = (posteriors, loss) => loss[0].map((_, decided) => total(posteriors.map((share, k) => share * loss[k][decided])));

const RISKS = new Float64Array(16); // More than an explorer has decisions.

// From log joint densities, the best decision. Of equals, the first wins.
// The plane asks this 100,000 times for each move of a slider, so it makes no arrays.
function decide(logs, loss) {
  let best = 0;
  for (let k = 1; k < logs.length; k++) if (logs[k] > logs[best] + 4e-15 * Math.abs(logs[k])) best = k;
  if (!loss) return best;
  const top = logs[best];
  RISKS.fill(0);
  for (let k = 0; k < logs.length; k++) {
    const share = Math.exp(logs[k] - top);
    for (let to = 0; to < loss[k].length; to++) RISKS[to] += share * loss[k][to];
  }
  best = 0;
  for (let to = 1; to < loss[0].length; to++) if (RISKS[to] < RISKS[best] - 4e-15 * Math.abs(RISKS[to])) best = to;
  return best;
}

// Searches a fine grid in each class's own units, and bisects wherever the decision changes.
function solveNormals(normals, weights, loss) {
  const winner = (x) => decide(normals.map((each, k) => normalLog(each, x) + Math.log(weights[k])), loss);
  const steps = [...evenly(-6, 6, 601), ...(loss ? evenly(-11, 11, 23) : [...evenly(-38, 38, 77), -1e3, 1e3, -1e6, 1e6])];
  const grid = ascending(normals.flatMap(({ mean, sd }) => steps.map((z) => mean + sd * z)));
  const [winners, boundaries] = [[winner(grid[0])], []];
  for (let at = 1, low = grid[0]; at < grid.length; low = grid[at++]) {
    while (winners.at(-1) !== winner(grid[at])) {
      let high = grid[at];
      for (let round = 0; round < 70; round++) {
        const middle = low / 2 + high / 2;
        [low, high] = winner(middle) === winners.at(-1) ? [middle, high] : [low, middle];
      }
      boundaries.push((low = high));
      winners.push(winner(high));
    }
  }
  return { winners, boundaries };
}

// The author's losses, with the reader's cost of rejecting.
const lossOf = (data, state) => ("reject" in state ? data.loss.map((row) => [...row.slice(0, -1), state.reject]) : data.loss);

const priorsOf = (state, count) => upTo(count).map((k) => state[`prior${k}`] ?? 1 - (state.prior0 ?? 0.5));

// When one prior moves, the others keep their proportions and fill the rest.
function followPriors(before, changes) {
  const names = Object.keys(before).filter((name) => name.startsWith("prior"));
  const moved = names.find((name) => name in changes);
  const others = moved ? names.filter((name) => name !== moved) : [];
  const whole = total(others.map((name) => before[name]));
  return Object.fromEntries(others.map((name) => [name, (before[name] * (1 - changes[moved])) / whole]));
}

// From the joint probability of each class and decision, with rejection last.
function outcomeReadouts(joint, loss, places, spell = fixed) {
  const sumOver = (weight) => total(joint.flatMap((row, k) => row.map((mass, decided) => mass * weight(k, decided))));
  return {
    error: spell(sumOver((k, decided) => decided !== k && decided < joint.length), places),
    rejected: spell(sumOver((_, decided) => decided === joint.length), places),
    risk: loss && number(sumOver((k, decided) => loss[k][decided] ?? 0), places),
  };
}
