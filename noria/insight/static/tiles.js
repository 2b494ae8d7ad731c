// The tiles at the top: each has a current figure, a chart of the last minutes, and totals.

import { byId, element, fill } from "./elements.js";
import { counted, duration, rate, share, size } from "./units.js";

const LEAST_SECONDS = 60;
const SHORTEST_LATENCY = 1e-5;

// A series is a field of the server's points, its colour, and its label if it has company.
const TILES = [
  {
    title: "Statements a second",
    format: rate,
    series: [
      ["reads", "blue", "reads"],
      ["writes", "violet", "writes"],
      ["others", "grey", "other"],
    ],
    figure: (now) => now.reads + now.writes + now.others,
    totals: (all) => `Since start: ${counted(all.reads, "read")}, ${counted(all.writes, "write")}`,
  },
  {
    title: "Hit rate",
    format: share,
    series: [["hit_rate", "green"]],
    top: 1,
    note: () => "of all reads of tables",
    totals: (all) => `Since start: ${share(all.hit_rate)}`,
  },
  {
    title: "Latency, p99",
    format: duration,
    series: [
      ["p99", "amber", "p99"],
      ["median", "blue", "median"],
    ],
    isLogarithmic: true,
    totals: (all) => `Since start: ${duration(all.p99)}`,
  },
  {
    title: "Errors a second",
    format: rate,
    series: [["errors", "red"]],
    isAlarming: (now) => now.errors > 0,
    note: () => "statements that failed",
    totals: (all) => `Since start: ${counted(all.errors, "error")}`,
  },
  {
    title: "Memory in caches",
    format: size,
    series: [["memory", "blue"]],
    note: (all) => `of ${size(all.budget)}, in ${counted(all.views, "view")}`,
    totals: (all) => `Since start: ${counted(all.evictions, "eviction")}`,
  },
];

export function showTiles(status) {
  fill(byId("tiles"), ...(status.is_empty ? [] : TILES.map((each) => tile(each, status))));
  byId("tiles-note").hidden = status.is_empty;
}

function tile(kind, { current, totals, history, uptime, chart_seconds }) {
  const { format, series } = kind;
  const figure = kind.figure ? kind.figure(current) : current[series[0][0]];
  const legend = kind.note
    ? [kind.note(totals)]
    : series.map(([field, colour, label]) =>
        element("span", element(`i.${colour}`, "●"), `${label} ${format(current[field])}`),
      );
  const top =
    kind.top ?? Math.max(0, ...history.flatMap((at) => series.map(([field]) => at[field])));
  const seconds = Math.min(
    Math.ceil(Math.max(uptime, 1) / LEAST_SECONDS) * LEAST_SECONDS,
    chart_seconds,
  );
  const scale = kind.isLogarithmic ? (value) => Math.log1p(value / SHORTEST_LATENCY) : Number;
  return element(
    "div.card.tile",
    element("h3", kind.title),
    element(kind.isAlarming?.(current) ? "b.alarming" : "b", format(figure)),
    element("p.note.legend", ...legend),
    element(
      "p.axis.above",
      element("span", top ? format(top) : "\u00a0"),
      kind.isLogarithmic && "log scale",
    ),
    chart(series, history, seconds, (value) => scale(value) / (scale(top) || 1)),
    element("p.axis.under", element("span", `${duration(seconds)} ago`), element("span", "now")),
    element("p.note.totals", kind.totals(totals)),
  );
}

/** `height` places a value between 0 and 1. */
function chart(series, history, seconds, height) {
  const svg = shape("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    "aria-hidden": true,
  });
  const end = history.at(-1)?.time;
  const x = (time) => 100 * (1 - (end - time) / seconds);
  const shown = history.filter((at) => end - at.time <= seconds);
  for (const [field, colour] of [...series].reverse()) {
    for (const run of unbrokenRuns(shown, field)) {
      const points = run.map((at) => [x(at.time), 100 * (1 - height(at[field]))]);
      const line = `M${points.join("L")}h0`;
      svg.append(
        shape("path", { class: `area ${colour}`, d: `${line}V100H${points[0][0]}z` }),
        shape("path", { class: `line ${colour}`, d: line }),
      );
    }
  }
  return svg;
}

/** A line has a gap wherever there was nothing to measure. */
function unbrokenRuns(points, field) {
  const runs = [[]];
  for (const point of points) {
    if (point[field] === null) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length);
}

function shape(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  return made;
}
