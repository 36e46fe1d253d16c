// Saving a figure as it stands, and copying the methods. Neither needs a network.

function svgElement(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function wrapped(text, font, room) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    if (lines.length && ruler.measureText(`${lines.at(-1)} ${word}`).width <= room) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

// One picture of the panels, in the rows that they have on the page, above a footnote.
function wholeFigure(panels, footnote) {
  const [gap, family] = [12, "Helvetica, Arial, 'Liberation Sans', sans-serif"];
  const parts = [];
  let [x, y, width, height] = [0, 0, 0, 0];
  panels.forEach(({ svg, row }, at) => {
    if (at && row !== panels[at - 1].row) [x, y] = [0, height + gap];
    const chart = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    const [wide, tall] = ["width", "height"].map((name) => Number(chart.getAttribute(name)));
    parts.push(svgElement("g", { transform: `translate(${x},${y})` }));
    parts.at(-1).append(...chart.childNodes);
    [width, height] = [Math.max(width, x + wide), Math.max(height, y + tall)];
    x += wide + gap;
  });
  for (const line of wrapped(footnote, `13px ${family}`, width - 12)) {
    height += 18;
    parts.push(svgElement("text", { x: 6, y: height - 5, "font-family": family, "font-size": 13, fill: "#566173" }, line));
  }
  const whole = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
  whole.append(svgElement("rect", { width, height, fill: "#fff" }), ...parts);
  return new XMLSerializer().serializeToString(whole);
}

async function toPng(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

async function saveFigure(svg, name, kind) {
  const blob = kind === "png" ? await toPng(svg) : new Blob([svg], { type: "image/svg+xml" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: `${name}.${kind}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(source.innerText);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}
