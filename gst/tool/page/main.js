// SPDX-License-Identifier: LGPL-2.1-or-later

// Joins the parts to the address and the keys.

"use strict";

/** @type {Model} */
let model;
/** @type {Chosen} */
let chosen;
/** @type {Grid} */
let grid;
/** @type {Search} */
let search;
let showsAllLanes = false;
// What the counts on the page are of. They stay as they are, with their focus, while that does.
let shownCounts = "";
/** @type {EventTarget | undefined} What had the focus at the last key, if no click has come since. */
let lastTyped;

/** With no day chosen, the timeline has the last one, and the inputs with no clock. */
function showOverview() {
  const { filters, hours } = chosen;
  const entries = model.entries.filter((entry) => isEntryChosen(entry, filters));
  const own = unique(entries.flatMap((entry) => entry.days)).sort();
  const ends = entries.flatMap(({ extent: [, last] }) => (last ? hours.dayOf(clockOf(last) - 1) : []));
  const day = filters.day || (hours.passesMidnight ? ends.sort() : own).slice(-1)[0];
  const days = filters.day ? [day] : [...(day ? [day] : []), ""];
  const neighbours = {
    earlier: own.filter((other) => other < day).pop(),
    later: own.find((other) => other > day),
  };

  byId("days").hidden = !midnightOf(day);
  byId("day").textContent = midnightOf(day) ? nameDay(day) : "";
  for (const [id, other] of Object.entries(neighbours)) {
    byId(id).toggleAttribute("disabled", !other);
    byId(id).onclick = () => other && setFilters({ day: other, interval: "" });
  }

  const timeline = () =>
    showTimeline(chosen, days, showsAllLanes, (item) => {
      // One that began on an earlier day is listed under this one only if that is chosen.
      if (chosen.indexOf(item) < 0) setFilters({ day });
      grid.choose(chosen.indexOf(item));
    });
  timeline();

  // The counts may need every day, so they wait for the rest. They take room from the timeline.
  const { camera, input, category, from, to } = filters;
  const key = JSON.stringify([camera, input, category, filters.day, from, to, innerWidth]);
  const wasHidden = byId("counts").hidden;
  if (key !== shownCounts && model.pending === 0 && showCounts(model, filters)) shownCounts = key;
  if (wasHidden !== byId("counts").hidden) timeline();
}

/** Says which objects these are, if the form does not. */
function describeDetails() {
  const { view, line, zone, direction, interval, event } = chosen.filters;
  const passes = view === "objects" && (line || zone) ? (chosen.sections[0]?.items ?? []) : [];
  const times = passes.reduce((sum, object) => sum + chosen.countPasses(object), 0);
  const start = isNaN(+interval) ? interval : +interval;
  const stretch = stretchOf(start, start);

  return [
    view === "objects" && line && `crossed ${line}${direction && ` going ${direction}`}`,
    view === "objects" && zone && `entered ${zone}`,
    times > passes.length && counted(times, "time"),
    view && interval && !isNaN(stretch.from) && `in the row from ${nameInterval(model, stretch, true)}`,
    view && event && `in event ${event.split(".")[1]}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** What the list lacks, which its reader would otherwise take for nothing having happened. */
function listGaps() {
  const { view } = chosen.filters;
  const entries = model.entries.filter((entry) => isEntryChosen(entry, chosen.filters));

  return [
    view && describeOldEvents(entries),
    view && entries.some(({ removal }) => removal) && "The limits have removed the oldest events' objects.",
    chosen.daysLeftOut > 0 &&
      `This has only the last ${counted(chosen.days.length, "day")}. Choose an earlier day to see that.`,
  ].filter(Boolean);
}

function showHeading() {
  const all = model.count(chosen.kind);
  const total = counted(all, chosen.kind.slice(0, -1));
  const details = describeDetails();

  byId("shown").textContent = !chosen.isReady
    ? "Loading\u2026"
    : chosen.length === all
      ? total
      : `${nameNumber(chosen.length)} of ${total}`;
  byId("all").toggleAttribute("disabled", chosen.length === 0);
  byId("details").hidden = !details;
  byId("details").textContent = `${details} \u00d7`;
  byId("gaps").textContent = listGaps().join(" ");
}

function showLoaded() {
  chosen.update();
  if (model.missing.length > 0) showTroubles(model);
  // The first cards may find that their day has fewer than its tallies say.
  grid.layOut();
  if (chosen.filters.view !== "search") showOverview();
  showHeading();
  grid.layOut();
}

function showAll() {
  const filters = completeFilters(model);

  showFilters(model, filters);
  byId("overview").hidden = filters.view === "search";
  byId("search").hidden = filters.view !== "search";
  chosen = new Chosen(model, filters, (objects, hours) => search.run(filters, objects, hours));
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

  lastTyped = target;
  // A select keeps Up, Down and the space bar, which are enough to work it. The page has the others.
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("#shape")) return;
  if (target.matches("video, input") && key.startsWith("Arrow")) return;
  if (target.matches("[type=time]") && ["a", "p"].includes(key)) return;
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

/** @param {MouseEvent} event */
function followLink(event) {
  const link = /** @type {Element} */ (event.target).closest("a[href^='#']");

  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  showAll();
  if (link.matches(".to-objects")) byId("list").scrollIntoView();
}

async function start() {
  /** @type {string[]} */
  const missing = [];
  const recordings = reportRecords.find(({ query }) => query === "entries");
  const records = reportRecords.concat(recordings ? await loadScript(recordings, missing) : []);

  model = new Model(records, missing, showLoaded);
  grid = new Grid(model, (playsAll) => (byId("all").textContent = playsAll ? "Stop" : "Play all"));
  search = new Search(model);
  showSummary(model);
  showAll();
  addEventListener("hashchange", showAll);
  addEventListener("keydown", takeKey);
  addEventListener("click", followLink);
  addEventListener("resize", () => {
    showLoaded();
    if (chosen.filters.view === "search") search.redraw();
  });
  addEventListener("pointerdown", () => (lastTyped = undefined));
  byId("filters").addEventListener("change", (event) => {
    // After a choice by mouse or by touch, every key is the page's.
    if (event.target instanceof HTMLSelectElement && event.target !== lastTyped) event.target.blur();
    takeFilter(event);
  });
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("all").addEventListener("click", togglePlayingAll);
  byId("details").addEventListener("click", () => setFilters(NO_DETAILS));
  byId("more").addEventListener("click", () => {
    showsAllLanes = true;
    showOverview();
  });
}

start();
