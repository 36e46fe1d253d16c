// The explorer of normal classes in the plane. It gives the frames of jobs/shared/models/plane.py.

function bellLog({ x, y, sx, sy, rho }, weight) {
  const rest = 1 - rho * rho;
  const constant = Math.log(weight / (sx * sy * Math.sqrt(rest)));
  return (atX, atY) => {
    const u = (atX - x) / sx;
    const v = (atY - y) / sy - rho * u;
    return constant - (u * u + (v * v) / rest) / 2;
  };
}

// Walks along the edges between unlike nodes, and bisects each for its point.
function traceRings(decideAt, [low, high], nodes) {
  const steps = [[1, 0], [0, 1], [-1, 0], [0, -1]];
  const along = (axis, at) => low[axis] + ((high[axis] - low[axis]) * clamp(at, 0, nodes - 1)) / (nodes - 1);
  const place = (i, j) => [along(0, i), along(1, j)];
  const indices = upTo(nodes);
  const grid = indices.map((i) => indices.map((j) => decideAt(along(0, i), along(1, j))));
  const same = (k, i, j) => grid[i]?.[j] === k;

  function crossing(k, i, j, [di, dj]) {
    let [inside, outside] = [0, 1];
    for (let round = 0; round < 6; round++) {
      const middle = (inside + outside) / 2;
      [inside, outside] = decideAt(...place(i + di * middle, j + dj * middle)) === k ? [middle, outside] : [inside, middle];
    }
    return place(i + di * inside, j + dj * inside);
  }

  const [passed, rings] = [new Uint8Array(4 * nodes * nodes), []];
  function walk(k, i, j, turn) {
    const points = [];
    while (!passed[4 * (i * nodes + j) + turn]++) {
      const [out, on] = [steps[turn], steps[(turn + 1) % 4]];
      points.push(crossing(k, i, j, out));
      if (!same(k, i + on[0], j + on[1])) turn = (turn + 1) % 4;
      else if (!same(k, i + on[0] + out[0], j + on[1] + out[1])) [i, j] = [i + on[0], j + on[1]];
      else [i, j, turn] = [i + on[0] + out[0], j + on[1] + out[1], (turn + 3) % 4];
    }
    if (points.length) rings.push({ k, points: [...points, points[0]] });
  }
  grid.forEach((column, i) => column.forEach((k, j) => same(k, i + 1, j) || walk(k, i, j, 0)));
  return rings;
}

function ringRows(rings, decisions) {
  return rings.flatMap(({ k, points }, ring) => {
    const [x, y] = rings.find((each) => each.k === k).points[0];
    return [...points.map((point) => ({ decision: decisions[k], ring, x: point[0], y: point[1] })), { decision: decisions[k], ring: -1, x, y }];
  });
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

// A sunflower of points over each class. Every point counts for all classes, by their posteriors there.
function integratePlane(bells, priors, logsAt, loss) {
  const count = 16000;
  const joint = bells.map(() => upTo(bells.length + 1).fill(0));
  bells.forEach(({ x, y, sx, sy, rho }, home) => {
    for (let at = 0; at < count; at++) {
      const inner = 1 - (at + 0.5) / count; // Wider than the class itself, so that its tails get points too.
      const radius = Math.sqrt(-6 * Math.log(inner));
      const u = radius * Math.cos(at * GOLDEN_ANGLE);
      const v = radius * Math.sin(at * GOLDEN_ANGLE);
      const logs = logsAt(x + sx * u, y + sy * (rho * u + Math.sqrt(1 - rho * rho) * v));
      const decided = decide(logs, loss);
      const top = logs[decide(logs, null)];
      let whole = 0;
      for (let k = 0; k < logs.length; k++) whole += logs[k] = Math.exp(logs[k] - top);
      const weight = (3 * priors[home] * inner * inner) / count / whole;
      for (let k = 0; k < logs.length; k++) joint[k][decided] += weight * logs[k];
    }
  });
  return joint;
}

function planeModel(data) {
  function update(state) {
    const [priors, loss] = [priorsOf(state, data.classes), lossOf(data, state)];
    const bells = priors.map((_, k) => {
      const [x, y, sx, sy, rho] = ["meanx", "meany", "sdx", "sdy", "rho"].map((name) => state[name + k]);
      return { x, y, sx, sy, rho };
    });
    const densities = bells.map((bell, k) => bellLog(bell, priors[k]));
    const logs = new Float64Array(bells.length); // Filled anew for each point.
    const logsAt = (x, y) => {
      for (let k = 0; k < logs.length; k++) logs[k] = densities[k](x, y);
      return logs;
    };
    const placed = (rows) =>
      rows.map((row) => {
        const { x, y, sx, sy, rho } = bells[data.decisions.indexOf(row.class)];
        return { ...row, x: x + sx * row.u, y: y + sy * (rho * row.u + Math.sqrt(1 - rho * rho) * row.v) };
      });
    return {
      readouts: outcomeReadouts(integratePlane(bells, priors, logsAt, loss), loss, data.places),
      datasets: {
        ...{ means: placed, contours: placed, points: placed },
        borders: () => ringRows(traceRings((x, y) => decide(logsAt(x, y), loss), data.box, data.nodes), data.decisions),
      },
    };
  }

  return { update, follow: followPriors };
}
