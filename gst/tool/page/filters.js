// SPDX-License-Identifier: LGPL-2.1-or-later

// The form with the filters, and the tabs.

"use strict";

const SELECT_NAMES = /** @type {const} */ (["camera", "input", "zone", "category", "day", "order"]);

/** @param {string} name */
function fieldOf(name) {
  return /** @type {HTMLSelectElement} */ (document.querySelector(`#filters [name=${name}]`));
}

/**
 * The address's filters, with what it leaves open decided.
 * @param {Model} model
 * @returns {Filters}
 */
function completeFilters(model) {
  const filters = readFilters();
  const entries = model.entries.filter((entry) => isEntryChosen(entry, filters));
  const view = ["objects", "search"].includes(filters.view) ? filters.view : "";
  const order = filters.order || (entries.some(({ camera }) => camera) ? "newest" : "oldest");
  // A shape is drawn on one camera's view.
  const first = entries.find((entry) => entry.tallies.some(([type]) => type === "track")) ?? entries[0];
  const camera = filters.camera || (view === "search" && first?.source.key) || "";

  return {
    ...filters,
    ...(view === "search" && { ...NO_DETAILS, direction: filters.direction }),
    view,
    order,
    camera,
  };
}

/**
 * Each select's values and their texts.
 * @param {Model} model
 * @param {Filters} filters
 * @returns {Record<(typeof SELECT_NAMES)[number], string[][]>}
 */
function listChoices(model, { view, camera }) {
  const entries = model.entries.filter(({ source }) => !camera || source.key === camera);
  const inputs = [...new Map(entries.map((entry) => [entry.input, entry.shortName]))];
  const counted = model.entries.flatMap((entry) => entry.counted);
  /** @param {"zones" | "categories"} field */
  const tallied = (field) => model.tallies.flatMap(({ record }) => record[field] ?? []);
  /** @param {string[]} words */
  const list = (words) =>
    unique(words.filter(Boolean))
      .sort()
      .map((word) => [word, word]);
  /** @param {string[][]} choices */
  const withAll = (choices) => [["", "All"], ...choices];
  const cameras = model.sources.map(({ key, shortName }) => [key, shortName]);

  return {
    camera: view === "search" || cameras.length < 2 ? cameras : withAll(cameras),
    input: withAll(inputs.length > unique(entries.map(({ source }) => source)).length ? inputs : []),
    zone: withAll(view === "search" ? [] : list(view ? counted.map(([zone]) => zone) : tallied("zones"))),
    category: withAll(list([...tallied("categories"), ...counted.map(([, category]) => category)])),
    day: withAll(model.days.map((day) => [day, nameDay(day)])),
    order: model.days.length
      ? [
          ["oldest", "Oldest first"],
          ["newest", "Newest first"],
        ]
      : [["oldest", ""]],
  };
}

/**
 * @param {Model} model
 * @param {Filters} filters
 */
function showFilters(model, filters) {
  const all = listChoices(model, filters);

  for (const name of SELECT_NAMES) {
    const select = fieldOf(name);
    const choices = all[name];
    const value = filters[name];

    // A filter from the address that matches nothing still shows, so that it can be cleared.
    if (value && !choices.some(([other]) => other === value)) choices.push([value, value]);
    if (select.dataset.choices !== `${choices}`) {
      select.dataset.choices = `${choices}`;
      select.replaceChildren();
      for (const [other, text] of choices) select.append(new Option(text, other));
    }
    select.value = value;
    /** @type {HTMLElement} */ (select.parentElement).hidden = choices.length < 2;
  }
  // Setting a time that is being typed would move the caret.
  for (const name of /** @type {const} */ (["from", "to"]))
    if (fieldOf(name).value !== filters[name]) fieldOf(name).value = filters[name];
  byId("times").hidden = model.days.length === 0;
  for (const tab of byId("tabs").querySelectorAll("a")) {
    tab.href = addressWith({ ...NO_DETAILS, view: tab.dataset.view });
    tab.setAttribute("aria-current", `${tab.dataset.view === filters.view && "page"}`);
  }
}

/** @param {Event} event A change to a field of the form. */
function takeFilter({ target }) {
  const { name, value } = /** @type {HTMLSelectElement} */ (target);
  // What belongs to one camera, one count or one time does not outlast the choice of another.
  const others = { camera: { input: "", event: "" }, zone: NO_DETAILS, day: { interval: "" } }[name];

  setFilters({ ...others, [name]: value });
}
