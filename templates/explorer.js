// Ties an explorer's sliders to its model, and the model's answers to the readouts and the charts.

function nearest(values, wanted) {
  return values.reduce((best, each, at) => (Math.abs(each - wanted) < Math.abs(values[best] - wanted) ? at : best), 0);
}

// A typed number as { value }, or else as { problem }, which says what to type.
function readTyped(text, { label, bounds: [low, high], isShare }) {
  const plain = text.trim().replaceAll("−", "-");
  const isPercent = isShare && plain.endsWith("%");
  const digits = isPercent ? plain.slice(0, -1) : plain;
  if (/^-?[1-9]\d{0,2}(,\d{3})+$/.test(digits)) return { problem: `${label}: leave out the comma, or type a decimal point.` };
  const value = (digits.trim() ? Number(digits.replace(",", ".")) : NaN) / (isPercent ? 100 : 1);
  if (value >= low && value <= high) return { value };
  if (isShare) {
    const meant = !isPercent && value >= 1 && value < 100 ? value : 10;
    return { problem: `${label} must lie between 0 and 1. For ${meant} percent, type ${meant}% or ${number(meant / 100)}.` };
  }
  if (Number.isNaN(value)) return { problem: `${label} must be a number.` };
  return { problem: `${label} must be ${value < low ? `at least ${number(low)}` : `at most ${number(high)}`}.` };
}

// Few digits, but enough to tell a value from the stops around it.
function spellSetting(value, stops) {
  if (Math.abs(value) >= 1e300) return number(value * Infinity);
  const middle = stops.length >> 1;
  const digits = 2 + Math.ceil(Math.log10(Math.abs(value / (stops[middle] - stops[middle - 1]))));
  return number(value, clamp(digits || 0, 4, 15)).replaceAll(",", "");
}

function readControls(element, described) {
  return [...element.querySelectorAll("[data-control]")].map((control, at) => ({
    ...described[at],
    element: control,
    name: control.dataset.control,
    label: control.querySelector("label").textContent + (control.dataset.group ? ` (${control.dataset.group})` : ""),
    slider: control.querySelector("[type=range]"),
    typed: control.querySelector("[type=text]"),
    output: control.querySelector("output"),
  }));
}

function startTyping(control, current, set, complain) {
  const { name, stops, typed } = control;
  typed.addEventListener("input", () => {
    const { value, problem } = readTyped(typed.value, control);
    typed.setAttribute("aria-invalid", String(Boolean(problem)));
    if (problem) complain(problem);
    else set({ [name]: value }, typed);
  });
  typed.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const next = event.key === "ArrowUp" ? stops.find((each) => each > current()) : stops.findLast((each) => each < current());
    if (next !== undefined) set({ [name]: next });
  });
}

// The caption and the charts' descriptions are about the author's settings. This gives a function that says
// so once the reader has others, and puts any title of the reader's in place of the author's.
// Paper gets the author's figure, so what is added is `scripted`, which is not printed.
function startCaption(figure) {
  const span = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  const heading = figure.querySelector("figcaption strong");
  const [authors, written] = [figure.dataset.title, heading?.textContent ?? ""];
  const note = span("readers scripted", "");
  const descriptions = [...figure.querySelectorAll(".art")].map((art) => [art, art.getAttribute("aria-label")]);
  return (settings, title) => {
    const told = `You have set: ${settings}.`;
    for (const [art, text] of descriptions) art.setAttribute("aria-label", settings ? `${told} With the author's settings: ${text}` : text);
    if (!heading) return;
    const at = title && authors ? written.lastIndexOf(authors) : -1;
    if (at < 0) heading.replaceChildren(written);
    else heading.replaceChildren(written.slice(0, at), span("scripted", `${title}.`), span("superseded", written.slice(at)));
    note.textContent = ` ${told} The rest of this caption and of the report is about the author's settings.`;
    if (settings) heading.after(note);
    else note.remove();
  };
}

function startExplorer(element, redraw) {
  const { data, controls: described } = JSON.parse(element.querySelector("script").textContent);
  const controls = readControls(element, described);
  const model = { cutoff: cutoffModel, regions: regionsModel, plane: planeModel }[element.dataset.script](data, controls);
  const switches = [...element.querySelectorAll("[data-switch]")];
  const authors = Object.fromEntries([
    ...controls.map((each) => [each.name, each.stops[each.slider.defaultValue]]),
    ...switches.map((each) => [each.dataset.switch, each.defaultChecked]),
  ]);
  const readouts = [...element.querySelectorAll("[data-readout]")].map((each) => [each, each.textContent]);
  const problem = element.querySelector(".problem");
  const showCaption = startCaption(element.closest("figure"));
  let state = authors;

  function spell({ name, stops, shown }) {
    return model.label?.(name, state) ?? ((state[name] === authors[name] && shown) || spellSetting(state[name], stops));
  }

  function showControl(control, source) {
    const { name, stops, slider, typed, output } = control;
    slider.value = nearest(stops, state[name]);
    slider.setAttribute("aria-valuetext", spell(control));
    if (output) output.textContent = spell(control);
    if (!typed || typed === source) return;
    typed.value = spell(control).replaceAll(",", "");
    typed.removeAttribute("aria-invalid");
  }

  function show(source) {
    const isAuthors = state === authors;
    const answer = isAuthors ? { readouts: { advice: model.advice?.(state, authors) } } : model.update(state, authors);
    controls.forEach((each) => showControl(each, source));
    switches.forEach((each) => (each.checked = state[each.dataset.switch]));
    problem.textContent = "";
    element.classList.toggle("is-moved", !isAuthors);
    element.querySelector("[data-action=best]")?.toggleAttribute("hidden", !answer.readouts.advice);
    for (const [readout, original] of readouts) readout.textContent = answer.readouts[readout.dataset.readout] ?? original;
    const isMoved = ({ name }) => state[name] !== authors[name];
    const listed = (some) => some.map((control) => `${control.label} ${spell(control)}`).join("; ");
    showCaption(listed(controls.filter(isMoved)), state.stop !== authors.stop && model.title(state));
    const stated = controls.filter((control) => isMoved(control) || control.name === "stop" || control.name === "cut");
    redraw(isAuthors ? null : { ...answer, settings: listed(stated) || undefined });
  }

  function set(changes, source) {
    state = { ...state, ...changes, ...model.follow?.(state, changes) };
    show(source);
  }

  for (const control of controls) {
    const { name, stops, slider, typed } = control;
    slider.addEventListener("input", () => set({ [name]: stops[slider.value] }));
    if (typed) startTyping(control, () => state[name], set, (text) => (problem.textContent = text));
    typed?.addEventListener("blur", () => showControl(control)); // A complaint stays, to say why the box went back.
  }
  switches.forEach((each) => each.addEventListener("change", () => set({ [each.dataset.switch]: each.checked })));
  element.querySelector(".groups")?.addEventListener("change", ({ target }) => {
    for (const { element: each } of controls) each.hidden = ![undefined, target.value].includes(each.dataset.group);
  });
  element.querySelector("[data-action=best]")?.addEventListener("click", () => set(model.best(state)));
  element.querySelector("[data-action=reset]").addEventListener("click", () => {
    state = authors;
    show();
  });
  show();
  return model.drag ? (x) => set(model.drag(x)) : null;
}
