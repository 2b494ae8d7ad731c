// One statement: its whole text, what would make it cheaper, its figures, its plan and its subgraph.
// The page's address names it, so that it can be linked to and Back closes it.

import { byId, element, fill, labelled, load } from "./elements.js";
import { COLUMNS } from "./statements.js";
import { count, counted, duration, size } from "./units.js";

const dialog = byId("details");
const KINDS = { read: "Query", write: "Write", other: "Statement" };
const SERVED = [
  ["hits", "Hits", count],
  ["misses", "Misses", count],
  ["uncached", "Uncached", count],
];

export function setUpDetails(reload) {
  addEventListener("hashchange", reload);
  byId("close").onclick = dialog.oncancel = close;
  dialog.onclick = ({ target }) => target === dialog && close();
}

/** The address changes at once, or an update that is on its way would open the dialog again. */
function close() {
  history.pushState(null, "", location.pathname);
  dialog.close();
}

export async function refreshDetails() {
  const address = location.hash;
  if (!address) return dialog.close();
  const details = await load("statement.json", address.slice(1));
  if (address !== location.hash) return;
  const { database, kind, text } = details?.total ?? {
    kind: "other",
    text: "It is no longer listed.",
  };
  fill(
    byId("details-title"),
    KINDS[kind],
    database && " in ",
    database && element("bdi", database),
  );
  fill(byId("details-text"), text);
  for (const section of [advice, figures, plan, subgraph]) {
    fill(byId(section.name), ...(details ? section(details) : []));
  }
  if (!dialog.open) dialog.showModal();
}

function advice({ advice, recent, total }) {
  const items = advice.map(({ cause, remedy, sql }) =>
    element(
      "div.advice",
      element("b", cause),
      element("p", remedy),
      sql && element("pre", `${sql};`),
    ),
  );
  const { hits, calls } = recent.calls ? recent : total;
  const verdict =
    hits > calls / 2 ? "Nothing: a view answers it from memory." : "Nothing stands out.";
  const running =
    total.running_seconds &&
    element(
      "div.advice",
      element("b", `A call has been running for ${duration(total.running_seconds)}.`),
      element("p", "SHOW PROCESSLIST gives its session, and KILL QUERY ends it."),
    );
  return [
    element("h3", "What would make it cheaper"),
    running,
    ...items,
    !items.length && !running && element("p.advice.none", verdict),
  ];
}

function figures({ recent, total }) {
  const columns = total.kind === "read" ? [...COLUMNS, ...SERVED] : COLUMNS.slice(0, -1);
  const row = (name, period) => [
    name,
    ...columns.map(([field, , format]) => format(period.calls ? period[field] : null)),
  ];
  const headings = ["", ...columns.map(([, heading]) => heading)];
  return [
    element("h3", "Figures"),
    table(headings, [row("Last minute", recent), row("Since start", total)]),
  ];
}

function plan({ plan, total }) {
  if (!plan.length && total.kind !== "read") return [];
  const rows = plan.map(([operator, ...rest]) => [operator.slice(2), ...rest]);
  return [
    element("h3", "Plan"),
    rows.length
      ? table(["Operator", "Maintenance", "Detail"], rows)
      : element("p.note", "It has no plan here now. One is made when it next runs on this server."),
  ];
}

function subgraph({ graph, total, keys, bytes, write_seconds }) {
  const title = element(
    "h3",
    total.kind === "read" ? "Its dataflow" : "The views that it keeps up to date",
  );
  if (!graph)
    return total.kind === "read"
      ? [title, element("p.note", "It has no view, so each call reads storage.")]
      : [];
  const upkeep = write_seconds ? `, and have spent ${duration(write_seconds)} here` : "";
  const summary = `${counted(keys, "key")} in ${size(bytes)}. Writes flow to the right${upkeep}.`;
  const drawing = new DOMParser().parseFromString(graph, "image/svg+xml").documentElement;
  return [title, element("p.note", summary), element("div.card.scroll", drawing)];
}

function table(headings, rows) {
  const head = element("thead", element("tr", ...headings.map((text) => element("th", text))));
  const cells = (row) => row.map((text, place) => labelled(element("td", text), headings[place]));
  const body = element("tbody", ...rows.map((row) => element("tr", ...cells(row))));
  return element("div.card.scroll", element("table", head, body));
}
