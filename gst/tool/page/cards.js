// SPDX-License-Identifier: LGPL-2.1-or-later

// The card of an event, and that of an object.

"use strict";

const SCREEN_SHAPE = 16 / 9;
// A picture shows this many times its object's size, and at least this many
// pixels across, beyond which it would only be blur.
const SURROUNDINGS = 1.7;
const LEAST_CUT = 200;
// The radius of the dot at a path's end, as a share of the picture's width.
const DOT_SIZE = 0.025;

/** @param {string} path */
function makePicture(path) {
  return Object.assign(make("img", ""), { alt: "", decoding: "async", src: addressOf(path) });
}

/**
 * Where a cut of this length starts, so that it is about `middle` and within the whole.
 * @param {number} middle
 * @param {number} length
 * @param {number} whole
 */
function startOfCut(middle, length, whole) {
  if (length >= whole) return (whole - length) / 2;
  return clamp(middle - length / 2, 0, whole - length);
}

/**
 * @param {HTMLElement} screen
 * @param {ReportRecord} record
 * @param {string} snapshot
 */
function addSnapshot(screen, { size = [16, 9], box }, snapshot) {
  const [width, height] = size;
  const [x, y, across, down] = box ?? [0, 0, width, height];
  const wanted = Math.max(SURROUNDINGS * Math.max(across, down * SCREEN_SHAPE), LEAST_CUT);
  const cutWidth = Math.min(wanted, Math.max(width, down * SCREEN_SHAPE));
  const cutHeight = cutWidth / SCREEN_SHAPE;
  const left = startOfCut(x + across / 2, cutWidth, width);
  const top = startOfCut(y + down / 2, cutHeight, height);
  const picture = makePicture(snapshot);

  place(picture, [-left / cutWidth, -top / cutHeight, width / cutWidth, height / cutHeight]);
  screen.append(picture);
  if (box) {
    const frame = make("div", "box");

    place(frame, [(x - left) / cutWidth, (y - top) / cutHeight, across / cutWidth, down / cutHeight]);
    screen.append(frame);
  }
}

/**
 * @param {Model} model
 * @param {Item} item
 * @param {Node | string} what
 * @param {string[]} places
 * @param {string} badge
 * @param {string} number Such as "event 7".
 */
function makeCard(model, item, what, places, badge, number) {
  const { entry, dated, from, offset } = item;
  const screen = make("div", "screen", make("span", "length", badge));
  const title = make("p", "", make("b", "", nameTime(from + offset, dated) + model.nameZone(item)));
  const where = [...(dated ? [nameDayOfYear(firstDayOf(item))] : []), number, ...places];
  const name = make("p", "", entry.shortName);
  const caption = make("div", "caption", title, make("p", "", where.join(" \u00b7 ")), name);
  const card = make("div", `card ${categoryOf(item)}`, screen, caption);

  if (what) title.prepend(make("span", "dot", what));
  name.title = `${entry.input}, ${number}`;
  card.setAttribute("role", "listitem");
  return { card, screen };
}

/**
 * @param {Model} model
 * @param {Item} event
 */
function makeEventCard(model, event) {
  const { entry, record, from, to, offset } = event;
  const words =
    record.description || (record.objects ? counted(record.objects, "object") : record.isOpen && "objects");
  const day = event.dated && firstDayOf(event) === dayOf(to + offset) ? firstDayOf(event) : "";
  const own = { event: `${entry.reading}.${record.event}`, day, from: "", to: "", category: "" };
  const what = words && record.event > entry.lastOldEvent ? linkObjects(words, own) : words || "";
  const state = record.isOpen ? ", still open" : record.interrupted ? ", cut short" : "";
  const badge = `${record.parts.length ? "\u25b8 " : ""}${nameLength(Math.max(to - from, 1))}${state}`;
  const { card, screen } = makeCard(model, event, what, record.zones ?? [], badge, `event ${record.event}`);

  if (record.snapshot) addSnapshot(screen, record, record.snapshot);
  card.classList.toggle("open", Boolean(record.isOpen));
  return card;
}

/**
 * The scene, with the object's path, and a dot where that ends.
 * @param {Model} model
 * @param {Item} object
 */
function makeMap(model, object) {
  const { width, height } = object.record;
  const scene = model.findScene(object);
  const map = makeShape("svg", {
    class: "map",
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "Its path",
  });
  /** @type {number[][]} */
  const points = [];

  walk(object, Boolean(model.findView(object).centre), (x, y) => points.push([x, y]));
  if (scene)
    map.append(makeShape("image", { href: addressOf(scene), width, height, preserveAspectRatio: "none" }));
  for (const name of ["halo", "own"])
    map.append(makeShape("polyline", { class: name, points: points.join(" ") }));
  for (const [cx, cy] of points.slice(-1)) map.append(makeShape("circle", { cx, cy, r: DOT_SIZE * width }));
  return map;
}

/**
 * @param {Model} model
 * @param {Item} object
 */
function makeObjectCard(model, object) {
  const { record, from, to } = object;
  const passes = unique(record.passes.map(([name, direction]) => `${name} ${direction}`.trim()));
  const isThere =
    !record.gone && object.entry.statuses.some(({ status }) => ["online", "reading"].includes(status));
  const badge = `${nameLength(Math.max(to - from, 1))}${isThere ? ", still there" : ""}`;
  const { card, screen } = makeCard(model, object, record.label ?? "", passes, badge, `object ${record.id}`);

  screen.classList.add("pair");
  screen.prepend(record.picture ? makePicture(record.picture) : make("span", ""), makeMap(model, object));
  return card;
}
