// SPDX-License-Identifier: LGPL-2.1-or-later

// For each line, a bar for each direction in each interval.

"use strict";

// The share of an interval that each of its two bars takes, and the most of the chart.
const BAR_SHARE = 0.42;
const WIDEST_BAR = 40;

/**
 * @param {string} line
 * @param {Item[]} counts
 * @param {Stretch[]} watched
 * @param {string} day
 */
function addChart(line, counts, watched, day) {
  const isUpright = ["left", "right"].includes(counts[0].record.direction);
  const directions = isUpright ? ["left", "right"] : ["up", "down"];
  const extent = extentOf([...counts, ...watched], day);
  const scale = 1000 / (extent.to - extent.from);
  const strip = makeStrip(`Counts across ${line}`);
  const totals = [0, 0];
  /** @type {Map<string, Span & {side: number, count: number}>} */
  const bars = new Map();

  for (const { from, to, record } of counts) {
    const side = Math.max(directions.indexOf(record.direction), 0);
    const count = record.count + (bars.get(`${from} ${side}`)?.count ?? 0);

    bars.set(`${from} ${side}`, { from, to, side, count });
    totals[side] += record.count;
  }

  const most = [...bars.values()].reduce((highest, bar) => Math.max(highest, bar.count), 0);
  for (const { from, to, side, count } of bars.values()) {
    const width = Math.min(BAR_SHARE * (to - from) * scale, WIDEST_BAR);
    const bar = makeShape("rect", {
      class: side ? "second" : "first",
      x: ((from + to) / 2 - extent.from) * scale + (side - 1) * width,
      y: 100 - (100 * count) / most,
      width,
      height: (100 * count) / most,
    });
    const title = makeShape("title", {});

    title.textContent = `${nameTime(from, Boolean(day))}: ${count} ${directions[side]}`;
    bar.append(title);
    strip.append(bar);
  }

  const legend = directions.map((name, side) =>
    make("span", side ? "second" : "first", `${totals[side].toLocaleString("en")} ${name}`),
  );
  const peak = make("small", "", `at most ${most} in ${nameLength(counts[0].to - counts[0].from)}`);
  const heading = make("div", "heading", make("h3", "", line, peak), make("p", "legend", ...legend));
  const chart = make("div", "chart", heading, strip);

  byId("charts").append(chart);
  chart.append(makeAxis(extent, Boolean(day), chart.clientWidth));
}

/**
 * @param {Model} model
 * @param {Entry[]} entries Those that the filters leave.
 * @param {string} category
 * @param {string[]} days As for the timeline.
 */
function showCounts(model, entries, category, days) {
  const chosen = new Set(entries);

  byId("counts").hidden = !model.entries.some((entry) => entry.hasCounts);
  byId("charts").replaceChildren();
  for (const day of days) {
    const watched = entries.flatMap((entry) => entry.watched).filter((s) => isOnDay(s, day));
    const counts = (model.loaded.get(day)?.counts ?? []).filter(
      (count) => chosen.has(count.entry) && (!category || count.record.category === category),
    );

    for (const line of new Set(counts.map((count) => count.record.line))) {
      const own = counts.filter((count) => count.record.line === line);

      addChart(line, own, watched, day);
    }
  }
  if (!byId("charts").hasChildNodes())
    byId("charts").append(make("p", "legend", "Nothing that is shown here crossed a line."));
}
