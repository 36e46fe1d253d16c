// For a page that holds rocreport frames: fits each to its content, and passes on light or dark.
(function () {
  "use strict";
  if (window.rocreportHost) return;
  window.rocreportHost = true;
  const frames = () => [...document.querySelectorAll("iframe.rocreport")];

  // Light text means a dark page, whichever theme or switch made it so.
  function sendTheme(frame, measure) {
    const [red, green, blue] = getComputedStyle(frame).color.match(/[\d.]+/g).map(Number);
    const dark = 0.3 * red + 0.59 * green + 0.11 * blue > 140;
    frame.style.colorScheme = dark ? "dark" : "light";
    frame.contentWindow?.postMessage({ rocreport: "theme", dark, measure }, "*");
  }
  const sendAll = (measure) => frames().forEach((frame) => sendTheme(frame, measure === true));

  addEventListener("message", ({ source, data }) => {
    const frame = data?.rocreport === "height" && frames().find((each) => each.contentWindow === source);
    if (!frame) return;
    if (data.height > 0) frame.style.height = `${Math.ceil(data.height) + 1}px`;
    sendTheme(frame, false);
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", sendAll);

  function start() {
    const watcher = new MutationObserver(sendAll);
    for (const element of [document.documentElement, document.body]) watcher.observe(element, { attributes: true });
    sendAll(true);
  }
  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
})();
