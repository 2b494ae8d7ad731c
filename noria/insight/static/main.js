// Keeps the page up to date, and says when it last was.

import { refreshDetails, setUpDetails } from "./details.js";
import { byId, load } from "./elements.js";
import { setUpStatements, showStatements, view } from "./statements.js";
import { showTiles } from "./tiles.js";
import { clock, counted, duration } from "./units.js";

const REFRESH_MILLISECONDS = 2000;

let isPaused = false;
let updatedAt = null;
let newestRequest = 0;

async function refresh() {
  const request = ++newestRequest;
  try {
    const status = await load("status.json", view);
    if (request !== newestRequest) return;
    showServer(status);
    showTiles(status);
    showStatements(status);
    await refreshDetails();
    updatedAt = status.time;
    showFreshness(true);
  } catch (error) {
    console.warn(error);
    showFreshness(false);
  }
}

function showServer({ address, uptime, workers, connections, is_empty }) {
  const [host, port] = address;
  byId("server").textContent = [
    `Port ${port}`,
    `up for ${duration(Math.max(uptime, 1))}`,
    workers && counted(workers, "worker"),
    counted(connections, "connection"),
  ]
    .filter(Boolean)
    .join(" · ");
  byId("welcome").hidden = !is_empty;
  if (!byId("connect").textContent) {
    const name = ["0.0.0.0", "::"].includes(host) ? location.hostname : host;
    byId("connect").textContent = `mysql --host=${name} --port=${port} --user=root --password`;
  }
}

function showFreshness(isAnswered) {
  const when = updatedAt === null ? "" : clock(updatedAt);
  const label = byId("updated");
  label.textContent = isAnswered
    ? `${isPaused ? "Paused at" : "Updated"} ${when}`
    : `No answer from the server${when && ` since ${when}`}`;
  label.classList.toggle("failed", !isAnswered);
  label.classList.toggle("paused", isPaused);
  document.querySelector("main").classList.toggle("stale", !isAnswered);
}

async function keepRefreshing() {
  if (!isPaused && !document.hidden) await refresh();
  setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
}

byId("pause").onclick = ({ target }) => {
  isPaused = !isPaused;
  target.textContent = isPaused ? "Resume" : "Pause";
  refresh();
};
document.addEventListener("visibilitychange", () => isPaused || document.hidden || refresh());
setUpStatements(refresh);
setUpDetails(refresh);
keepRefreshing();
