// The explorer of normal classes in the plane. It gives the rows `bells` and `rings` of charts/plane.py.

function bellLog({ x, y, sx, sy, rho }, weight) {
  const rest = 1 - rho * rho;
  const constant = Math.log(weight / (sx * sy * Math.sqrt(rest)));
  return (atX, atY) => {
    const u = (atX - x) / sx;
    const v = (atY - y) / sy - rho * u;
    return constant - (u * u + (v * v) / rest) / 2;
  };
}

// As in stats/models/borders.py: walks along the edges between unlike nodes, and bisects each for its point.
function traceRings(decideAt, [low, high], nodes) {
  const steps = [[1, 0], [0, 1], [-1, 0], [0, -1]];
  const place = (i, j) => [i, j].map((at, axis) => low[axis] + ((high[axis] - low[axis]) * clamp(at, 0, nodes - 1)) / (nodes - 1));
  const grid = upTo(nodes).map((i) => upTo(nodes).map((j) => decideAt(...place(i, j))));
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

function ringRows(rings) {
  return rings.flatMap(({ k, points }, ring) => {
    const [x, y] = rings.find((each) => each.k === k).points[0];
    return [...points.map((point) => ({ k, ring, x: point[0], y: point[1] })), { k, ring: -1, x, y }];
  });
}

// A sunflower of points over each class. Every point counts for all classes, by their posteriors there.
function integratePlane(bells, priors, logsAt, loss) {
  const count = 16000;
  const joint = bells.map(() => upTo(bells.length + 1).fill(0));
  bells.forEach(({ x, y, sx, sy, rho }, home) => {
    for (let at = 0; at < count; at++) {
      const inner = 1 - (at + 0.5) / count; // Wider than the class itself, so that its tails get points too.
      const [radius, angle] = [Math.sqrt(-6 * Math.log(inner)), at * Math.PI * (3 - Math.sqrt(5))];
      const [u, v] = [radius * Math.cos(angle), radius * Math.sin(angle)];
      const logs = logsAt(x + sx * u, y + sy * (rho * u + Math.sqrt(1 - rho * rho) * v));
      const [decided, weight] = [decide(logs, loss), (3 * priors[home] * inner * inner) / count];
      posteriorsOf(logs).forEach((share, k) => (joint[k][decided] += weight * share));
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
    const logsAt = (x, y) => densities.map((log) => log(x, y));
    return {
      readouts: outcomeReadouts(integratePlane(bells, priors, logsAt, loss), loss, data.places),
      datasets: {
        bells: (rows) => rows.map((row) => ({ ...row, ...bells[row.k] })),
        rings: () => ringRows(traceRings((x, y) => decide(logsAt(x, y), loss), data.box, data.nodes)),
      },
    };
  }

  return { update, follow: followPriors };
}
