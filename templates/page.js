// Turns each pre-drawn chart live as it scrolls into view. If that fails, the pre-drawn one stays.

let unpacking;
function loadVega() {
  unpacking ??= (async () => {
    const packed = document.getElementById("vega");
    if (!packed) return; // A site's frames get Vega in the same file as this script.
    const bytes = Uint8Array.from(atob(packed.textContent), (character) => character.charCodeAt(0));
    const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    document.head.append(Object.assign(document.createElement("script"), { textContent: text }));
  })();
  return unpacking;
}

const tooltip = Object.assign(document.createElement("dl"), { className: "tooltip", hidden: true });
document.body.append(tooltip);
addEventListener("scroll", () => (tooltip.hidden = true), { passive: true });

function showTooltip(_, event, __, value) {
  tooltip.hidden = value == null || value === "";
  if (tooltip.hidden) return;
  const part = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  const entries = typeof value === "object" ? Object.entries(value) : [["", value]];
  tooltip.replaceChildren(...entries.flatMap(([name, text]) => [part("dt", name), part("dd", text)]));
  const { clientWidth, clientHeight } = document.documentElement;
  const below = event.clientY + 14 + tooltip.offsetHeight < clientHeight;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${below ? event.clientY + 14 : event.clientY - 14 - tooltip.offsetHeight}px`;
}

function startFigure(figure) {
  const charts = new Map();
  let answer = null;

  // Runs are queued, since Vega must not start one while another is under way.
  function refresh(chart) {
    if (chart.waiting) return;
    chart.waiting = true;
    chart.done = chart.done.then(() => {
      chart.waiting = false;
      const changed = answer?.datasets ?? {};
      for (const name of Object.keys(changed)) if (name in chart.rows) chart.touched.add(name);
      for (const name of chart.touched) {
        const rows = structuredClone(chart.rows[name]);
        chart.view.data(name, changed[name]?.(rows) ?? rows);
      }
      return chart.view.resize().runAsync();
    });
  }

  const explorer = figure.querySelector(".explorer");
  const drag =
    explorer &&
    startExplorer(explorer, (latest) => {
      answer = latest;
      charts.forEach(refresh);
    });

  function allowDragging(holder, view) {
    const move = (event) => {
      const toChart = holder.querySelector("svg > g").getScreenCTM().inverse();
      drag(view.scale("x").invert(new DOMPoint(event.clientX, event.clientY).matrixTransform(toChart).x));
    };
    holder.classList.add("draggable");
    holder.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      holder.setPointerCapture(event.pointerId);
      if (event.pointerType !== "touch") move(event); // A finger may only be starting to scroll.
    });
    holder.addEventListener("pointermove", (event) => holder.hasPointerCapture(event.pointerId) && move(event));
  }

  async function awaken(art) {
    await loadVega();
    const spec = { ...JSON.parse(art.parentNode.querySelector("script").textContent), ...JSON.parse(art.dataset.changes) };
    const rows = structuredClone(spec.datasets ?? {});
    const holder = Object.assign(document.createElement("div"), { className: "live" });
    // The log level hides Vega's warning about a layer that has no rows for now, such as no boundary.
    const options = { renderer: "svg", actions: false, ast: true, defaultStyle: false, logLevel: 1, tooltip: showTooltip };
    const { view } = await window.vegaEmbed(holder, spec, options);
    const chart = { view, rows, touched: new Set(), done: Promise.resolve() };
    charts.set(art, chart);
    if (answer) refresh(chart);
    await chart.done;
    holder.setAttribute("aria-hidden", "true"); // The chart's description stands on the element around it.
    if (drag && "cutoff" in rows) allowDragging(holder, view);
    art.append(holder);
    art.classList.add("is-live");
  }

  const waking = new Map();
  const wake = (art) => waking.get(art) ?? waking.set(art, awaken(art)).get(art);
  const watcher = new IntersectionObserver(
    (entries) => entries.filter((each) => each.isIntersecting).forEach(({ target }) => wake(target)),
    { rootMargin: "300px" },
  );
  figure.querySelectorAll(".art").forEach((art) => watcher.observe(art));

  // A chart as it stands: the author's, or else the reader's, even if it has not been in view yet.
  async function drawing(art) {
    if (!answer) return new XMLSerializer().serializeToString(art.querySelector("svg"));
    await wake(art);
    await charts.get(art).done;
    return charts.get(art).view.toSVG();
  }

  for (const button of figure.querySelectorAll("[data-save]")) {
    button.addEventListener("click", async () => {
      button.closest("details").open = false;
      const arts = [...figure.querySelectorAll(".art")].filter((each) => each.offsetParent);
      const panels = await Promise.all(arts.map(async (art) => ({ svg: await drawing(art), row: art.parentNode.offsetTop })));
      const footnote = answer ? `As set by the reader: ${answer.settings ?? "the sliders were moved"}` : (figure.dataset.title ?? "");
      await saveFigure(wholeFigure(panels, footnote), figure.dataset.name, button.dataset.save);
    });
  }
}

document.querySelectorAll("figure:has(.panel)").forEach(startFigure);

// Marks the section that is being read in the contents, and keeps its link in view.
const contents = [...document.querySelectorAll("nav a[href^='#']")].map((link) => [link, document.getElementById(decodeURIComponent(link.hash.slice(1)))]);
function markPlace() {
  const [current] = contents.findLast(([, section]) => section?.getBoundingClientRect().top < innerHeight / 3) ?? contents[0];
  if (current.ariaCurrent) return;
  for (const [link] of contents) link.ariaCurrent = link === current ? "location" : null;
  const list = current.closest("ol");
  list?.scrollTo(current.offsetLeft - 40, current.offsetTop - list.clientHeight / 2);
}
if (contents.length) {
  addEventListener("scroll", markPlace, { passive: true });
  markPlace();
}
