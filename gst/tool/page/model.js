// SPDX-License-Identifier: LGPL-2.1-or-later

// Turns the report's records into entries and days. Entries say how many events and objects each
// day has, and a day's own scripts are loaded when they are first asked for.

"use strict";

const CATEGORIES = ["person", "vehicle", "animal", "other", "unknown"];
// The queries that make each kind's scripts.
const QUERIES = { events: "block", objects: "objects" };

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
  if (record.type === "count") return { entry, record, ...stretchOf(record.from, record.to) };

  const start = record.time ?? record.start ?? 0;
  const { dated, from, to, offset, lastOffset } = stretchOf(start, record.until ?? start);
  const length = (record.end ?? record.start ?? 0) - (record.start ?? 0);
  return { entry, record, dated, from, to: record.until ? to : from + length, offset, lastOffset };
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
    for (let clock = midnightOf(first); clock <= midnightOf(last); clock += DAY) days.add(dayOf(clock));
  return [...days];
}

/**
 * @param {EntryRecord} record
 * @param {number} order
 */
function entryOf(record, order) {
  const { removal, extent } = record;
  const days = listDays(record.spans.filter(([first]) => keyOf(first)));
  const removed =
    removal &&
    (removal.time ? stretchOf(extent[0] ?? removal.time, removal.time) : stretchOf(0, removal.end));

  // nameEntries() gives it the rest.
  return /** @type {Entry} */ ({
    ...record,
    order,
    name: record.input,
    days,
    removed: removed ? [removed] : [],
  });
}

/**
 * @param {Entry} entry
 * @returns {Tally[]}
 */
function listTallies(entry) {
  return entry.tallies.map(([type, day, count, zones, categories]) => ({
    entry,
    kind: type === "end" ? "events" : "objects",
    day: keyOf(day),
    count,
    record: { zones, categories },
  }));
}

/** Some data that is loaded when it is first asked for. @template Data */
class Loading {
  /** @param {Promise<Data>} promise */
  constructor(promise) {
    /** @type {Data | undefined} */
    this.data = undefined;
    this.promise = promise.then((data) => (this.data = data));
  }
}

class Model {
  /**
   * @param {ReportRecord[]} records
   * @param {string[]} missing The scripts that could not be loaded.
   * @param {() => void} onLoad It is called when all that has been asked for has come.
   */
  constructor(records, missing, onLoad) {
    const entries = /** @type {EntryRecord[]} */ (
      /** @type {unknown} */ (records.filter(({ type }) => type === "entry"))
    );

    entries.sort((a, b) => +(a.input > b.input) - +(a.input < b.input) || a.reading - b.reading);
    this.entries = entries.map(entryOf);
    this.sources = nameEntries(this.entries);
    this.byReading = new Map(this.entries.map((entry) => [entry.reading, entry]));
    this.open = this.entries.flatMap((entry) =>
      entry.open.map((event) => itemOf(entry, { ...event, isOpen: true })),
    );
    /** @type {Tally[]} */
    this.tallies = this.entries.flatMap(listTallies);
    for (const event of this.open)
      this.tallies.push({ ...event, kind: "events", day: firstDayOf(event), count: 1 });
    this.scripts = groupBy(
      records.filter(({ type }) => type === "script"),
      ({ query, day }) => `${query} ${keyOf(day)}`,
    );
    this.days = unique([...this.entries.flatMap(({ days }) => days), ...this.tallies.map(({ day }) => day)])
      .filter(Boolean)
      .sort();
    this.missing = missing;
    this.onLoad = onLoad;
    /** @type {Map<string, Loading<any>>} */
    this.loadings = new Map();
    this.pending = 0;
  }

  /**
   * @template Data
   * @param {string} key
   * @param {() => Promise<Data>} load
   * @returns {Loading<Data>}
   */
  once(key, load) {
    const known = this.loadings.get(key);

    if (known) return known;
    this.pending++;

    const loading = new Loading(load());
    this.loadings.set(key, loading);
    loading.promise.then(() => --this.pending === 0 && this.onLoad());
    return loading;
  }

  /**
   * @param {string} query
   * @param {string} day
   */
  async read(query, day) {
    const scripts = this.scripts.get(`${query} ${day}`) ?? [];
    const lists = await Promise.all(scripts.map((script) => loadScript(script, this.missing)));

    return lists.flat().flatMap((record) => {
      const entry = this.byReading.get(record.reading);

      return entry ? itemOf(entry, record) : [];
    });
  }

