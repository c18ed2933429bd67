// SPDX-License-Identifier: LGPL-2.1-or-later

// For each line and zone: its totals, its busiest hour, a chart and a table, over the chosen days.
// Each number leads to its objects.

"use strict";

// The share of a row that each of its two bars takes, and the most of the chart.
const BAR_SHARE = 0.42;
const WIDEST_BAR = 40;
// With more days than this, a row is a day and not an interval.
const DAYS_BY_INTERVAL = 2;
// With more cameras than this, lines of one name are summed. With more places, tables start folded.
const CAMERAS_APART = 8;
const TABLES_IN_VIEW = 2;
const [UPRIGHT, LEVEL, ZONE] = [["left", "right"], ["up", "down"], [""]];

/**
 * A line or a zone, with the stretches in which it was watched.
 * @typedef {{name: string, directions: string[], source?: Source, counts: Item[], watched: Item[]}} Place
 */

/**
 * @typedef {Span & {name: string, filters: Partial<Filters>, counts: Item[]}} Row
 */

/**
 * @param {Item[]} counts
 * @param {string} [direction]
 */
function sumOf(counts, direction) {
  return counts.reduce(
    (sum, { record }) => sum + ((direction ?? record.direction) === record.direction ? record.count : 0),
    0,
  );
}

/**
 * @param {Item[]} counts
 * @param {Item[]} watched
 */
function listPlaces(counts, watched) {
  const areApart = unique([...counts, ...watched].map(({ entry }) => entry.source)).length <= CAMERAS_APART;
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** @type {(item: Item, name: string, directions: string[]) => Place} */
  const find = ({ entry, dated }, name, directions) => {
    const source = areApart ? entry.source : undefined;
    const key = JSON.stringify([source?.key, name, directions, dated]);
    const place = places.get(key) ?? { name, directions, source, counts: [], watched: [] };

    places.set(key, place);
    return place;
  };

  for (const stretch of watched) {
    const view = stretch.record.view ?? {};

    for (const name of view["upright-lines"] ?? []) find(stretch, name, UPRIGHT).watched.push(stretch);
    for (const name of view["level-lines"] ?? []) find(stretch, name, LEVEL).watched.push(stretch);
    for (const { name } of parseShapes(view.zones ?? "", false))
      find(stretch, name, ZONE).watched.push(stretch);
  }
  for (const count of counts) {
    const { line, direction } = count.record;

    find(count, line, [UPRIGHT, LEVEL].find((pair) => pair.includes(direction)) ?? ZONE).counts.push(count);
  }
  return [...places.values()];
}

/**
 * @param {Model} model
 * @param {Stretch} interval
 * @param {boolean} withDay
 */
function nameInterval(model, interval, withDay) {
  const { dated, from, offset } = interval;
  const day = dated && withDay ? `${nameDayOfYear(firstDayOf(interval))}, ` : "";

  return day + nameRoundTime(from + offset, dated) + model.nameZone(interval);
}

/**
 * @param {Model} model
 * @param {Place} place
 * @param {Hours} hours
 * @returns {Row[]} One for each interval that has a count.
 */
function listIntervals(model, { counts }, hours) {
  const withDay = unique(counts.map(firstDayOf)).length > 1;

  return [...groupBy(counts, ({ record }) => `${record.from}`)]
    .map(([interval, own]) => {
      const { dated, from, to, offset } = own[0];
      const filters = { interval, day: dated ? hours.dayOf(from + offset) : "" };

      return { from, to, name: nameInterval(model, own[0], withDay), filters, counts: own };
    })
    .sort((a, b) => a.from - b.from);
}

/**
 * @param {Place} place
 * @param {Hours} hours
 * @returns {Row[]} One for each day that was watched or has a count.
 */
function listDailyRows({ counts, watched }, hours) {
  const dated = watched.filter((stretch) => stretch.dated);
  const byDay = groupBy(
    counts.filter((count) => count.dated),
    ({ from, offset }) => hours.dayOf(from + offset),
  );
  const spans = dated.map(({ from, to, offset, lastOffset }) => [
    hours.dayOf(from + offset),
    hours.dayOf(to + lastOffset - 1),
  ]);
  const days = hours.day ? [hours.day] : unique([...listDays(spans), ...byDay.keys()]).sort();

  return days.map((day) => {
    const from = midnightOf(day) - (byDay.get(day)?.[0] ?? dated[0] ?? counts[0]).offset;

    return { from, to: from + DAY, name: nameDay(day), filters: { day }, counts: byDay.get(day) ?? [] };
  });
}

/**
 * The sixty minutes with the most, or the interval if that is longer.
 * @param {Model} model
 * @param {Row[]} intervals
 */
function nameBusiest(model, intervals) {
  const sums = intervals.map(({ counts }) => sumOf(counts));
  let [best, most, sum, end] = [0, 0, 0, 0];

  intervals.forEach(({ from }, first) => {
    while (end < sums.length && (end === first || intervals[end].to <= from + HOUR)) sum += sums[end++];
    if (sum > most) [best, most] = [first, sum];
    sum -= sums[first];
  });

  const { from, to, counts } = intervals[best];
  const period = to - from > HOUR ? nameLength(to - from) : "hour";
  return `Busiest ${period}: ${nameNumber(most)}, from ${nameInterval(model, counts[0], true)}`;
}

/**
 * @param {Place} place
 * @param {Row[]} rows
 * @param {Span} extent
 */
