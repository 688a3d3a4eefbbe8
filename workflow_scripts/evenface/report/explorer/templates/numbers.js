// From the data that views.py packed to rates, and from rates to text.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Returns a curve with its errors and its rate at every step. An estimated step has no errors.
function expanded(curve) {
  let total = 0;
  const counted = curve.changes.map((change) => (total += change));
  const errors = [...Array(curve.estimated).fill(null), ...counted];
  const rates = errors.map((count, step) =>
    step < curve.rates.length ? (curve.rates[step] ?? NaN) : count / curve.pairs);
  return { ...curve, errors, rates, weighted: curve.rates.length > curve.estimated };
}

// Writes a rate as wording.percent does: nothing rounds to 0 or to 100%, and a tie rounds to even.
function percent(rate) {
  const value = 100 * rate, room = Math.min(value, Math.abs(100 - value));
  let decimals = room > 1e-12 ? Math.max(2, Math.ceil(-Math.log10(room))) : 2;
  if (value > 1e-12 && value < 0.1) decimals = Math.ceil(-Math.log10(value)) + 1;
  const digits = value.toFixed(decimals + 30);
  return `${/[02468]50{29}$/.test(digits) ? digits.slice(0, -30) : value.toFixed(decimals)}%`;
}

// Writes a rate as wording.one_in does.
function oneIn(share) {
  const even = (value) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));
  if (share < 0.1) {
    const count = even(1 / share), unit = 10 ** Math.max(String(count).length - 2, 0);
    return `1 in ${whole(even(count / unit) * unit)}`;
  }
  const forms = [[1, even(1 / share)], [even(10 * share), 10], [even(100 * share), 100]];
  const near = ([part, all]) => Math.abs(part / all - share) <= 0.1 * Math.min(share, 1 - share);
  const [part, all] = forms.find(near) ?? [Math.floor(1000 * share), 1000];
  return part === all ? "10 in 10" : `${part} in ${whole(all)}`;
}

// Reads `0.1`, `0,1 %` or `1 in 1,000` as a fraction. Anything else, or `1,000` alone, is NaN.
function readRate(text) {
  const odds = /^(\d+) +in +(\d+|\d{1,3}(?:,\d{3})+)$/i.exec(text);
  if (odds) return odds[1] / odds[2].replaceAll(",", "");
  const number = /^[1-9]\d*,\d{3}\b/.test(text) ? NaN : readNumber(text.replace(/ *%$/, "").replace(",", "."));
  return Number((number / 100).toPrecision(12));
}

// Unlike Number, takes no empty text for 0, and no `0x10` or `Infinity`.
function readNumber(text) {
  return /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(text) ? Number(text) : NaN;
}

function rounded(value, digits, fewest = 1) {
  return value.toLocaleString("en-US", { minimumSignificantDigits: fewest, maximumSignificantDigits: digits });
}

function whole(count) {
  return count.toLocaleString("en-US");
}
