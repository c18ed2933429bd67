// SPDX-License-Identifier: LGPL-2.1-or-later

// Turns the report's records into entries and days. Entries say how many events each day has, and
// a day's own scripts are loaded when it is shown.

"use strict";

const CATEGORIES = ["person", "vehicle", "animal", "other", "unknown"];

/** @type {Map<string, ReportRecord[]>} */
const arrivals = new Map();

/**
 * Each script of data calls this.
 * @param {string} name
 * @param {string} records In JSON.
 */
function takeScript(name, records) {
  arrivals.set(name, JSON.parse(records));
}

/**
 * The version in its address keeps a browser from using an older one that it has cached.
 * @param {ReportRecord} script
 * @param {string[]} missing It gains the script's name if that cannot be loaded.
 * @returns {Promise<ReportRecord[]>}
 */
function loadScript({ name, version }, missing) {
  return new Promise((resolve) => {
    const element = make("script", "");

    element.onload = element.onerror = () => {
      if (!arrivals.has(name)) missing.push(name);
      resolve(arrivals.get(name) ?? []);
      arrivals.delete(name);
    };
    element.src = `${addressOf(name)}?v=${encodeURIComponent(version)}`;
    document.head.append(element);
  });
}

/**
 * @param {Entry} entry
 * @param {ReportRecord} record
 * @returns {Item}
 */
function itemOf(entry, record) {
  const from = record.time ? momentOf(record.time) : record.start;
  const length = (record.end ?? 0) - (record.start ?? 0);
  const to = record.until && record.type !== "end" ? momentOf(record.until) : from + length;

  return { entry, record, dated: Boolean(record.time), from, to };
}

/**
 * @param {Entry} entry
 * @param {ReportRecord} record
 * @returns {Item}
 */
function countOf(entry, record) {
  const [from, to] = [record.from, record.to].map((t) => (typeof t === "string" ? momentOf(t) : t));

  return { entry, record, dated: typeof record.from === "string", from, to };
}

/** @param {Entry[]} entries */
function shortenNames(entries) {
  const files = entries.filter((entry) => !entry.camera);
  let folder = files[0]?.input.replace(/[^/]*$/, "") ?? "";

  while (folder && !files.every((entry) => entry.input.startsWith(folder)))
    folder = folder.replace(/[^/]*\/$/, "");
  for (const entry of files) entry.name = entry.input.slice(folder.length) || entry.input;
}

/**
 * The page's name for a day of the store's, which is "" for the inputs that have no clock.
 * @param {string} day
 */
function keyOf(day) {
  return day === "undated" ? "" : day;
}

/** @param {string[][]} spans Each has a first and a last day. */
function listDays(spans) {
  /** @type {Set<string>} */
  const days = new Set();

  for (const [first, last] of spans)
    for (let moment = Date.parse(first) / 1000; moment <= Date.parse(last) / 1000; moment += DAY)
      days.add(dayOf(moment));
  return [...days];
}

/**
 * @param {EntryRecord} record
 * @param {number} order
 * @returns {Entry}
 */
function entryOf(record, order) {
  const { removal, extent } = record;
  const dated = Boolean(removal?.time);
  const to = removal?.time ? momentOf(removal.time) : (removal?.end ?? 0);
  const from = dated && extent[0] ? momentOf(extent[0]) : 0;

  return {
    ...record,
    order,
    name: record.input,
    days: listDays(record.spans.filter(([first]) => keyOf(first))),
    watched: [],
    lost: [],
    removed: removal ? [{ dated, from, to }] : [],
  };
}

class Model {
  /**
   * @param {ReportRecord[]} records
   * @param {string[]} missing The scripts that could not be loaded.
   * @param {() => void} onLoad It is called when a day has come.
   */
  constructor(records, missing, onLoad) {
    const entries = /** @type {EntryRecord[]} */ (records.filter(({ type }) => type === "entry"));

    entries.sort((a, b) => +(a.input > b.input) - +(a.input < b.input) || a.reading - b.reading);
    this.entries = entries.map(entryOf);
    this.byReading = new Map(this.entries.map((entry) => [entry.reading, entry]));
    this.tallies = this.entries.flatMap((entry) =>
      entry.tallies.map(([day, count, zones, categories]) => ({
        entry,
        day: keyOf(day),
        count,
        record: { zones, categories },
      })),
    );
    this.scripts = records.filter(({ type, day }) => type === "script" && day);
    this.days = [
      ...new Set([...this.entries.flatMap(({ days }) => days), ...this.tallies.map(({ day }) => day)]),
    ]
      .filter(Boolean)
      .sort();
    this.missing = missing;
    this.onLoad = onLoad;
    /** @type {Map<string, Day>} */
    this.loaded = new Map();
    /** @type {Map<string, Promise<void>>} */
    this.loads = new Map();
    shortenNames(this.entries);
  }

  /** @param {string} day */
  load(day) {
    const scripts = this.loads.has(day) ? [] : this.scripts.filter((s) => keyOf(s.day) === day);
    const load =
      this.loads.get(day) ??
      Promise.all(scripts.map((script) => loadScript(script, this.missing))).then((lists) => {
        this.take(day, lists);
        this.onLoad();
      });

    this.loads.set(day, load);
    return load;
  }

  /**
   * @param {string} day
   * @param {ReportRecord[][]} lists
   */
  take(day, lists) {
    /** @type {Day} */
    const found = { events: [], carried: [], counts: [] };

    for (const record of lists.flat()) {
      const entry = this.byReading.get(record.reading);

      if (!entry) continue;
      if (record.type === "count") found.counts.push(countOf(entry, record));
      else if (record.type === "watched") entry.watched.push(itemOf(entry, record));
      else if (record.type === "end") found.carried.push(itemOf(entry, record));
      else if (record.type) entry.lost.push(itemOf(entry, record));
      else found.events.push(itemOf(entry, record));
    }
    // Events with no clock stay in the order of their inputs.
    found.events.sort(
      (a, b) => (day && a.from - b.from) || a.entry.order - b.entry.order || a.record.event - b.record.event,
    );
    this.loaded.set(day, found);
  }

  /** @param {(tally: Tally) => unknown} holds */
  count(holds) {
    return this.tallies.reduce((sum, tally) => sum + (holds(tally) ? tally.count : 0), 0);
  }
}

/**
 * The category that gives an event its colour.
 * @param {Item} event
 */
function categoryOf(event) {
  return CATEGORIES.find((name) => event.record.categories?.includes(name)) ?? "unknown";
}
