// Building the page. Strings only ever become text nodes, so a name cannot turn into markup.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "p.note". Children that are empty are left out. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

/** A phone shows no headings, so each cell carries its own. */
export function labelled(cell, heading) {
  cell.dataset.label = heading;
  return cell;
}

/** Replaces the children only if they differ, which keeps a selection or a scroll position. */
export function fill(parent, ...children) {
  const [old, fresh] = [parent.childNodes, children.filter(Boolean)];
  fresh.forEach((child, place) => {
    const node = typeof child === "string" ? new Text(child) : child;
    if (!old[place]) parent.append(node);
    else if (!old[place].isEqualNode(node)) {
      const left = old[place].scrollLeft;
      old[place].replaceWith(node);
      if (left) node.scrollLeft = left;
    }
  });
  while (old.length > fresh.length) parent.lastChild.remove();
}

/** Null if there is no such thing. */
export async function load(path, parameters) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}
