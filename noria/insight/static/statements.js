// The table of statements. The server searches and sorts, since it has their whole texts.

import { byId, element, fill, labelled } from "./elements.js";
import { clock, count, counted, duration, share } from "./units.js";

const PAGE_ROWS = 50;
const NOTABLE_SHARE = 0.1;

// A field of the server's rows, its heading, its format, and whether a phone leaves it out.
export const COLUMNS = [
  ["seconds", "Total time", duration],
  ["calls", "Calls", count],
  ["mean", "Mean", duration],
  ["longest", "Longest", duration, "minor"],
  ["rows", "Rows", count, "minor"],
  ["errors", "Errors", count, "minor"],
  ["hit_rate", "Hit rate", share],
];

/** What the server is asked for. */
export const view = {
  period: "recent",
  search: "",
  sort: "seconds",
  order: "descending",
  rows: PAGE_ROWS,
};

const body = document.querySelector("#statements tbody");
let rowsByAddress = new Map();

export function setUpStatements(reload) {
  const change = (changes) => {
    Object.assign(view, { rows: PAGE_ROWS }, changes);
    showSort();
    reload();
  };
  for (const [field, heading] of COLUMNS) {
    const button = element("button", heading);
    button.onclick = () => {
      const turns = view.sort === field && view.order === "descending";
      change({ sort: field, order: turns ? "ascending" : "descending" });
    };
    document.querySelector("#statements thead tr").append(element("th", button));
    byId("sort").append(new Option(`By ${heading.toLowerCase()}`, field));
  }
  byId("sort").onchange = ({ target: { value } }) =>
    change({ sort: value, order: value === "hit_rate" ? "ascending" : "descending" });
  byId("period").onchange = ({ target }) => change({ period: target.value });
  byId("search").oninput = ({ target }) => change({ search: target.value });
  byId("more").onclick = () => change({ rows: view.rows + 4 * PAGE_ROWS });
  showSort();
}

function showSort() {
  const [, ...headings] = document.querySelectorAll("#statements th");
  headings.forEach((heading, place) => {
    if (COLUMNS[place][0] === view.sort) heading.setAttribute("aria-sort", view.order);
    else heading.removeAttribute("aria-sort");
  });
  byId("sort").value = view.sort;
}

/** A statement keeps its row from one update to the next, so that a click or the focus is not lost. */
export function showStatements({ statements, matching, is_empty, totals }) {
  byId("statements").hidden = is_empty && !totals.errors;
  const most = Math.max(...statements.map((each) => each.seconds)) || 1;
  const earlier = rowsByAddress;
  rowsByAddress = new Map();
  statements.forEach((statement, place) => {
    const address = `#${new URLSearchParams({ database: statement.database, digest: statement.digest })}`;
    const row = earlier.get(address) ?? newRow(statement, address);
    rowsByAddress.set(address, row);
    update(row, statement, most);
    if (body.children[place] !== row) body.insertBefore(row, body.children[place] ?? null);
  });
  while (body.children.length > statements.length) body.lastChild.remove();
  byId("count").textContent = matching
    ? `${count(statements.length)} of ${counted(matching, "statement")}. Open one for its plan and its remedy.`
    : "No statement matches.";
  byId("more").hidden = statements.length === matching;
}

function newRow(statement, address) {
  const link = element("a", statement.text);
  link.href = address;
  const cells = COLUMNS.map(([, heading, , minor]) =>
    labelled(element(minor ? "td.minor" : "td"), heading),
  );
  const row = element("tr", element("td", link, element("p.tags")), ...cells);
  row.onclick = ({ target }) => target === link || link.click();
  return row;
}

function update(row, statement, most) {
  row.classList.toggle("idle", !statement.calls && !statement.running_seconds);
  fill(row.querySelector(".tags"), ...tags(statement));
  COLUMNS.forEach(([field, , format], place) => {
    const bar = field === "seconds" && statement.calls && shareBar(statement.seconds / most);
    fill(row.cells[place + 1], format(statement.calls ? statement[field] : null), bar);
  });
}

function shareBar(fraction) {
  const bar = element("i");
  bar.style.width = `${Math.round(100 * fraction)}%`;
  return element("div.share", bar);
}

function tags(statement) {
  const { calls, reason, dropped, errors, running_seconds } = statement;
  const tag = (colour, text) => element(`span.tag.${colour}`, text);
  const isCached = statement.hit_rate >= 1 - NOTABLE_SHARE;
  return [
    statement.database && tag("plain", element("bdi", statement.database)),
    running_seconds && tag("red", `running for ${duration(running_seconds)}`),
    statement.kind === "write" && tag("violet", "write"),
    isCached && !dropped && tag("green", "cached"),
    statement.misses > NOTABLE_SHARE * calls &&
      tag("amber", `${share(statement.misses / calls)} missed`),
    reason && tag("amber", `uncached: ${reason}`),
    dropped && tag("amber", `view dropped: ${dropped}`),
    errors && tag("red", counted(errors, "error")),
    !calls &&
      !running_seconds &&
      statement.last_seen &&
      tag("plain", `last ran at ${clock(statement.last_seen)}`),
  ];
}
