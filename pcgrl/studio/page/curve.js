// A learning curve: scores from 0 to 1, against the frames trained.

import { html, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [270, 122, 22, 5, 17];
// Dashes tell the lines apart without their colours, and let each show where they coincide.
const PENS = [
  ["#56b4e9", "none"],
  ["#4fd1a1", "5 4"],
  ["#f2b33d", "1 4"],
  ["#d58bb5", "8 3 1 3"],
];

export const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function curve({ file, frames, lines }) {
  const last = Math.max(1, ...frames);
  const x = (at) => LEFT + ((WIDTH - LEFT) * at) / last;
  const y = (score) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - score);
  const chart = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": `Scores by frames trained, from ${file}`,
  });
  for (const score of [0, 0.5, 1]) {
    chart.append(
      svg("line", { x1: LEFT, x2: WIDTH, y1: y(score), y2: y(score) }),
      svg("text", { x: LEFT - 5, y: y(score) + 3, "text-anchor": "end" }, `${score}`),
    );
  }
  for (const [at, anchor, unit] of [
    [0, "start", ""],
    [last / 2, "middle", ""],
    [last, "end", " frames"],
  ]) {
    chart.append(svg("text", { x: x(at), y: HEIGHT - 3, "text-anchor": anchor }, compact(at) + unit));
  }
  const legend = html("ul", { class: "legend" });
  Object.entries(lines).forEach(([title, scores], index) => {
    const pen = { stroke: PENS[index][0], "stroke-dasharray": PENS[index][1] };
    const points = scores.flatMap((score, at) => (score === null ? [] : [`${x(frames[at])},${y(score)}`]));
    // The first point twice, so that a single one still shows.
    chart.append(svg("polyline", { points: [...points.slice(0, 1), ...points].join(" "), ...pen }));
    const sample = svg("svg", { "aria-hidden": true }, svg("polyline", { points: "0,3 14,3", ...pen }));
    legend.append(html("li", {}, sample, title, html("b", {}, scores.at(-1)?.toFixed(2) ?? "")));
  });
  return [chart, legend];
}
