// In a frame: tell the host how tall the page is and how it prints, and take light or dark from it.

if (parent !== window) {
  // Taken before any chart comes to life, since paper gets the author's figures. What the reader unfolds prints too.
  const paper = document.documentElement.cloneNode(true);
  const copies = paper.querySelectorAll("details");
  const folds = [...document.querySelectorAll("details")].map((fold, at) => [fold, copies[at]]);
  paper.querySelectorAll("script, meta, link, base, title, .scripted, .button").forEach((part) => part.remove());
  function sendPaper() {
    for (const [fold, copy] of folds) copy.open = fold.open;
    parent.postMessage({ rocreport: "paper", markup: paper.outerHTML, base: document.baseURI }, "*");
  }

  const measure = () => parent.postMessage({ rocreport: "height", height: document.body.getBoundingClientRect().height }, "*");
  new ResizeObserver(measure).observe(document.body);
  // No observer runs in a frame that is out of view and of another origin, as every file on disk is.
  for (const kind of ["load", "resize"]) addEventListener(kind, measure);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data?.rocreport === "theme") {
      document.documentElement.dataset.theme = data.dark ? "dark" : "light";
      if (data.measure) measure();
    }
    if (data?.rocreport === "paper") {
      sendPaper();
      addEventListener("toggle", sendPaper, true);
    }
  });

  // A notebook's frame has no address of its own, so the browser would load the host into it for any link.
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href]:not([download])");
    if (!link) return;
    const address = link.getAttribute("href");
    const target = address.startsWith("#") && document.getElementById(decodeURIComponent(address.slice(1)));
    if (target) {
      event.preventDefault();
      target.closest("details")?.setAttribute("open", "");
      target.scrollIntoView();
    } else if (address.startsWith("#")) event.preventDefault();
    else link.target ||= "_blank";
  });
}
