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
      if (chart.cut) chart.view.signal("cut", answer?.cut ?? chart.cut.value);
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
    const cut = spec.params?.find((each) => each.name === "cut");
    const chart = { view, rows, cut, touched: new Set(), done: Promise.resolve() };
    charts.set(art, chart);
    if (answer) refresh(chart);
    await chart.done;
    holder.setAttribute("aria-hidden", "true"); // The chart's description stands on the element around it.
    if (drag && (cut || "errors" in rows)) allowDragging(holder, view);
    art.append(holder);
    art.classList.add("is-live");
  }

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((each) => each.isIntersecting)) {
        watcher.unobserve(target);
        awaken(target);
      }
    },
    { rootMargin: "300px" },
  );
  figure.querySelectorAll(".art").forEach((art) => watcher.observe(art));

  for (const button of figure.querySelectorAll("[data-save]")) {
    button.addEventListener("click", async () => {
      const panel = button.closest(".panel");
      const art = [...panel.querySelectorAll(".art")].find((each) => each.offsetParent);
      const changed = answer && charts.get(art);
      const svg = changed ? await changed.view.toSVG() : new XMLSerializer().serializeToString(art.querySelector("svg"));
      await saveChart(svg, panel.dataset.name, button.dataset.save);
    });
  }
}

document.querySelectorAll("figure:has(.panel)").forEach(startFigure);

// In a frame, tell the host how tall the page is, and take light or dark from it.
if (parent !== window) {
  const measure = () => parent.postMessage({ rocreport: "height", height: document.body.getBoundingClientRect().height }, "*");
  new ResizeObserver(measure).observe(document.body);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.rocreport !== "theme") return;
    document.documentElement.dataset.theme = data.dark ? "dark" : "light";
    if (data.measure) measure();
  });
}
