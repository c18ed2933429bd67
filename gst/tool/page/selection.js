// SPDX-License-Identifier: LGPL-2.1-or-later

// The events that the filters leave, in order. It knows how many each day has before that is loaded.

"use strict";

/**
 * @param {Item | Tally} candidate
 * @param {Filters} filters
 */
function isChosen({ entry, record }, { input, zone, category }) {
  return (
    (!input || entry.input === input) &&
    (!zone || record.zones?.includes(zone)) &&
    (!category || record.categories?.includes(category))
  );
}

class Chosen {
  /**
   * @param {Model} model
   * @param {Filters} filters
   */
  constructor(model, filters) {
    this.model = model;
    this.filters = filters;
    // Events with no clock come after the others.
    /** @type {Map<string, {count: number, events?: Item[]}>} */
    this.days = new Map((filters.day ? [filters.day] : [...model.days, ""]).map((day) => [day, { count: 0 }]));
    for (const tally of model.tallies) {
      const day = this.days.get(tally.day);

      if (day && isChosen(tally, filters)) day.count += tally.count;
    }
    this.length = 0;
    this.update();
  }

  /** Takes in the days that have been loaded since. */
  update() {
    this.length = 0;
    for (const [name, day] of this.days) {
      if (!day.events && this.model.loaded.has(name)) {
        day.events = this.on(name, Boolean(this.filters.day));
        day.count = day.events.length;
      }
      this.length += day.count;
    }
  }

  /**
   * @param {string} name
   * @param {boolean} withCarried Also those that began on an earlier day.
   */
  on(name, withCarried) {
    const { events = [], carried = [] } = this.model.loaded.get(name) ?? {};

    return (withCarried ? carried.concat(events) : events).filter((e) => isChosen(e, this.filters));
  }

  /**
   * @param {number} index
   * @returns {Item | Promise<void> | undefined} The event, or the loading of its day.
   */
  at(index) {
    for (const [name, { count, events }] of this.days) {
      if (index < count) return events ? events[index] : this.model.load(name);
      index -= count;
    }
  }

  /** @param {Item} event */
  indexOf(event) {
    let before = 0;

    for (const { count, events } of this.days.values()) {
      if (events?.includes(event)) return before + events.indexOf(event);
      before += count;
    }
    return -1;
  }
}
