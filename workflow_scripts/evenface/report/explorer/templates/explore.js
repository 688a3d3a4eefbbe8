// The controls and the table. All text goes into the page as text, never as markup.

const $ = (id) => document.getElementById(id);
const RATES = ["fmr", "fnmr"];
const RULES = { ">": "above", ">=": "at least", "<": "below", "<=": "at most" };

// `mark` is the study's own threshold that the step was chosen as, if any.
const state = { study: null, method: null, view: null, curves: null, step: 0, mark: null };
// For each study, what the reader last chose there. The menus read it and never change it.
const choices = new Map();
let studies, charts;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Fills a menu, and returns the entry with this label, or else the first.
function offer(menu, entries, label) {
  const chosen = Math.max(entries.findIndex((entry) => entry.label === label), 0);
  menu.replaceChildren(...entries.map((entry) => new Option(entry.label, entry.label)));
  Object.assign(menu, { selectedIndex: chosen, disabled: entries.length < 2 });
  return entries[chosen];
}

function openView(study, method, view) {
  state.study = offer($("study"), studies, study);
  state.method = offer($("method"), state.study.methods, method);
  state.view = offer($("view"), state.method.views, view);
  state.curves = curvesOf(state.view);
  layOut();
}

// Returns the choice at which a study opens: its own threshold, or else the target in view.
function opening(study, target) {
  const [raw] = study.methods, [view] = raw.views;
  const shared = "target" in study.opening && target && markFor(view, { target });
  const mark = shared || markFor(view, study.opening) || view.marks[0];
  return choiceAt({ method: raw, view, curves: curvesOf(view) }, mark?.step ?? 0, mark);
}

function onMenu() {
  const target = state.mark?.target;
  openView($("study").value, $("method").value, $("view").value);
  if (!choices.has(state.study)) choices.set(state.study, opening(state.study, target));
  showChoice();
  writeAddress();
}

function choose(step, mark, { goal, moving } = {}) {
  choices.set(state.study, { ...choiceAt(state, step, mark), goal });
  showChoice();
  writeAddress(moving);
}

function slideTo(step) {
  choose(step, state.view.marks.find((mark) => mark.step === step), { moving: true });
}

function showChoice() {
  const choice = choices.get(state.study), { goal } = choice;
  const met = goal && stepFor(state, goal);
  const { step, mark } = goal && !met.refusal ? met : placeOf(state, choice);
  moveTo(step, mark);
  if (goal) [$("rate").value, $("whom").value] = [goal.rate, goal.whom];
  $("limit").value = goal ? `${rounded(100 * goal.limit, 10)}%` : "";
  say("outcome", goal && (met.refusal ?? met.text), met?.refusal);
  say("stale", "");
  $("link").href = addressOf();
}

function say(id, text, refused) {
  Object.assign($(id), { textContent: text || "", hidden: !text, className: refused ? "warning" : "" });
  if (id === "outcome") $("limit").ariaInvalid = Boolean(refused);
}

function onGoal(event) {
  event.preventDefault();
  const typed = $("limit").value.trim();
  if (!typed && event.type !== "submit") return;
  const goal = { rate: $("rate").value, whom: $("whom").value, limit: readRate(typed) };
  const { step, mark, refusal } = stepFor(state, goal);
  if (refusal) say("outcome", `${refusal} The threshold has not moved.`, true);
  else choose(step, mark, { goal });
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
      : `Set for ${rounded(100 * mark.target, 10)}% wrong matches`;
    return element("button", { type: "button", onclick: () => choose(mark.step, mark) }, name);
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
    view.names.length > LOOK.most + 1 && `The ${LOOK.amongMany} curves with the highest rates ` +
      "at the first button's threshold are coloured, and the others are grey.",
    uncompared.includes("Not labelled") && "A pair is not labelled when the value of a photo was left blank.",
    view.failed.some(Boolean) && "The rates leave out comparisons that gave no result. No threshold " +
      "changes those, and they turn people away too.",
    method.calibrated && "Each pair is scored by a calibrator that was fitted without its fold, so " +
      "there may be fewer impostor pairs than for the raw score. To deploy a calibrator, take the " +
      "threshold that is saved with it.",
    all.some((curve) => curve.weighted) && "A weighted rate is not the quotient of its counts: the " +
      "pairs are a sample that is weighed back, or the groups are weighted to a population.",
    all.some((curve) => curve.estimated) && "Far above the targets, FMR is estimated from a sample " +
      "of the pairs. It then reads 'about', and has no count.",
  ].filter(Boolean);
}

function moveTo(step, mark) {
  Object.assign(state, { step, mark });
  const { view, curves, method } = state, threshold = view.thresholds[step];
  const place = view.marks.indexOf(mark), holds = (rate, cell) => curves[rate][cell].supported[step] === "1";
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
    if (rate === "fnmr" && view.failed[cell]) {
      box.append(element("small", { className: "failed" }, `No result: ${percent(view.failed[cell])}`));
    }
  }));
  for (const rate of RATES) charts[rate].move(step, (cell) => holds(rate, cell));
  charts.det.move(step, (cell) => RATES.every((rate) => holds(rate, cell)));
}

// Returns a rate's text, what stands beside it, and the count and interval beneath it.
function inWords(curve, step, limits, everyone) {
  const rate = curve.rates[step], errors = curve.errors[step];
  if (Number.isNaN(rate)) return ["–", "", curve.pairs ? "not in the sample" : "no pairs"];
  const beside = [
    rate > 0 && oneIn(rate),
    rate > 0 && everyone > 0 && `${rounded(rate / everyone, 2, 2)}\u00a0times everyone's`,
  ].filter(Boolean).join(" · ");
  if (errors === null) return [`about ${rounded(100 * rate, 2)}%`, beside, "estimated from a sample"];
  let count = `${whole(errors)} of ${whole(curve.pairs)} pairs${curve.weighted ? ", weighted" : ""}`;
  if (limits && limits[1] !== null) {
    const low = limits[0] < rate / 100 ? "0" : percent(limits[0]);
    count += rate ? `; likely ${low} to ${percent(limits[1])}` : `; at most ${percent(limits[1])}`;
  }
  return [rate ? percent(rate) : "none seen", beside, count];
}

async function start() {
  Bokeh.logger.set_level("warn");
  studies = await unpack($("data").textContent);
  const drag = (threshold) => slideTo(stepNear(state.view, threshold));
  charts = { fmr: new Chart($("fmr"), drag), fnmr: new Chart($("fnmr"), drag), det: new Chart($("det")) };
  readAddress();
  window.onhashchange = readAddress;
  for (const id of ["study", "method", "view"]) $(id).onchange = onMenu;
  $("slider").oninput = () => slideTo($("slider").valueAsNumber);
  $("goal").onsubmit = $("goal").onchange = onGoal;
  await Promise.all(Object.values(charts).map((chart) => chart.mount()));
  document.body.classList.add("ready");
}

start();
