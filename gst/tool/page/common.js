// SPDX-License-Identifier: LGPL-2.1-or-later

// Elements, words and times. Users' text only ever becomes text nodes.
//
// A moment is in seconds. Where the clock is known, it counts from 1970 as if
// that clock were UTC, so the page shows the camera's time in every browser.

"use strict";

const DAY = 86400;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);

  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function makeShape(tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);

  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, `${value}`);
  return shape;
}

/**
 * A picture that is 1000 wide and 100 high, whatever its shape on the screen.
 * @param {string} label
 */
function makeStrip(label) {
  return makeShape("svg", {
    viewBox: "0 0 1000 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  });
}

/**
 * The address of a file beside the page. It never has a scheme or a host.
 * @param {string} path
 */
function addressOf(path) {
  return `./${path.split("/").map(encodeURIComponent).join("/")}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} time In ISO 8601. */
function momentOf(time) {
  return Date.parse(`${time.slice(0, 23)}Z`) / 1000;
}

/** @param {number} moment */
function dayOf(moment) {
  return new Date(moment * 1000).toISOString().slice(0, 10);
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

/**
 * The time of day, or else H:MM:SS from an input's start.
 * @param {number} moment
 * @param {boolean} dated
 */
function nameTime(moment, dated) {
  const time = new Date(moment * 1000).toISOString().slice(11, 19);

  return dated ? time : `${Math.floor(moment / 3600)}${time.slice(2)}`;
}

/** @param {number} moment */
function nameDate(moment) {
  return `${nameDay(dayOf(moment))}, ${nameTime(moment, true)}`;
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

const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600];
// The pixels that a tick's label needs.
const TICK_WIDTH = 80;

/**
 * @param {Span} span
 * @param {boolean} dated
 * @param {number} width In pixels.
 */
function makeAxis({ from, to }, dated, width) {
  const least = ((to - from) * TICK_WIDTH) / width;
  const step = TICK_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const axis = make("div", "axis");

  for (let tick = Math.ceil(from / step) * step; tick < to - 0.7 * least; tick += step) {
    const time = nameTime(tick, dated);
    const label = make("span", "", dated && step >= 60 ? time.slice(0, 5) : time);

    label.style.left = `${(100 * (tick - from)) / (to - from)}%`;
    axis.append(label);
  }
  return axis;
}

/**
 * The span that holds all of them, cut to a day unless that is "".
 * @param {Span[]} spans
 * @param {string} day
 */
function extentOf(spans, day) {
  const midnight = Date.parse(day) / 1000;
  const from = spans.reduce((least, span) => Math.min(least, span.from), Infinity);
  const to = spans.reduce((most, span) => Math.max(most, span.to), from + 1);

  return day ? { from: Math.max(from, midnight), to: Math.min(to, midnight + DAY) } : { from, to };
}

/**
 * Whether a span lies on a day, or has no clock if that is "".
 * @param {Stretch} span
 * @param {string} day
 */
function isOnDay(span, day) {
  const midnight = Date.parse(day) / 1000;

  return span.dated ? span.from < midnight + DAY && span.to >= midnight : !day;
}
