// For a page that holds rocreport frames: fits each to its content, passes on light or dark, and prints it.
(function () {
  "use strict";
  if (window.rocreportHost) return;
  window.rocreportHost = true;
  const frames = () => [...document.querySelectorAll("iframe.rocreport")];

  // Light text means a dark page, whichever theme or switch made it so. A canvas reads any colour space.
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  function isDark(frame) {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = getComputedStyle(frame.parentElement).color;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
    return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
  }

  function sendTheme(frame, measure) {
    const dark = isDark(frame);
    frame.style.colorScheme = dark ? "dark" : "light";
    frame.contentWindow?.postMessage({ rocreport: "theme", dark, measure }, "*");
  }
  const sendAll = (measure) => frames().forEach((frame) => sendTheme(frame, measure === true));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", sendAll);
  addEventListener("transitionend", ({ propertyName, target }) => {
    if (propertyName === "color" && target.querySelector("iframe.rocreport")) sendAll();
  });

  // A frame takes its size after the browser has jumped to a heading, or back to where the reader was.
  // Jump again, unless the reader has moved on. A place is the nearest landmark and its distance from the top.
  const landmarks = () => [...document.querySelectorAll("h1, h2, h3, h4, iframe.rocreport")];
  const topOf = (element) => (element.offsetParent ? element.getBoundingClientRect().top : Infinity);
  function savePlace() {
    const tops = landmarks().map(topOf);
    const nearest = tops.reduce((best, top, at) => (Math.abs(top) < Math.abs(tops[best]) ? at : best), 0);
    try {
      if (frames().length) sessionStorage.setItem(`rocreport ${location.href}`, JSON.stringify([nearest, tops[nearest]]));
    } catch {} // A browser that blocks cookies refuses storage too.
  }
  function savedPlace() {
    try {
      return JSON.parse(sessionStorage.getItem(`rocreport ${location.href}`));
    } catch {}
  }

  let arriving = true;
  let place = performance.getEntriesByType("navigation")[0]?.type === "navigate" ? null : savedPlace();
  for (const kind of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(kind, () => (arriving = false), { capture: true, passive: true });
  }
  addEventListener("pagehide", savePlace);
  // Instant navigation swaps pages within one document.
  addEventListener("popstate", () => ([arriving, place] = [true, savedPlace()]));
  addEventListener("click", ({ target }) => {
    if (!target.closest?.("a[href]")) return;
    savePlace();
    [arriving, place] = [true, null];
  }, true);

  function jumpAgain(frame) {
    if (!arriving) return;
    const landmark = place && landmarks()[place[0]];
    // With scrollBy, Firefox sometimes undoes one of several quick jumps.
    if (landmark) return scrollTo({ top: scrollY + topOf(landmark) - place[1], behavior: "instant" });
    const target = location.hash && document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (target && frame.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING) {
      target.scrollIntoView({ behavior: "instant" });
    }
  }

  const sized = new WeakSet();
  function resize(frame, height) {
    frame.style.height = `${Math.ceil(height) + 1}px`;
    if (!sized.has(frame)) jumpAgain(frame);
    sized.add(frame);
  }

  // A frame keeps its screen height on paper and cannot break between pages, so a copy of its markup prints instead.
  const papers = new WeakMap();
  function copyForPaper(frame, { markup, base }) {
    const root = new DOMParser().parseFromString(markup, "text/html").documentElement;
    for (const style of root.querySelectorAll("style")) {
      style.textContent = style.textContent.replaceAll(":root", "html").replace(/(\d*\.?\d+)rem\b/g, (_, size) => `${13 * size}px`);
    }
    for (const link of root.querySelectorAll("a[href]")) link.href = URL.parse?.(link.getAttribute("href"), base) ?? "";
    const copy = Object.assign(document.createElement("div"), { className: "rocreport-paper" });
    copy.attachShadow({ mode: "open" }).append(root);
    frame.after(copy);
  }
  const removeCopies = () => document.querySelectorAll(".rocreport-paper").forEach((copy) => copy.remove());
  addEventListener("afterprint", removeCopies);
  addEventListener("beforeprint", () => {
    removeCopies();
    for (const frame of frames()) if (papers.get(frame)) copyForPaper(frame, papers.get(frame));
  });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`.rocreport-paper { display: none }
    @media print { .rocreport-paper { display: block; margin: 1em 0 } iframe.rocreport:has(+ .rocreport-paper) { display: none !important } }`);
  document.adoptedStyleSheets.push(sheet);

  addEventListener("message", ({ source, origin, data }) => {
    const frame = data?.rocreport && frames().find((each) => each.contentWindow === source);
    if (!frame) return;
    // Markup from another site must not enter this page.
    const own = origin === window.origin || (location.protocol === "file:" && frame.src.startsWith("file:"));
    if (data.rocreport === "paper" && own) papers.set(frame, data);
    if (data.rocreport !== "height") return;
    if (data.height > 0) resize(frame, data.height);
    sendTheme(frame, false);
    if (own && !papers.has(frame)) {
      papers.set(frame, null);
      source.postMessage({ rocreport: "paper" }, "*");
    }
  });

  function start() {
    const watcher = new MutationObserver(sendAll);
    for (const element of [document.documentElement, document.body]) watcher.observe(element, { attributes: true });
    sendAll(true);
  }
  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
})();
