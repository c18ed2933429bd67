// SPDX-License-Identifier: LGPL-2.1-or-later

// Joins the parts to the filters, the address and the keys.

"use strict";

const FILTER_NAMES = /** @type {const} */ (["input", "zone", "category", "day"]);

/** @type {Model} */
let model;
/** @type {Chosen} */
let chosen;
const grid = new Grid((playsAll) => (byId("all").textContent = playsAll ? "Stop" : "Play all"));
let showsAllLanes = false;

/** @param {string} name */
function selectOf(name) {
  return /** @type {HTMLSelectElement} */ (document.querySelector(`select[name=${name}]`));
}

function readFilters() {
  const given = new URLSearchParams(location.hash.slice(1));

  return /** @type {Filters} */ (
    Object.fromEntries(FILTER_NAMES.map((name) => [name, given.get(name) ?? ""]))
  );
}

/**
 * @param {keyof Filters} name
 * @param {string} value
 */
function setFilter(name, value) {
  const set = Object.entries({ ...readFilters(), [name]: value }).filter(([, text]) => text);

  history.pushState(null, "", `#${new URLSearchParams(set)}`);
  showAll();
}

function addChoices() {
  /** @param {"zones" | "categories"} field */
  const found = (field) =>
    [...new Set(model.tallies.flatMap(({ record }) => record[field] ?? []))].sort().map((v) => [v, v]);
  const choices = {
    input: [...new Map(model.entries.map((entry) => [entry.input, entry.name]))],
    zone: found("zones"),
    category: found("categories"),
    day: model.days.map((day) => [day, nameDay(day)]),
  };

  for (const name of FILTER_NAMES) {
    const select = selectOf(name);

    select.append(new Option("All", ""));
    for (const [value, text] of choices[name]) select.append(new Option(text, value));
    select.addEventListener("change", () => setFilter(name, select.value));
  }
}

/**
 * A filter from the address that matches nothing still shows, so that it can be cleared.
 * @param {Filters} filters
 */
function showChoices(filters) {
  for (const name of FILTER_NAMES) {
    const select = selectOf(name);

    if (![...select.options].some((option) => option.value === filters[name]))
      select.append(new Option(filters[name], filters[name]));
    select.value = filters[name];
    /** @type {HTMLElement} */ (select.parentElement).hidden = select.length === 1;
  }
}

/** With no day chosen, the overview has the last one, and the inputs with no clock. */
function showOverview() {
  const filters = readFilters();
  const entries = model.entries.filter(({ input }) => !filters.input || input === filters.input);
  const own = [...new Set(entries.flatMap((entry) => entry.days))].sort();
  const day = filters.day || own[own.length - 1];
  const days = filters.day ? [day] : [...own.slice(-1), ""];
  const neighbours = {
    earlier: own.filter((other) => other < day).pop(),
    later: own.find((other) => other > day),
  };

  byId("days").hidden = !model.days.includes(day);
  byId("day").textContent = model.days.includes(day) ? nameDay(day) : "";
  for (const [id, other] of Object.entries(neighbours)) {
    byId(id).toggleAttribute("disabled", !other);
    byId(id).onclick = () => other && setFilter("day", other);
  }
  for (const name of days) model.load(name);

  const events = days.flatMap((name) => chosen.on(name, true));
  showTimeline(entries, events, days, showsAllLanes, (event) => {
    // One that began on an earlier day is listed under this one only if that is chosen.
    if (chosen.indexOf(event) < 0) setFilter("day", day);
    grid.choose(chosen.indexOf(event));
  });
  showCounts(model, entries, filters.category, days);
}

function showLoaded() {
  const all = model.count(() => true);
  const total = counted(all, "event");

  chosen.update();
  byId("shown").textContent =
    chosen.length === all ? total : `${chosen.length.toLocaleString("en")} of ${total}`;
  byId("all").toggleAttribute("disabled", chosen.length === 0);
  if (model.missing.length > 0) showTroubles(model);
  showOverview();
  grid.layOut();
}

function showAll() {
  const filters = readFilters();

  showChoices(filters);
  chosen = new Chosen(model, filters);
  grid.show(chosen);
  showLoaded();
}

function togglePlayingAll() {
  if (grid.playsAll) grid.stop();
  else grid.play(Math.max(grid.current, 0), true);
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const isOnCard = target.matches(".card");
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;

  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;
  if (target.matches("video") && key.startsWith("Arrow")) return;
  if (["ArrowRight", "j", "n"].includes(key)) grid.move(1);
  else if (["ArrowLeft", "k", "p"].includes(key)) grid.move(-1);
  else if (isOnCard && key === "ArrowDown") grid.move(grid.columns);
  else if (isOnCard && key === "ArrowUp") grid.move(-grid.columns);
  else if (isOnCard && (key === "Enter" || key === " ")) grid.toggle();
  else if (key === "a") togglePlayingAll();
  else if (key === "Escape") grid.stop();
  else return;
  event.preventDefault();
}

async function start() {
  /** @type {string[]} */
  const missing = [];
  const recordings = reportRecords.find(({ type, day }) => type === "script" && !day);
  const records = reportRecords.concat(recordings ? await loadScript(recordings, missing) : []);

  model = new Model(records, missing, showLoaded);
  showSummary(model);
  addChoices();
  showAll();
  addEventListener("hashchange", showAll);
  addEventListener("keydown", takeKey);
  addEventListener("resize", showLoaded);
  byId("all").addEventListener("click", togglePlayingAll);
  byId("more").addEventListener("click", () => {
    showsAllLanes = true;
    showOverview();
  });
}

start();
