// Numbers as base/numbers.py writes them, so that a readout and a table agree to the digit.

const PLACES = Number(document.documentElement.dataset.digits ?? 3);

// Python rounds an exact half to the even digit; toFixed would round it up.
function decimals(value, places) {
  const [, kept, rest] = value.toFixed(100).match(new RegExp(`^(-?\\d+\\.\\d{${places}})(\\d*)$`));
  return /^50*$/.test(rest) && /[02468]\.?$/.test(kept) ? kept.replace(/\.$/, "") : value.toFixed(places);
}

function number(value, digits = 4) {
  if (Number.isNaN(value)) return "undefined";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  let text = String(Number(value.toPrecision(digits)));
  if (size >= 10 ** digits - 0.5 && size < 1e15) text = Math.round(value).toLocaleString("en-US");
  else if (size && (size < 1e-4 || size >= 1e15)) text = Number(text).toExponential().replace("+", "");
  return text.replaceAll("-", "−");
}

// The fewest decimals, from `places` to `most`, that keep a value apart from 0 and `top`. If none do, `places`.
function placesApart(value, top, places, most) {
  for (let more = places; more <= most; more++) {
    if (![0, top].includes(Number(value.toFixed(more)))) return more;
  }
  return places;
}

function fixed(value, places = PLACES) {
  if (!Number.isFinite(value) || (value && Math.abs(value) < 1e-6)) return number(value, 2);
  if (value > 0 && value < 1) places = placesApart(value, 1, places, 9);
  return decimals(value, places).replace("-", "−");
}

// As rate_readout in jobs/shared/readouts.py.
function rateReadout(rate, places = PLACES) {
  const gap = Math.min(rate, 1 - rate);
  const isNearEnd = gap > 1e-9 && gap < 1 / 10 ** Math.max(2, places - 1);
  return fixed(rate, isNearEnd ? Math.min(9, 2 - Math.floor(Math.log10(gap))) : places);
}

function percent(value) {
  if (value && value < 1e-8) return `${number(100 * value, 2)}%`;
  const places = placesApart(100 * value, 100, Math.max(0, PLACES - 2), 7);
  return `${decimals(100 * value, places)}%`;
}
