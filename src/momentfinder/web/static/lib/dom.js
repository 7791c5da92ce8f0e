// Helpers for the document. Users' text only ever enters it as textContent or as an attribute's value.

export const byId = (id) => document.getElementById(id);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const onClick = (id, act) => byId(id).addEventListener("click", () => act());

export const setIcon = (parent, name) => parent.querySelector("use").setAttribute("href", `#icon-${name}`);

/** An element with nothing to say is hidden. The same text is not set twice, or a screen reader would repeat it. */
export function showText(place, text) {
  if (place.textContent !== (text || "")) place.textContent = text || "";
  place.hidden = !text;
}

/** Set CSS variables to shares from 0 to 1, as percentages. */
export function setShares(place, shares) {
  for (const [name, share] of Object.entries(shares)) place.style.setProperty(`--${name}`, `${100 * share}%`);
}

/**
 * Make `list` hold one copy of a template for each item.
 *
 * A row whose key stays is kept, so a redraw takes away neither the focus nor a click that has begun.
 * `fill(item, part, index)` gets a function that finds a part of the row by its class, or the row itself.
 */
export function showList(list, template, items, keyOf, fill) {
  const [before, focused] = [[...list.children], document.activeElement];
  const focusedPlace = before.findIndex((row) => row.contains(focused));
  const spare = new Map(before.map((row) => [row.dataset.key, row]));
  const rows = items.map((item, index) => {
    const key = String(keyOf(item, index));
    const row = spare.get(key) ?? byId(template).content.firstElementChild.cloneNode(true);
    spare.delete(key);
    row.dataset.key = key;
    fill(item, (name) => (name ? row.querySelector(`.${name}`) : row), index);
    return row;
  });
  const kept = new Set(rows);
  for (const row of before) if (!kept.has(row)) row.remove();
  let next = list.firstElementChild;
  for (const row of rows) {
    if (row === next) next = next.nextElementSibling;
    else list.insertBefore(row, next);
  }
  if (focusedPlace < 0 || document.activeElement === focused) return;
  const heir = rows[Math.min(focusedPlace, rows.length - 1)]?.querySelector("button");
  (focused.isConnected ? focused : heir)?.focus({ preventScroll: true });
}

/** Scroll a list, and not the page, until the row can be seen. */
export function reveal(row, scroller) {
  if (!row) return;
  const [inner, outer] = [row, scroller].map((each) => each.getBoundingClientRect());
  const gap = (from, to) => Math.min(inner[from] - outer[from], 0) || Math.max(inner[to] - outer[to], 0);
  scroller.scrollBy(gap("left", "right"), gap("top", "bottom"));
}
