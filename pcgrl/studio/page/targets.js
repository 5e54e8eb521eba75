// Each metric beside its target: a slider for a control, and a row for any other.

import { $, clamp, html, icon, setText, update } from "./dom.js";
import { endGesture, hasBlanks, setTargets } from "./draft.js";
import { commit, setField } from "./fields.js";
import { on, state } from "./state.js";

const UNLIMITED = 1e9;
const THUMB_PIXELS = 16;
/** One a metric: its name, a function that shows it, and what that last showed. */
let views = [];

function targetOf(name) {
  const { target, ceiling } = state.frame.metrics[name];
  if (!Object.hasOwn(state.draft.targets, name)) return target;
  // What was typed is shown as typed, even past all that the metric can be.
  const [low, high] = state.draft.targets[name];
  return [low, high >= UNLIMITED && low < ceiling ? ceiling : high];
}

/** Its rows, and the targets that it was made for. A held level was made for none but those that the designer set. */
export function levelInHand() {
  const asked = ([name, [low, high]]) => low > 0 || high < state.frame.metrics[name].ceiling;
  const names = state.game.metrics.filter((name) => !state.draft.isHeld || Object.hasOwn(state.draft.targets, name));
  const targets = names.map((name) => [name, targetOf(name)]).filter(asked);
  // Just after a reseed, the board still shows the level before.
  const { rows } = hasBlanks(state.draft.rows, state.game) ? state.frame : state.draft;
  return { rows, targets: Object.fromEntries(targets) };
}

export function spell([low, high], ceiling = UNLIMITED) {
  if (low === high) return `${low}`;
  if (high === ceiling || high >= UNLIMITED) return low > 0 ? `${low}+` : "any";
  return `${low}..${high}`;
}

function parse(text) {
  if (/^\s*(any)?\s*$/i.test(text)) return [0, UNLIMITED];
  const match = /^\s*(\d{1,9})\s*(?:(\.\.|[-–+])\s*(\d{1,9})?)?\s*$/.exec(text);
  if (!match) throw new Error(`A target is a whole number or a range, such as 40, 40..50 or 40+, not "${text}".`);
  const [low, high] = [Number(match[1]), Number(match[2] ? (match[3] ?? UNLIMITED) : match[1])];
  if (low > high) throw new Error(`The range ${low}..${high} is empty: write the low end first.`);
  return [low, high];
}

/** The value, the target's field and the tick that both kinds of view have. */
function reading(name, holder) {
  const now = html("span", { class: "now" });
  const field = html("input", {
    type: "text",
    class: "target",
    "aria-label": `${name} target`,
    title: "40, 40..50 or 40+",
  });
  field.addEventListener("change", () => commit([field], () => setTargets({ [name]: parse(field.value) })));
  function show() {
    const { ceiling } = state.frame.metrics[name];
    const value = state.game.fileError ? null : state.frame.metrics[name].value;
    const [low, high] = targetOf(name);
    const isFree = low === 0 && high >= ceiling;
    setText(now, value ?? "?");
    setField(field, spell([low, high], ceiling));
    holder.classList.toggle("free", isFree);
    holder.classList.toggle("met", !isFree && value !== null && low <= value && value <= high);
  }
  holder.dataset.metric = name;
  return { now, field, mark: icon("check", "mark"), show };
}

function row(name) {
  const element = html("tr");
  const { now, field, mark, show } = reading(name, element);
  element.append(html("th", { scope: "row", title: name }, name), html("td", {}, now, mark), html("td", {}, field));
  $("metrics").tBodies[0].append(element);
  return show;
}

