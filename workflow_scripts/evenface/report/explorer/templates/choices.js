// From what the reader chose to a step of some view. Nothing here touches the page.
//
// A choice is kept as it was made, and is read anew for each view. Were it rounded to each view's
// steps in turn, it would creep. A `scene` has a `method`, a `view` and that view's `curves`.

function curvesOf(view) {
  return { fmr: view.fmr.map(expanded), fnmr: view.fnmr.map(expanded) };
}

function choiceAt({ method, view, curves }, step, mark) {
  const [threshold, rule] = [view.thresholds[step], view.rules[step]];
  return { method, threshold, rule, target: mark?.target, fmr: curves.fmr[0].rates[step] };
}

// Returns the view's mark for a target, or else for a threshold of the user's own.
function markFor(view, { target, threshold }) {
  return view.marks.find((mark) => (target
    ? mark.target === target
    : mark.target === null && view.thresholds[mark.step] === threshold));
}

// Another breakdown keeps the threshold. Another calibrator has another scale, and keeps the FMR.
function placeOf({ method, view, curves }, choice) {
  const sameScale = method === choice.method;
  const mark = (sameScale || choice.target) && markFor(view, choice);
  if (mark) return { step: mark.step, mark };
  if (sameScale) return { step: stepNear(view, choice.threshold, choice.rule) };
  const step = curves.fmr[0].rates.findIndex((rate) => rate <= choice.fmr);
  return { step: step < 0 ? view.thresholds.length - 1 : step };
}

function stepNear(view, threshold, rule) {
  const exact = view.thresholds.findIndex((value, step) => value === threshold && view.rules[step] === rule);
  const distances = view.thresholds.map((value) => Math.abs(value - threshold));
  return exact < 0 ? distances.indexOf(Math.min(...distances)) : exact;
}

// Returns the step that keeps a `rate` within a `limit` at the least cost in the other rate, with a
// `text` on it, or else a `refusal`. `whom` is "groups" or "everyone".
function stepFor({ view, curves }, { rate, whom, limit }) {
  if (!(limit > 0 && limit < 1)) {
    return { refusal: "Give a rate above 0% and below 100%, such as 0.1% or 1 in 1,000." };
  }
  const asked = `${rounded(100 * limit, 10)}%`, all = curves[rate];
  if (limit * all[0].pairs < 1) {
    return { refusal: `${whole(all[0].pairs)} pairs are too few to measure a rate of ${asked}.` };
  }
  const groups = [...view.names.keys()].filter((cell) => view.compared[cell]);
  const cells = whom === "groups" ? groups : [0];
  const measured = cells.filter((cell) => all[cell].pairs);
  if (!measured.length) return { refusal: "No group is shown here. Choose 'overall'." };

  const within = (step) => measured.every((cell) => all[cell].rates[step] <= limit);
  const steps = [...view.thresholds.keys()].filter(within);
  if (!steps.length) return { refusal: `No threshold in this file keeps to ${asked}.` };
  const targeted = rate === "fmr" && whom === "everyone" && markFor(view, { target: limit });
  const step = targeted ? targeted.step : steps.at(rate === "fmr" ? 0 : -1);
  const mark = targeted || view.marks.find((other) => other.step === step);

  const other = rate === "fmr" ? "fnmr" : "fmr", price = curves[other];
  const cost = (cell) => price[cell].rates[step];
  const [worst] = groups.filter((cell) => cost(cell) > 0).sort((a, b) => cost(b) - cost(a));
  // A rate that is too low to measure is still well within the limit, if there are pairs enough.
  const unsure = cells.filter((cell) => all[cell].pairs * limit < FEWEST_ERRORS ||
    (all[cell].supported[step] !== "1" && all[cell].rates[step] > limit / 10));
  const names = unsure.slice(0, 3).map((cell) => `'${view.names[cell]}'`).join(", ");
  const text = [
    `On these pairs, ${whom === "groups" ? "no group shown is" : "the overall rate is not"} above ${asked}.`,
    "With other people, it may be higher.",
    unsure.length && `There is too little data to rely on it for ${names}` +
      (unsure.length > 3 ? ` and ${unsure.length - 3} more.` : "."),
    whom === "groups" && view.withheld && "The groups that are too small to show may be above it.",
    `The price: ${percent(cost(0))} ${other === "fmr" ? "wrong matches" : "wrong rejections"} overall` +
      (worst ? `, and ${percent(cost(worst))} for '${view.names[worst]}'.` : "."),
  ];
  return { step, mark, text: text.filter(Boolean).join(" ") };
}
