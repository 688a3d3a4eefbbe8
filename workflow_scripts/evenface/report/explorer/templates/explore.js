// The controls and the table. All text goes into the page as text, never as markup.

const $ = (id) => document.getElementById(id);
const RATES = ["fmr", "fnmr"];
const RULES = { ">": "above", ">=": "at least", "<": "below", "<=": "at most" };

// `mark` is the study's own threshold that the step was chosen as, if any.
const state = { study: null, method: null, view: null, curves: null, step: 0, mark: null };
let studies, charts;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Fills a menu, keeps its choice if that is still on offer, and returns the chosen entry.
function offer(menu, entries, keep = true) {
  const before = menu.selectedOptions[0]?.text;
  if (keep) {
    menu.replaceChildren(...entries.map((entry) => new Option(entry.label)));
    menu.selectedIndex = Math.max([...menu.options].findIndex((one) => one.text === before), 0);
  }
  menu.disabled = entries.length < 2;
  return entries[menu.selectedIndex];
}

function choose() {
  const before = { ...state };
  state.study = offer($("study"), studies, !before.study);
  state.method = offer($("method"), state.study.methods, state.study !== before.study);
  const view = (state.view = offer($("view"), state.method.views, state.method !== before.method));
  state.curves = { fmr: view.fmr.map(expanded), fnmr: view.fnmr.map(expanded) };
  layOut();
  if (!before.view) return moveTo(view.marks[0]?.step ?? 0);
  // Another breakdown keeps the threshold. Another score has another scale, and keeps the FMR.
  const place = before.view.marks.indexOf(before.mark), target = before.mark?.target;
  const sameScore = state.method === before.method;
  const mark = sameScore ? view.marks[place] : target && view.marks.find((one) => one.target === target);
  if (mark) moveTo(mark.step, mark);
  else if (sameScore) moveTo(stepNear(before.view.thresholds[before.step]));
  else moveTo(stepWithin(before.curves.fmr[0].rates[before.step]));
}

function stepNear(threshold) {
  const distances = state.view.thresholds.map((own) => Math.abs(own - threshold));
  return distances.indexOf(Math.min(...distances));
}

// Returns the most lenient step whose overall FMR is at most this, or else the strictest.
function stepWithin(fmr) {
  const step = state.curves.fmr[0].rates.findIndex((rate) => rate <= fmr);
  return step < 0 ? state.view.thresholds.length - 1 : step;
}

function layOut() {
  const { view, curves, method } = state, looks = looksOf(view, curves);
  const [fmr, fnmr] = RATES.map((rate) => curves[rate].map((curve) => curve.rates));
  const thresholds = view.names.map(() => view.thresholds);
  for (const label of document.querySelectorAll(".score")) label.textContent = method.score;
  charts.fmr.show(thresholds, fmr, looks);
  charts.fnmr.show(thresholds, fnmr, looks);
  charts.det.show(fmr, fnmr, looks);
  // Steps run from lenient to strict, which for a distance is downwards.
  $("slider").dir = view.rules[0].startsWith("<") ? "rtl" : "ltr";
  $("slider").max = view.thresholds.length - 1;
  $("marks").replaceChildren(...view.marks.map((mark) => {
    const name = mark.target === null
      ? `Your threshold, ${view.thresholds[mark.step]}`
      : `Target FMR ${rounded(100 * mark.target, 10)}%`;
    return element("button", { type: "button", onclick: () => moveTo(mark.step, mark) }, name);
  }));
  $("heading").textContent = view.label === "group" ? "Group" : view.label;
  $("rows").replaceChildren(...view.names.map((name, cell) => {
    const pick = (which) => () => Object.values(charts).forEach((chart) => chart.pick(which));
    const heading = element("th", { scope: "row" }, swatch(looks[cell]), name);
    const row = element("tr", { onmouseenter: pick(cell), onmouseleave: pick(null) }, heading);
    row.append(element("td"), element("td"));
    return row;
  }));
  $("notes").replaceChildren(...notes().map((text) => element("li", {}, text)));
}

