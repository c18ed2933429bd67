// SPDX-License-Identifier: LGPL-2.1-or-later

// Elements, words and lists. Users' text only ever becomes text nodes.

"use strict";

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
 * Places an element by shares of its parent.
 * @param {HTMLElement} element
 * @param {number[]} box Left and top, and perhaps width and height.
 */
function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);

  Object.assign(element.style, { left, top, width, height });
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
  return `${nameNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
function nameNumber(count) {
  return count.toLocaleString("en");
}

/**
 * @template Value
 * @param {Value[]} values
 */
function unique(values) {
  return [...new Set(values)];
}

/**
 * The value that has the least measure.
 * @template Value
 * @param {Value[]} values
 * @param {(value: Value) => number} measure
 * @returns {Value | undefined}
 */
function leastOf(values, measure) {
  return values.reduce((least, value) => (measure(value) < measure(least) ? value : least), values[0]);
}

/**
 * @template Value, Key
 * @param {Value[]} values
 * @param {(value: Value) => Key} keyOf
 */
function groupBy(values, keyOf) {
  /** @type {Map<Key, Value[]>} */
  const groups = new Map();

  for (const value of values) {
    const key = keyOf(value);

    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
