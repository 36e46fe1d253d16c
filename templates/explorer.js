// Ties an explorer's sliders to its model, and the model's answers to the readouts and the charts.

function nearest(values, wanted) {
  return values.reduce((best, each, at) => (Math.abs(each - wanted) < Math.abs(values[best] - wanted) ? at : best), 0);
}

function startExplorer(element, redraw) {
  const { data, stops } = JSON.parse(element.querySelector("script").textContent);
  const model = { cutoff: cutoffModel, regions: regionsModel }[element.dataset.script](data, stops);
  const controls = [...element.querySelectorAll("[data-control]")].map((control, at) => ({
    name: control.dataset.control,
    stops: stops[at],
    slider: control.querySelector("[type=range]"),
    typed: control.querySelector("[type=number]"),
    output: control.querySelector("output"),
  }));
  const authors = Object.fromEntries(controls.map((each) => [each.name, each.stops[each.slider.defaultValue]]));
  const readouts = [...element.querySelectorAll("[data-readout]")].map((each) => [each, each.textContent]);
  let state = authors;

  function show(source) {
    const answer = model.update(state);
    for (const { name, stops: values, slider, typed, output } of controls) {
      const label = model.label(name, state[name]);
      slider.value = nearest(values, state[name]);
      slider.setAttribute("aria-valuetext", label);
      if (output) output.textContent = label;
      if (typed && typed !== source) {
        typed.value = Number(state[name].toPrecision(data.digits));
        typed.removeAttribute("aria-invalid");
      }
    }
    for (const [readout, original] of readouts) {
      const name = readout.dataset.readout;
      const untouched = state === authors && name !== "advice";
      readout.textContent = untouched ? original : (answer.readouts[name] ?? original);
    }
    redraw(state === authors ? null : answer);
  }

  function set(changes, source) {
    state = { ...state, ...changes, ...model.follow?.(state, changes) };
    show(source);
  }

  for (const { name, stops: values, slider, typed } of controls) {
    slider.addEventListener("input", () => set({ [name]: values[slider.value] }));
    typed?.addEventListener("input", () => {
      const valid = typed.value !== "" && typed.validity.valid;
      typed.setAttribute("aria-invalid", String(!valid));
      if (valid) set({ [name]: typed.valueAsNumber }, typed);
    });
    typed?.addEventListener("blur", () => show());
  }
  element.querySelector("[data-action=best]")?.addEventListener("click", () => set(model.best(state)));
  element.querySelector("[data-action=reset]").addEventListener("click", () => {
    state = authors;
    show();
  });
  show();
  return model.drag && ((x) => set(model.drag(x)));
}
