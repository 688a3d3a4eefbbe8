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

function rounded(value, digits, fewest = 1) {
  return value.toLocaleString("en-US", { minimumSignificantDigits: fewest, maximumSignificantDigits: digits });
}

function whole(count) {
  return count.toLocaleString("en-US");
}
