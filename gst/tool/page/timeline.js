// SPDX-License-Identifier: LGPL-2.1-or-later

// A lane for each camera, with what was watched, lost and found on one day.
// Inputs with no clock have lanes of their own, which count from their start.

"use strict";

// The lanes of each kind that are shown until the reader asks for all.
const LANES_IN_VIEW = 8;
// The least width of a mark in pixels, so that a second in a day can be seen.
const MARK_WIDTH = 3;

/**
 * What a day's timeline has, or that of the inputs with no clock.
 * @typedef {{hours: Hours, watched: Item[], lost: Item[], items: Item[]}} Sheet
 */

/**
 * @param {Span[]} spans
 * @param {Span} extent
 * @param {string} className
 * @param {number} width In pixels.
 */
function makeMarks(spans, { from, to }, className, width) {
  const scale = 1000 / (to - from);
  const least = (1000 * MARK_WIDTH) / width;
  // In tenths. Of marks that start alike, only the longest is drawn.
  /** @type {Map<number, number>} */
  const marks = new Map();

  for (const span of spans) {
    const left = Math.round(10 * clamp((span.from - from) * scale, 0, 1000 - least));
    const right = Math.round(clamp(10 * (span.to - from) * scale, left + 10 * least, 10_000));

    marks.set(left, Math.max(right, marks.get(left) ?? right));
  }

  const steps = [...marks].map(([left, right]) => `M${left / 10} 0H${right / 10}V100H${left / 10}Z`);
  return makeShape("path", { class: className, d: steps.join("") });
}

/**
 * The class of an event's or an object's mark.
 * @param {Item} item
 */
function markOf(item) {
  return item.record.isOpen ? "open" : categoryOf(item);
}

/**
 * @param {string} name
 * @param {Sheet} sheet With only the lane's own.
 * @param {Span} extent
 * @param {number} width In pixels.
 * @param {(item: Item) => void} choose
 */
function makeLane(name, { hours, watched, lost, items }, extent, width, choose) {
  const strip = makeStrip(`${name}: ${nameNumber(items.length)} found`);
  const entries = unique(watched.map(({ entry }) => entry));
  const removed = entries.flatMap((entry) => entry.removed).filter((span) => hours.meet(span));
  const marks = groupBy(items, markOf);

  for (const [kind, spans] of Object.entries({ watched, removed, lost }))
    strip.append(makeMarks(spans, extent, kind, width));
  for (const kind of ["open", ...CATEGORIES].reverse())
    strip.append(makeMarks(marks.get(kind) ?? [], extent, kind, width));
  strip.addEventListener("click", ({ clientX }) => {
    const { left, width: across } = strip.getBoundingClientRect();
    const moment = extent.from + ((clientX - left) / across) * (extent.to - extent.from);
    const nearest = leastOf(items, ({ from, to }) => Math.max(from - moment, moment - to));

    if (nearest) choose(nearest);
  });
  return make("div", "lane", make("span", "name", name), strip);
}

/**
 * @param {Sheet} sheet
 * @param {boolean} showsAll
 * @param {(item: Item) => void} choose
 * @returns {number} How many lanes are left out.
 */
function addLanes(sheet, showsAll, choose) {
  const { hours } = sheet;
  const stretches = [...sheet.watched, ...sheet.lost].sort((a, b) => a.entry.order - b.entry.order);
  /** @param {Item} item */
  const laneOf = ({ entry }) => (hours.day ? entry.source : entry);
  const lanes = unique(stretches.map(laneOf));
  const [watched, lost, items] = [sheet.watched, sheet.lost, sheet.items].map((list) =>
    groupBy(list, laneOf),
  );

  if (lanes.length === 0) return 0;

  const extent = extentOf(stretches.map((stretch) => hours.cut(stretch)));
  const room = make("div", "");
  byId("lanes").append(make("div", "lane", make("span", "legend", hours.day ? "" : "From the start"), room));

  const width = room.clientWidth;
  const shown = showsAll ? lanes : lanes.slice(0, LANES_IN_VIEW);
  room.append(makeAxis(extent, stretches, width));
  for (const lane of shown) {
    const own = {
      hours,
      watched: watched.get(lane) ?? [],
      lost: lost.get(lane) ?? [],
      items: items.get(lane) ?? [],
    };

    byId("lanes").append(makeLane(lane.name, own, extent, width, choose));
  }
  return lanes.length - shown.length;
}

/**
 * @param {Chosen} chosen
 * @param {string} day "" is for the inputs that have no clock.
 * @returns {Sheet}
 */
function readSheet(chosen, day) {
  const { model, filters, kind } = chosen;
  const hours = new Hours({ ...filters, day });
  const names = day ? hours.listDays([]) : [""];
  const days = names.flatMap((name) => model.day(name).data ?? []);
  const items = names.flatMap((name, i) => (i ? model.own(kind, name) : model.during(kind, name)).data ?? []);
  /** @param {Item} item */
  const isShown = (item) => isEntryChosen(item.entry, filters) && hours.meet(item);

  return {
    hours,
    watched: days.flatMap(({ watched }) => watched).filter(isShown),
    lost: days.flatMap(({ lost }) => lost).filter(isShown),
    items: items.filter((item) => chosen.isChosen(item) && hours.meet(item)),
  };
}

/**
 * @param {Chosen} chosen
 * @param {string[]} days The one to show, and "" for the inputs with no clock.
 * @param {boolean} showsAll
 * @param {(item: Item) => void} choose
 */
function showTimeline(chosen, days, showsAll, choose) {
  const sheets = days.map((day) => readSheet(chosen, day));
  const marks = groupBy(
    sheets.flatMap(({ items }) => items),
    markOf,
  );
  const legend = [["watched", "watched"]];
  let hidden = 0;

  byId("lanes").replaceChildren();
  for (const sheet of sheets) hidden += addLanes(sheet, showsAll, choose);
  byId("more").hidden = hidden === 0;
  byId("more").textContent = `Show ${counted(hidden, "more lane")}`;

  for (const name of CATEGORIES) {
    const first = marks.get(name)?.[0];

    if (first) legend.push([name, first.record.categories ? name : chosen.kind.slice(0, -1)]);
  }
  if (marks.has("open")) legend.push(["open", "still open"]);
  if (sheets.some(({ lost }) => lost.length > 0)) legend.push(["lost", "lost"]);
  if (sheets.some(({ watched }) => watched.some(({ entry }) => entry.removal)))
    legend.push(["removed", "events removed"]);
  byId("legend").replaceChildren(...legend.map(([kind, text]) => make("span", kind, text)));
}
