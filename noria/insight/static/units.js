// Quantities, as short as people like to read them. Null is shown as a dash.

const orDash = (format) => (value) => (value === null ? "–" : format(value));
const rounded = (value) => Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString("en");

export const count = orDash((value) =>
  value < 1e6
    ? value.toLocaleString("en")
    : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }),
);

export const rate = orDash((value) => (value < 10 ? rounded(value) : count(Math.round(value))));

export const share = orDash((value) => `${Math.floor(value * 1000) / 10}%`);

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const duration = orDash((seconds) => {
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
    [1, "s"],
    [1e-3, "ms"],
  ];
  const [length, unit] = units.find(([length]) => seconds >= length) ?? [1e-6, "µs"];
  return seconds ? `${rounded(seconds / length)}\u00a0${unit}` : "0";
});

export const size = orDash((bytes) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  while (bytes >= 1000 && units.length > 1) {
    bytes /= 1024;
    units.shift();
  }
  return `${rounded(bytes)}\u00a0${units[0]}`;
});

export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString();
