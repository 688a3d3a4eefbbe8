// The view as the part of the address after `#`. That part is anyone's text: it is only compared
// with what the file holds, and quoted as text.

const PAUSE = 250; // milliseconds. Browsers refuse an address that changes with every move of a drag
const MENUS = { system: "study", calibrator: "method", by: "view" };
const KEYS = [...Object.keys(MENUS), "threshold", "target", "keep", "for", "within"];
let pendingAddress;

function addressOf() {
  const { view, step, mark } = state, { goal } = choices.get(state.study);
  const parts = Object.entries(MENUS).map(([key, part]) => [key, state[part].label]);
  parts.push(["threshold", view.thresholds[step]]);
  if (mark?.target) parts.push(["target", mark.target]);
  if (goal && !stepFor(state, goal).refusal) {
    parts.push(["keep", goal.rate], ["for", goal.whom], ["within", goal.limit]);
  }
  return `#${new URLSearchParams(parts)}`;
}

function writeAddress(moving) {
  clearTimeout(pendingAddress);
  if (moving) pendingAddress = setTimeout(writeAddress, PAUSE);
  else history.replaceState(null, "", addressOf());
}

// Shows the address's view. If this file has no such view, says so and shows the opening one.
function readAddress() {
  clearTimeout(pendingAddress);
  const asked = new URLSearchParams(location.hash.slice(1));
  const refusal = follow(asked);
  if (refusal) follow(new URLSearchParams());
  showChoice();
  say("stale", refusal && `This link cannot be followed: ${refusal}. It may be mistyped, or for ` +
    "another run's results. The page shows its opening view instead.", true);
}

// Opens the view and makes the choice, or returns why it cannot.
function follow(asked) {
  const quoted = (text) => `'${text.length > 60 ? `${text.slice(0, 60)}…` : text}'`;
  const odd = [...asked.keys()].find((key) => !KEYS.includes(key) || asked.getAll(key).length > 1);
  if (odd !== undefined) return `its part ${quoted(odd)} is unknown or repeated`;
  openView(...Object.keys(MENUS).map((key) => asked.get(key)));
  for (const [key, part] of Object.entries(MENUS)) {
    if (asked.has(key) && asked.get(key) !== state[part].label) {
      return `this file has no ${key === "by" ? "breakdown by" : key} ${quoted(asked.get(key))}`;
    }
  }
  const { view } = state, number = (key) => readNumber(asked.get(key) ?? "");
  let place, goal;
  if (["keep", "for", "within"].some((key) => asked.has(key))) {
    goal = { rate: asked.get("keep"), whom: asked.get("for"), limit: number("within") };
    const known = RATES.includes(goal.rate) && ["groups", "everyone"].includes(goal.whom);
    place = known && stepFor(state, goal);
    if (!known || place.refusal) return "no threshold here keeps the rate that it asks for";
  } else if (asked.has("target")) {
    const mark = markFor(view, { target: number("target") });
    if (!mark) return `this file has no target of ${quoted(asked.get("target"))}`;
    place = { step: mark.step, mark };
  } else if (asked.has("threshold")) {
    const mark = markFor(view, { threshold: number("threshold") });
    place = { step: mark?.step ?? view.thresholds.indexOf(number("threshold")), mark };
  }
  if (asked.has("threshold") && view.thresholds[place.step] !== number("threshold")) {
    return `this file has no such view at a threshold of ${quoted(asked.get("threshold"))}`;
  }
  choices.set(state.study, place ? { ...choiceAt(state, place.step, place.mark), goal } : opening(state.study));
}
