// SPDX-License-Identifier: LGPL-2.1-or-later

// The events or the objects that the filters leave, in order.

"use strict";

// The most objects that are loaded to answer one question. They take about 100 MB.
const MOST_SEARCHED = 100_000;

/**
 * @param {Entry} entry
 * @param {Filters} filters
 */
function isEntryChosen(entry, { camera, input }) {
  return (!camera || entry.source.key === camera) && (!input || entry.input === input);
}

class Chosen {
  /**
   * Where the tallies say how many each day has, a day is loaded only when it is scrolled to.
   * @param {Model} model
   * @param {Filters} filters
   * @param {(objects: Item[], hours: Hours) => Item[]} search Narrows the objects down, in the view "search".
   */
  constructor(model, filters, search) {
    const { view, day, line, zone, event, order } = filters;

    this.model = model;
    this.filters = filters;
    this.search = search;
    /** @type {Kind} */
    this.kind = view ? "objects" : "events";
    this.hours = new Hours(filters);
    this.isNewestFirst = order === "newest";
    this.isLazy = !day && this.hours.isWhole && view !== "search" && !(view && (line || zone || event));

    /** The days to which a question has been put, and how many earlier ones have too many objects. */
    this.days = this.hours.listDays(model.days);
    this.daysLeftOut = 0;
    /** @type {{day: string, count: number, items?: Item[]}[]} */
    this.sections = [];
    this.length = 0;
    this.isReady = this.isLazy;
    if (this.isLazy) this.listSections();
    else if (view && !day) this.leaveOutDays();
    this.update();
  }

  listSections() {
    const { model } = this;
    const tallies = model.tallies.filter((tally) => tally.kind === this.kind && this.isAlike(tally));
    const byDay = groupBy(tallies, ({ day }) => day);

    this.sections = [...(this.isNewestFirst ? [...model.days].reverse() : model.days), ""].flatMap((day) => {
      const count = (byDay.get(day) ?? []).reduce((sum, tally) => sum + tally.count, 0);

      return count > 0 ? { day, count } : [];
    });
  }

  leaveOutDays() {
    const tallies = this.model.tallies.filter(({ kind }) => kind === "objects");
    const byDay = groupBy(tallies, ({ day }) => day);
    const wanted = this.days.filter((day) => byDay.get(day)?.some((tally) => this.isAlike(tally)));
    let sum = 0;

    this.days = [];
    for (const day of [...wanted].reverse()) {
      sum += (byDay.get(day) ?? []).reduce((total, { count }) => total + count, 0);
      if (sum <= MOST_SEARCHED || this.days.length === 0) this.days.unshift(day);
    }
    this.daysLeftOut = wanted.length - this.days.length;
  }

  /**
   * Whether it passes the filters that a tally can answer.
   * @param {Item | Tally} candidate
   */
  isAlike({ entry, record }) {
    const { view, zone, category } = this.filters;

    return (
      isEntryChosen(entry, this.filters) &&
      (Boolean(view) || !zone || record.zones?.includes(zone)) &&
      (!category || record.categories?.includes(category))
    );
  }

  /**
   * How often an object is in the chosen count.
   * @param {Item} object
   */
  countPasses({ record }) {
    const { line, zone, direction, interval } = this.filters;

    return record.passes.filter(
      ([name, way, from]) =>
        (line ? name === line && way && (!direction || way === direction) : name === zone && !way) &&
        (interval ? `${from}` === interval : this.hours.have(stretchOf(from, from))),
    ).length;
  }

  /** @param {Item} item */
  isChosen(item) {
    const { view, line, zone, event } = this.filters;

    if (!this.isAlike(item)) return false;
    if (view && (line || zone)) return this.countPasses(item) > 0;
    if (view && event)
      return item.record.events.some((number) => `${item.entry.reading}.${number}` === event);
    return this.hours.meet(item);
  }

  /** @param {Item[]} items Oldest first, and then those with no clock. */
  arrange(items) {
    if (!this.isNewestFirst) return items;
    return [...items.filter(({ dated }) => dated).reverse(), ...items.filter(({ dated }) => !dated)];
  }

  /** Takes in the days that have been loaded since. */
  update() {
    const { model, kind, filters } = this;

    if (!this.isReady) {
      const lists = this.days.map((day, i) =>
        filters.day && i === 0 ? model.during(kind, day) : model.own(kind, day),
      );

      if (lists.some(({ data }) => !data)) return;

      const found = lists.flatMap(({ data }) => data ?? []).filter((item) => this.isChosen(item));
      const items = this.arrange(filters.view === "search" ? this.search(found, this.hours) : found);
      this.sections = [{ day: "", count: items.length, items }];
      this.isReady = true;
    }
    this.length = this.sections.reduce((sum, { count }) => sum + count, 0);
  }

  /**
   * @param {number} index
   * @returns {Item | Promise<unknown> | undefined} The event or the object, or the loading of its day.
   */
  at(index) {
    for (const section of this.sections) {
      if (index < section.count) {
        const loading = section.items ? undefined : this.model.own(this.kind, section.day);

        if (loading && !loading.data) return loading.promise;
        if (loading?.data) this.fill(section, loading.data);
        if (index < section.count) return section.items?.[index];
      }
      index -= section.count;
    }
  }

  /**
   * A script may be missing, or newer than the page.
   * @param {{count: number, items?: Item[]}} section
   * @param {Item[]} items
   */
  fill(section, items) {
    section.items = this.arrange(items.filter((item) => this.isChosen(item)));
    this.length += section.items.length - section.count;
    section.count = section.items.length;
  }

  /** @param {Item} item */
  indexOf(item) {
    let before = 0;

    for (const section of this.sections) {
      if (!section.items && section.day === firstDayOf(item)) this.at(before);

      const index = section.items?.findIndex(
        ({ entry, record }) =>
          entry === item.entry && record.event === item.record.event && record.id === item.record.id,
      );
      if (index !== undefined && index >= 0) return before + index;
      before += section.count;
    }
    return -1;
  }
}
