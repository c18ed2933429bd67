// SPDX-License-Identifier: LGPL-2.1-or-later

// A moment is in seconds: since 1970 where the clock is known, and else from an input's start. With
// the offset that its record has added, it is a clock time, which is shown as if it were UTC. So
// every browser shows the time that the program's computer had.

"use strict";

const HOUR = 3600;
const DAY = 24 * HOUR;

/** @param {string} time In ISO 8601. */
function offsetOf(time) {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)$/.exec(time) ?? [];

  return (sign === "-" ? -1 : 1) * (+hours * HOUR + +minutes * 60);
}

/** @param {string} time In ISO 8601. */
function clockOf(time) {
  return Date.parse(time.replace(/(Z|[+-]\d\d:\d\d)?$/, "Z")) / 1000;
}

/**
 * @param {string | number} from In ISO 8601, or in seconds from an input's start.
 * @param {string | number} to
 * @returns {Stretch}
 */
function stretchOf(from, to) {
  if (typeof from === "number") return { dated: false, from, to: +to, offset: 0, lastOffset: 0 };

  const [offset, lastOffset] = [offsetOf(from), offsetOf(`${to}`)];
  return { dated: true, from: clockOf(from) - offset, to: clockOf(`${to}`) - lastOffset, offset, lastOffset };
}

/** @param {number} clock */
function dayOf(clock) {
  return new Date(clock * 1000).toISOString().slice(0, 10);
}

/** @param {string} day */
function midnightOf(day) {
  return Date.parse(day) / 1000;
}

/**
 * The day on which a stretch starts, or "" if it has no clock.
 * @param {Stretch} stretch
 */
function firstDayOf({ dated, from, offset }) {
  return dated ? dayOf(from + offset) : "";
}

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

/** @param {string} day */
function nameDay(day) {
  return DAY_FORMAT.format(Date.parse(day)).replace(",", "");
}

/** @param {string} day */
function nameDayOfYear(day) {
  return nameDay(day).slice(0, -5);
}

/**
 * The time of day, or else H:MM:SS from an input's start.
 * @param {number} clock
 * @param {boolean} dated
 */
function nameTime(clock, dated) {
  const time = new Date(clock * 1000).toISOString().slice(11, 19);

  return dated ? time : `${Math.floor(clock / HOUR)}${time.slice(2)}`;
}

/**
 * The same, with no seconds in a time of day that has none.
 * @param {number} clock
 * @param {boolean} dated
 */
function nameRoundTime(clock, dated) {
  return dated ? nameTime(clock, true).replace(/:00$/, "") : nameTime(clock, false);
}

/** @param {number} offset */
function nameOffset(offset) {
  return `${offset < 0 ? "-" : "+"}${nameTime(Math.abs(offset), true).slice(0, 5)}`;
}

/** @param {number} clock */
function nameDate(clock) {
  return `${nameDay(dayOf(clock))}, ${nameTime(clock, true)}`;
}

/** @param {number} seconds */
function nameLength(seconds) {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);

  if (whole < 60) return `${whole} s`;
  if (minutes < 60) return whole % 60 ? `${minutes} min ${whole % 60} s` : `${minutes} min`;
  return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
}

/**
 * The span that holds all of them.
 * @param {Span[]} spans
 */
function extentOf(spans) {
  const from = spans.reduce((least, span) => Math.min(least, span.from), Infinity);

  return { from, to: spans.reduce((most, span) => Math.max(most, span.to), from + 1) };
}

const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
// The pixels that a tick's label needs.
const TICK_WIDTH = 80;
// The seconds after a change of the clock within which the program starts a new stretch.
const CLOCK_SLACK = 5;

/**
 * @param {Span} span
 * @param {Stretch[]} stretches What lies in the span. They tell the clock's offset as it changes.
 * @param {number} width In pixels.
 */
function makeAxis({ from, to }, stretches, width) {
  const least = ((to - from) * TICK_WIDTH) / Math.max(width, 1);
  const step = TICK_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const offsets = stretches
    .flatMap((s) => [
      [s.from, s.offset],
      [s.to, s.lastOffset],
    ])
    .sort(([a], [b]) => b - a);
  /** @param {number} moment */
  const offsetAt = (moment) =>
    (offsets.find(([since]) => since <= moment + Math.min(CLOCK_SLACK, step / 10)) ??
      offsets[offsets.length - 1])[1];
  const axis = make("div", "axis");
  const { dated } = stretches[0];
  const first = Math.ceil((from + offsetAt(from)) / step) * step - offsetAt(from);

  for (let tick = first; tick < to - 0.7 * least; tick += step) {
    const clock = tick + offsetAt(tick);
    const isDay = dated && (step >= DAY || (clock % DAY === 0 && tick > from));
    const time = step >= 60 ? nameRoundTime(clock, dated) : nameTime(clock, dated);
    // Summer time moves a day's tick by an hour.
    const label = make("span", "", isDay ? nameDayOfYear(dayOf(clock + HOUR)) : time);

    label.style.left = `${(100 * (tick - from)) / (to - from)}%`;
    axis.append(label);
  }
  return axis;
}

/** The day and the clock times that the filters choose. A night belongs to the day on which it starts. */
class Hours {
  /** @param {Pick<Filters, "day" | "from" | "to">} filters */
  constructor({ day, from, to }) {
    const [start, stop] = [from, to].map((time) => Date.parse(`1970-01-01T${time}Z`) / 1000 || 0);

    this.day = day;
    this.start = start;
    this.length = stop - start + (stop > start ? 0 : DAY);
    this.isWhole = start === 0 && this.length === DAY;
    this.passesMidnight = start + this.length > DAY;
  }

  /**
   * The days that have something of these hours, with "" for the inputs that have no clock.
   * @param {string[]} all
   */
  listDays(all) {
    const next = midnightOf(this.day) + DAY;

    if (!this.day) return this.isWhole ? [...all, ""] : all;
    return this.passesMidnight && next ? [this.day, dayOf(next)] : [this.day];
  }

  /** @param {number} clock */
  dayOf(clock) {
    return dayOf(clock - (this.passesMidnight ? this.start : 0));
  }

  /** @param {Stretch} stretch */
  meet({ dated, from, to, offset, lastOffset }) {
    if (!this.day && this.isWhole) return true;

    const since = from + offset - this.start;
    const into = this.day ? since - midnightOf(this.day) : ((since % DAY) + DAY) % DAY;
    const until = Math.max(into + to + lastOffset - from - offset, into);
    return dated && (this.day ? into < this.length && until >= 0 : into < this.length || until >= DAY);
  }

  /**
   * Whether they have the start of a stretch, or the moment that is so many seconds later.
   * @param {Stretch} stretch
   */
  have({ dated, from, offset }, seconds = 0) {
    return this.meet({ dated, from: from + seconds, to: from + seconds, offset, lastOffset: offset });
  }

  /**
   * The part of a stretch that is in them, if they have a day.
   * @param {Stretch} stretch
   * @returns {Span}
   */
  cut({ dated, from, to, offset, lastOffset }) {
    const start = midnightOf(this.day) + this.start;

    if (!dated) return { from, to };
    return { from: Math.max(from, start - offset), to: Math.min(to, start + this.length - lastOffset) };
  }
}
