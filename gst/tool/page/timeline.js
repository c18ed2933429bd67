// SPDX-License-Identifier: LGPL-2.1-or-later

// A lane for each input, with what was watched, lost and found on one day.
// Inputs with no clock have lanes of their own, which count from their start.

"use strict";

// The lanes of each kind that are shown until the reader asks for all.
const LANES_IN_VIEW = 8;
// The least width of a mark in pixels, so that a second in a day can be seen.
const MARK_WIDTH = 3;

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
    const left = Math.round(10 * Math.min((span.from - from) * scale, 1000 - least));
    const right = Math.round(Math.max(10 * (span.to - from) * scale, left + 10 * least));

    marks.set(left, Math.max(right, marks.get(left) ?? right));
  }

  const steps = [...marks].map(([left, right]) => `M${left / 10} 0H${right / 10}V100H${left / 10}Z`);
  return makeShape("path", { class: className, d: steps.join("") });
}

/**
 * @param {Entry} entry
 * @param {Item[]} events Its own, on the day.
 * @param {string} day
 * @param {Span} extent
 * @param {number} width In pixels.
 * @param {(event: Item) => void} choose
 */
function makeLane(entry, events, day, extent, width, choose) {
  const strip = makeStrip(`${entry.name}: ${counted(events.length, "event")}`);
  const name = make("span", "", entry.name);

  for (const kind of /** @type {const} */ (["watched", "removed", "lost"])) {
    const spans = entry[kind].filter((span) => isOnDay(span, day));

    strip.append(makeMarks(spans, extent, kind, width));
  }
  for (const category of [...CATEGORIES].reverse()) {
    const spans = events.filter((event) => categoryOf(event) === category);

    strip.append(makeMarks(spans, extent, category, width));
  }
  strip.addEventListener("click", ({ clientX }) => {
    const { left, width: across } = strip.getBoundingClientRect();
    const moment = extent.from + ((clientX - left) / across) * (extent.to - extent.from);
    /** @param {Item} event */
    const distance = (event) => Math.max(event.from - moment, moment - event.to);

    if (events.length > 0) choose(events.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  });
  name.title = entry.input;
  return make("div", "lane", name, strip);
}

/**
 * @param {Entry[]} entries
 * @param {Item[]} events
 * @param {string} day "" is for the inputs that have no clock.
 * @param {boolean} showsAll
 * @param {(event: Item) => void} choose
 * @returns {number} How many lanes are left out.
 */
function addLanes(entries, events, day, showsAll, choose) {
  /** @param {Entry} entry */
  const spansOf = (entry) => [...entry.watched, ...entry.lost].filter((s) => isOnDay(s, day));
  const present = entries.filter((entry) => spansOf(entry).length > 0);
  const shown = showsAll ? present : present.slice(0, LANES_IN_VIEW);
  /** @type {Map<Entry, Item[]>} */
  const own = new Map(shown.map((entry) => [entry, []]));

  if (present.length === 0) return 0;
  for (const event of events) if (isOnDay(event, day)) own.get(event.entry)?.push(event);

  const extent = extentOf(present.flatMap(spansOf), day);
  const room = make("div", "");
  byId("lanes").append(make("div", "lane", make("span", "legend", day ? "" : "From the start"), room));

  const width = room.clientWidth;
  room.append(makeAxis(extent, Boolean(day), width));
  for (const [entry, found] of own)
    byId("lanes").append(makeLane(entry, found, day, extent, width, choose));
  return present.length - shown.length;
}

/**
 * @param {Entry[]} entries
 * @param {Item[]} events
 * @param {string[]} days The one to show, and "" for the inputs with no clock.
 * @param {boolean} showsAll
 * @param {(event: Item) => void} choose
 */
function showTimeline(entries, events, days, showsAll, choose) {
  const legend = [["watched", "watched"]];
  let hidden = 0;

  byId("lanes").replaceChildren();
  for (const day of days) hidden += addLanes(entries, events, day, showsAll, choose);
  byId("more").hidden = hidden === 0;
  byId("more").textContent = `Show ${counted(hidden, "more input")}`;

  for (const name of CATEGORIES) {
    const first = events.find((event) => categoryOf(event) === name);

    if (first) legend.push([name, first.record.categories ? name : "event"]);
  }
  if (entries.some((entry) => entry.lost.length > 0)) legend.push(["lost", "lost"]);
  if (entries.some((entry) => entry.removed.length > 0)) legend.push(["removed", "events removed"]);
  byId("legend").replaceChildren(...legend.map(([kind, text]) => make("span", kind, text)));
}
