// SPDX-License-Identifier: LGPL-2.1-or-later

// All that the reader has chosen is in the page's address, after its #.

"use strict";

const FILTER_NAMES = /** @type {const} */ ([
  // "" for events, "objects" or "search".
  "view",
  // The form's.
  "camera",
  "input",
  "zone",
  "category",
  "day",
  "from",
  "to",
  "order",
  // The objects behind a count, or those of the event READING.NUMBER.
  "line",
  "direction",
  "interval",
  "event",
  // The search's shape as its option takes it, "zone" while there is none, and "foot" or "centre".
  "lines",
  "zones",
  "tool",
  "anchor",
]);
/** What leaves all the objects of the chosen camera and times. */
const NO_DETAILS = { line: "", direction: "", interval: "", event: "", zone: "" };

function readFilters() {
  const given = new URLSearchParams(location.hash.slice(1));

  return /** @type {Filters} */ (
    Object.fromEntries(FILTER_NAMES.map((name) => [name, given.get(name) ?? ""]))
  );
}

/** @param {Partial<Filters>} changes */
function addressWith(changes) {
  return `#${new URLSearchParams(Object.entries({ ...readFilters(), ...changes }).filter(([, text]) => text))}`;
}

/**
 * @param {Partial<Filters>} changes
 * @param {boolean} isStep Whether the browser's Back button is to undo it.
 */
function setFilters(changes, isStep = true) {
  history[isStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * A link to some objects.
 * @param {string} text
 * @param {Partial<Filters>} changes
 */
function linkObjects(text, changes) {
  const link = make("a", "to-objects", text);
  // The other filters may have changed since the link was made.
  const update = () => (link.href = addressWith({ view: "objects", ...NO_DETAILS, ...changes }));

  for (const type of ["focus", "pointerdown", "click"]) link.addEventListener(type, update);
  update();
  return link;
}