function slider(name) {
  const element = html("div", { class: "control" });
  const shared = reading(name, element);
  const thumbs = [0, 1].map(() => html("input", { type: "range" }));
  const [rail, least, most] = [html("div", { class: "rail" }), html("span"), html("span")];
  const track = html("div", { class: "track" }, rail, ...thumbs);
  const ranged = html("input", { type: "checkbox", "aria-label": `${name} as a range` });
  let dragged = null;
  // Thumbs that meet still make a range, until the target is set some other way.
  let narrowed = null;

  /** A range has one more notch, which stands for no upper end. */
  function scale() {
    const [low, high] = state.frame.metrics[name].span;
    return [low, high + ranged.checked];
  }

  function move(end, value) {
    const top = state.frame.metrics[name].span[1];
    let [low, high] = targetOf(name);
    if (!ranged.checked) low = high = value;
    else if (end === 0) low = Math.min(value, high, top);
    else high = value > top ? UNLIMITED : Math.max(value, low);
    narrowed = ranged.checked && low === high ? low : null;
    if (String([low, high]) === String(targetOf(name))) show();
    else setTargets({ [name]: [low, high] }, `slide ${name}`);
  }

  // Two stacked inputs cannot share a pointer, so the track takes it and they take only the keyboard.
  function drag(event) {
    const [[low, high], box] = [scale(), track.getBoundingClientRect()];
    const share = (event.clientX - box.left - THUMB_PIXELS / 2) / (box.width - THUMB_PIXELS);
    const value = low + clamp(share, 0, 1) * (high - low);
    dragged ??= ranged.checked && 2 * value > thumbs[0].valueAsNumber + thumbs[1].valueAsNumber ? 1 : 0;
    move(dragged, Math.round(value));
  }
  track.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    track.setPointerCapture(event.pointerId);
    endGesture();
    drag(event);
    thumbs[dragged].focus({ focusVisible: false });
  });
  track.addEventListener("pointermove", (event) => dragged !== null && drag(event));
  track.addEventListener("lostpointercapture", () => (dragged = null));
  thumbs.forEach((thumb, end) => {
    thumb.addEventListener("input", () => move(end, thumb.valueAsNumber));
    thumb.addEventListener("blur", () => dragged === null && endGesture());
  });

  ranged.addEventListener("change", () => {
    const { value, span } = state.frame.metrics[name];
    const [low, high] = targetOf(name);
    const reach = Math.max(1, Math.round((span[1] - span[0]) / 16));
    const point = clamp(value ?? low, low, high);
    narrowed = null;
    setTargets({
      [name]: ranged.checked ? [Math.max(Math.min(low, span[0]), low - reach), high + reach] : [point, point],
    });
  });

  function show() {
    shared.show();
    const { value, span, ceiling } = state.frame.metrics[name];
    const target = targetOf(name);
    ranged.checked = target[0] !== target[1] || target[0] === narrowed;
    const [low, high] = scale();
    thumbs.forEach((thumb, end) => {
      update(thumb, {
        min: low,
        max: high,
        value: clamp(target[end], low, high),
        hidden: end === 1 && !ranged.checked,
        ariaLabel: ranged.checked ? `${name}, ${["least", "most"][end]}` : name,
        ariaValueText: spell(target, ceiling),
      });
    });
    for (const [key, at] of Object.entries({ low: target[0], high: target[1], now: value ?? low })) {
      rail.style.setProperty(`--${key}`, `${100 * clamp((at - low) / (high - low || 1), 0, 1)}%`);
    }
    setText(least, low);
    setText(most, ranged.checked ? `${span[1]}+` : high);
  }

  const title = html("span", { class: "name", title: name }, name);
  element.append(
    html(
      "div",
      { class: "top" },
      title,
      shared.mark,
      shared.now,
      html("span", { class: "arrow", "aria-hidden": true }, "→"),
      shared.field,
    ),
    track,
    html("div", { class: "scale" }, least, html("label", { class: "switch" }, ranged, "Range"), most),
  );
  $("sliders").append(element);
  return show;
}

on("game", () => {
  const { metrics, sliders } = state.game;
  const others = metrics.filter((name) => !sliders.includes(name));
  $("sliders").replaceChildren();
  $("metrics").tBodies[0].replaceChildren();
  $("metrics").hidden = !others.length;
  views = [...sliders, ...others].map((name) => ({ name, show: sliders.includes(name) ? slider(name) : row(name) }));
});
on("frame draft", () => {
  const isReady = state.frame && state.game.key === state.draft.generator;
  for (const id of ["sliders", "metrics"]) $(id).toggleAttribute("inert", !isReady);
  for (const view of isReady ? views : []) {
    const shown = JSON.stringify([state.frame.metrics[view.name], targetOf(view.name)]);
    if (shown !== view.shown) view.show();
    view.shown = shown;
  }
});