function makeChart({ name, directions }, rows, extent) {
  const scale = 1000 / (extent.to - extent.from);
  const strip = makeStrip(`Counts of ${name}`);
  const most = rows.reduce(
    (highest, { counts }) => Math.max(highest, ...directions.map((way) => sumOf(counts, way))),
    0,
  );

  for (const { from, to, name: when, counts } of rows) {
    directions.forEach((direction, side) => {
      const width = Math.min(BAR_SHARE * (to - from) * scale, WIDEST_BAR);
      const count = sumOf(counts, direction);
      const x = ((from + to) / 2 - extent.from) * scale + (side - directions.length / 2) * width;
      const height = (100 * count) / most;
      const title = makeShape("title", {});

      if (count === 0) return;
      title.textContent = `${when}: ${count} ${direction || "entered"}`;
      strip
        .appendChild(
          makeShape("rect", { class: side ? "second" : "first", x, y: 100 - height, width, height }),
        )
        .append(title);
    });
  }
  return strip;
}

/**
 * A count, which leads to its objects.
 * @param {Place} place
 * @param {Item[]} counts
 * @param {string | undefined} direction
 * @param {Partial<Filters>} filters
 */
function linkCount({ name, directions, source }, counts, direction, filters, words = "") {
  const sum = sumOf(counts, direction);
  const own = { [directions === ZONE ? "zone" : "line"]: name, direction: direction ?? "", ...filters };

  if (sum === 0) return `0${words}`;
  return linkObjects(nameNumber(sum) + words, source ? { ...own, camera: source.key } : own);
}

/**
 * @param {Place} place
 * @param {Row[]} rows
 */
function makeTable(place, rows) {
  const columns = place.directions === ZONE ? [undefined] : [...place.directions, undefined];
  /** @param {Omit<Row, keyof Span>} row */
  const makeRow = ({ name, filters, counts }) =>
    make(
      "tr",
      "",
      make("th", "", name),
      ...columns.map((way) => make("td", "", linkCount(place, counts, way, filters))),
    );
  const categories = groupBy(place.counts, ({ record }) => record.category);
  const totals = CATEGORIES.flatMap((name) => {
    const counts = categories.get(name);

    return counts ? { name, filters: { category: name }, counts } : [];
  });
  const heads = columns.map((way) => make("th", "", way ?? (place.directions === ZONE ? "entered" : "both")));

  return make(
    "table",
    "",
    make("thead", "", make("tr", "", make("td", ""), ...heads)),
    make(
      "tbody",
      "totals",
      ...[{ name: "Total", filters: {}, counts: place.counts }, ...totals].map(makeRow),
    ),
    make("tbody", "", ...rows.map(makeRow)),
  );
}

/**
 * @param {Model} model
 * @param {Place} place
 * @param {Hours} hours
 * @param {boolean} isOpen Whether its table is in view.
 */
function addPlace(model, place, hours, isOpen) {
  const { name, directions, source, counts, watched } = place;
  const intervals = listIntervals(model, place, hours);
  const stretches = [...counts, ...watched];
  const days = stretches[0].dated ? listDailyRows(place, hours) : [];
  const rows = days.length > DAYS_BY_INTERVAL ? days : intervals;
  const when = unique([days[0]?.name, days[days.length - 1]?.name]).join(" to ") || "From each file's start";
  const where = model.sources.length > 1 ? (source?.shortName ?? "All cameras") : "";
  const legend = directions.map((way, side) =>
    make("span", side ? "second" : "first", linkCount(place, counts, way, {}, ` ${way || "entered"}`)),
  );
  const chart = make(
    "div",
    "chart",
    make(
      "div",
      "heading",
      make("h3", "", name, make("small", "", where)),
      make("p", "legend ways", ...legend),
    ),
    make("p", "legend when", when, counts.length ? `. ${nameBusiest(model, intervals)}.` : ""),
  );

  byId("charts").append(chart);
  if (counts.length === 0) return;

  const extent = extentOf([...rows, ...watched.map((stretch) => (hours.day ? hours.cut(stretch) : stretch))]);
  const table = make("details", "", make("summary", "", "Table"));
  // A table that is folded may never be needed.
  const fill = () => table.open && table.children.length === 1 && table.append(makeTable(place, rows));
  table.open = isOpen;
  table.addEventListener("toggle", fill);
  fill();
  chart.append(makeChart(place, rows, extent), makeAxis(extent, stretches, chart.clientWidth), table);
}

/**
 * @param {Model} model
 * @param {Filters} filters
 * @returns {boolean} Whether all that it needs had been loaded.
 */
function showCounts(model, filters) {
  const hours = new Hours(filters);
  const loadings = hours.listDays(model.days).map((day) => model.day(day));
  const days = loadings.flatMap(({ data }) => data ?? []);

  if (days.length < loadings.length) return false;

  const counts = days
    .flatMap((day) => day.counts)
    .filter((count) => isEntryChosen(count.entry, filters) && hours.have(count))
    .filter(({ record }) => !filters.category || record.category === filters.category);
  const watched = days
    .flatMap((day) => day.watched)
    .filter((stretch) => isEntryChosen(stretch.entry, filters) && hours.meet(stretch));
  const places = listPlaces(counts, watched);

  byId("counts").hidden = places.length === 0;
  byId("charts").replaceChildren();
  for (const place of places) addPlace(model, place, hours, places.length <= TABLES_IN_VIEW);
  return true;
}