function swatch(look) {
  const [svg, line] = ["svg", "line"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const stroke = { stroke: look.colour, "stroke-width": look.width + 1, "stroke-dasharray": look.dash };
  for (const [name, value] of Object.entries({ x2: 34, y1: 5, y2: 5, ...stroke })) {
    line.setAttribute(name, value);
  }
  svg.append(line);
  return svg;
}

function notes() {
  const { study, method, view, curves } = state, all = [...curves.fmr, ...curves.fnmr];
  const kind = view.label === "group" ? "group" : "value";
  const few = view.withheld === 1 ? `One ${kind} has` : `${view.withheld} ${kind}s each have`;
  const uncompared = view.names.filter((_, cell) => cell && !view.compared[cell]);
  return [
    view.withheld && `Not shown: ${few.replace("One", "one")} fewer than ${FEWEST_PEOPLE} ${study.unit}, ` +
      "so a curve could point to a person. Everyone's rates include them, and the report lists them.",
    view.crowded && "This breakdown has too many values to fit in this file. The report has it.",
    view.names.length > COLOURS.length + 1 && `The ${COLOURS.length} curves with the highest rates ` +
      "at the first button's threshold are coloured, and the others are grey.",
    uncompared.includes("mixed") && "A pair is 'mixed' when its two photos differ in this respect.",
    uncompared.includes("unknown") && "A pair is 'unknown' when the value of a photo was left blank.",
    method.calibrated && "Each pair is scored by a calibrator that was fitted without its fold, so " +
      "there may be fewer impostor pairs than for the raw score. To deploy a calibrator, take the " +
      "threshold that is saved with it.",
    all.some((curve) => curve.weighted) && "A weighted rate is not the quotient of its counts: the " +
      "pairs are a sample that is weighed back, or the groups are weighted to a population.",
    all.some((curve) => curve.estimated) && "Far above the targets, FMR is estimated from a sample " +
      "of the pairs. It then reads 'about', and has no count.",
  ].filter(Boolean);
}

function moveTo(step, mark = state.view.marks.find((one) => one.step === step)) {
  Object.assign(state, { step, mark });
  const { view, curves, method } = state, threshold = view.thresholds[step];
  const place = view.marks.indexOf(mark), holds = (rate, cell) => curves[rate][cell].supported[step] === "1";
  if (document.activeElement !== $("target")) $("target").value = "";
  $("slider").value = step;
  $("slider").ariaValueText = threshold;
  [...$("marks").children].forEach((button, at) => (button.ariaPressed = at === place));
  $("rule").replaceChildren(`A pair matches when its ${method.score} is `,
    element("b", {}, `${RULES[view.rules[step]]} ${threshold}`), ".");
  [...$("rows").children].forEach((row, cell) => RATES.forEach((rate, column) => {
    const box = row.children[column + 1], curve = curves[rate][cell];
    const weak = !holds(rate, cell) && !Number.isNaN(curve.rates[step]);
    const everyone = view.compared[cell] && !weak ? curves[rate][0].rates[step] : NaN;
    const [value, beside, count] = inWords(curve, step, curve.limits[place], everyone);
    box.className = weak ? "unsupported" : "";
    box.replaceChildren(element("span", { className: "rate" }, value + (weak ? "†" : "")), " ",
      element("small", { className: "beside" }, beside), element("small", { className: "count" }, count));
  }));
  for (const rate of RATES) charts[rate].move(step, (cell) => holds(rate, cell));
  charts.det.move(step, (cell) => RATES.every((rate) => holds(rate, cell)));
}

// Returns a rate's text, what stands beside it, and the count and interval beneath it.
function inWords(curve, step, limits, everyone) {
  const rate = curve.rates[step], errors = curve.errors[step];
  if (Number.isNaN(rate)) return ["–", "", curve.pairs ? "not in the sample" : "no pairs"];
  const beside = [
    rate > 0 && rate <= 0.5 && `1 in ${rounded(1 / rate, 2)}`,
    rate > 0 && everyone > 0 && `${rounded(rate / everyone, 2, 2)} times everyone's`,
  ].filter(Boolean).join(" · ");
  if (errors === null) return [`about ${rounded(100 * rate, 2)}%`, beside, "estimated from a sample"];
  let count = `${whole(errors)} of ${whole(curve.pairs)} pairs${curve.weighted ? ", weighted" : ""}`;
  if (limits && limits[1] !== null) {
    const low = limits[0] < rate / 100 ? "0" : percent(limits[0]);
    count += rate ? `; interval ${low} to ${percent(limits[1])}` : `; at most ${percent(limits[1])}`;
  }
  return [rate ? percent(rate) : "none seen", beside, count];
}

async function start() {
  Bokeh.logger.set_level("warn");
  studies = await unpack($("data").textContent);
  const drag = (threshold) => moveTo(stepNear(threshold));
  charts = { fmr: new Chart($("fmr"), drag), fnmr: new Chart($("fnmr"), drag), det: new Chart($("det")) };
  choose();
  for (const id of ["study", "method", "view"]) $(id).onchange = choose;
  $("slider").oninput = () => moveTo($("slider").valueAsNumber);
  $("target").oninput = () => {
    const fmr = Number(($("target").valueAsNumber / 100).toPrecision(12));
    const mark = state.view.marks.find((one) => one.target === fmr);
    if (fmr >= 0) moveTo(mark?.step ?? stepWithin(fmr), mark);
  };
  await Promise.all(Object.values(charts).map((chart) => chart.mount()));
  document.body.classList.add("ready");
}

start();