  /**
   * @param {string} day
   * @returns {Loading<Day>}
   */
  day(day) {
    return this.once(day, async () => {
      const types = groupBy(await this.read("day", day), ({ record }) => record.type);
      /** @param {string} type */
      const all = (type) => types.get(type) ?? [];
      const midnight = midnightOf(day);
      const offsets = all("watched").flatMap(({ from, to, offset, lastOffset }) => [
        ...(to + offset < midnight + DAY ? [lastOffset] : []),
        ...(from + offset >= midnight || offset === lastOffset ? [offset] : []),
      ]);

      return {
        watched: all("watched"),
        lost: [...all("offline"), ...all("warning")],
        scenes: all("scene"),
        counts: all("count"),
        carried: [...all("end"), ...this.open.filter((event) => firstDayOf(event) < day)],
        earlier: unique(all("track").map(({ record }) => record.day)).sort(),
        hasTwoClocks: unique(offsets).length > 1,
      };
    });
  }

  /**
   * The events or the objects that began on a day, in order.
   * @param {Kind} kind
   * @param {string} day
   */
  own(kind, day) {
    return this.once(`own ${kind} ${day}`, async () => {
      const [items] = await Promise.all([this.read(QUERIES[kind], day), this.day(day).promise]);

      if (kind === "events") items.push(...this.open.filter((event) => firstDayOf(event) === day));
      else
        for (const { record } of items) record.categories = record.category ? [record.category] : undefined;
      // Those with no clock stay in the order of their inputs.
      return items.sort(
        (a, b) => (day && a.from - b.from) || a.entry.order - b.entry.order || a.from - b.from,
      );
    });
  }

  /**
   * The same, after those that go on into the day from an earlier one.
   * @param {Kind} kind
   * @param {string} day
   */
  during(kind, day) {
    return this.once(`during ${kind} ${day}`, async () => {
      const [own, { carried, earlier }] = await Promise.all([
        this.own(kind, day).promise,
        this.day(day).promise,
      ]);
      const before =
        kind === "events"
          ? carried
          : (await Promise.all(earlier.map((name) => this.own(kind, name).promise))).flat();

      return before.filter(({ to, offset }) => to + offset >= midnightOf(day)).concat(own);
    });
  }

  /**
   * @param {Kind} kind
   * @param {(tally: Tally) => unknown} holds
   */
  count(kind, holds = () => true) {
    return this.tallies.reduce(
      (sum, tally) => sum + (tally.kind === kind && holds(tally) ? tally.count : 0),
      0,
    );
  }

  /**
   * The picture of the scene that is nearest to an object whose day has been loaded.
   * @param {Item} object
   */
  findScene(object) {
    const { entry, from, dated } = object;
    const scenes = (this.day(firstDayOf(object)).data?.scenes ?? []).filter((scene) =>
      dated ? scene.entry.source === entry.source : scene.entry === entry,
    );

    return (
      leastOf(scenes, (scene) => Math.abs(scene.from - from))?.record.picture ??
      entry.scene ??
      findAnyScene(entry.source)
    );
  }

  /**
   * The settings with which an object was read, once its day has been loaded.
   * @param {Item} object
   * @returns {View}
   */
  findView(object) {
    const own = (this.day(firstDayOf(object)).data?.watched ?? []).filter(
      ({ entry }) => entry === object.entry,
    );

    return leastOf(own, ({ from, to }) => Math.max(from - object.to, object.to - to))?.record.view ?? {};
  }

  /**
   * What to add to a time, on a day on which the time alone is in doubt.
   * @param {Stretch} stretch
   */
  nameZone(stretch) {
    return this.day(firstDayOf(stretch)).data?.hasTwoClocks ? ` ${nameOffset(stretch.offset)}` : "";
  }
}

/** @param {Source | undefined} source */
function findAnyScene(source) {
  return source?.entries.find(({ scene }) => scene)?.scene;
}

/**
 * The category that gives an event or an object its colour.
 * @param {Item} item
 */
function categoryOf(item) {
  return CATEGORIES.find((name) => item.record.categories?.includes(name)) ?? "unknown";
}
