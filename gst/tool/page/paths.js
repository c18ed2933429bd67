// SPDX-License-Identifier: LGPL-2.1-or-later

// Objects' paths, and what they cross or enter. The rules and the constants are those of clcount,
// in gstclcounter.c and gstclshapes.c, and a test compares the two. Lengths are in the frame's pixels.

"use strict";

// A path has these numbers for each waypoint. The first is in seconds from the input's start.
const [AT, LEFT, TOP, WIDTH, HEIGHT, HEADING, FRAMES, STRIDE] = [0, 1, 2, 3, 4, 5, 6, 7];
// An object is clearly over an edge by this share of its box's shorter side, and by these pixels.
const MARGIN_SHARE = 0.25;
const LEAST_MARGIN = 2;
const HAIR = 1e-6;

/**
 * Reads the text of --lines or --zones. A shape that the program would refuse is left out.
 * @param {string} text
 * @param {boolean} isLine
 * @returns {Shape[]}
 */
function parseShapes(text, isLine) {
  return text
    .split(";")
    .filter((part) => part.trim())
    .flatMap((part, index) => {
      const colon = part.lastIndexOf(":");
      const name = colon < 0 ? `${index + 1}` : part.slice(0, colon).trim();
      const numbers = part
        .slice(colon + 1)
        .split(",")
        .map((word) => (word.trim() ? Number(word) : NaN));
      const points = numbers.flatMap((x, i) => (i % 2 ? [] : [/** @type {Point} */ ([x, numbers[i + 1]])]));
      const shape = { name, isLine, points };
      const isRight = name && !/^[^,]*\d,.*,/.test(name) && points.flat().every((n) => n >= 0 && n <= 1);

      return isRight && hasExtent(shape) ? shape : [];
    });
}

/**
 * Whether a line has two ends and a length, or a zone has an area.
 * @param {Shape} shape
 */
function hasExtent(shape) {
  const [[x, y] = [], ...rest] = cornersOf(shape);
  const others = rest.map(([u, v]) => [u - (x ?? 0), v - (y ?? 0)]).filter(([u, v]) => u || v);

  if (shape.isLine) return rest.length === 1 && others.length === 1;
  return others.some(([u, v]) => Math.abs(u * others[0][1] - v * others[0][0]) > HAIR * HAIR);
}

/** @param {Shape} shape */
function writeShape({ name, points }) {
  return `${name}: ${points.join(",")}`;
}

/**
 * @param {Shape} shape
 * @returns {Point[]}
 */
function cornersOf({ isLine, points }) {
  if (isLine || points.length !== 2) return points;

  const [a, b] = points;
  return [a, [b[0], a[1]], b, [a[0], b[1]]];
}

/** @param {Item} object */
function pathOf(object) {
  object.path ??= object.record.legs
    .map(([start, text]) => {
      const numbers = /** @type {number[]} */ (JSON.parse(`[${text}]`));

      for (let i = AT; i < numbers.length; i += STRIDE) numbers[i] = start + numbers[i] / 100;
      return numbers;
    })
    .reduce((path, leg) => (path.length ? path.concat(leg) : leg), []);
  return object.path;
}

/**
 * Calls `visit` for each waypoint, with the object's foot or centre, its margin, and the index in the path.
 * @param {Item} object
 * @param {boolean} isCentre
 * @param {(x: number, y: number, margin: number, index: number) => void} visit
 */
function walk(object, isCentre, visit) {
  const path = pathOf(object);
  const { width, height } = object.record;

  for (let i = 0; i < path.length; i += STRIDE)
    visit(
      clamp(path[i + LEFT] + path[i + WIDTH] / 2, 0, width),
      clamp(path[i + TOP] + path[i + HEIGHT] / (isCentre ? 2 : 1), 0, height),
      Math.max(LEAST_MARGIN, MARGIN_SHARE * Math.min(path[i + WIDTH], path[i + HEIGHT])),
      i,
    );
}

/**
 * The two ways in which a shape can be passed, in frames of this size.
 * @param {Shape} shape
 * @param {{width: number, height: number}} size
 */
function listDirections({ isLine, points: [a, b] }, { width, height }) {
  if (!isLine) return ["in", "out"];
  return height * Math.abs(b[1] - a[1]) + HAIR >= width * Math.abs(b[0] - a[0])
    ? ["left", "right"]
    : ["up", "down"];
}

/** @typedef {(direction: string, at: number) => void} OnPass */

/**
 * @param {Item} object
 * @param {Shape} line
 * @param {boolean} isCentre
 * @param {OnPass} onPass
 */
function passLine(object, line, isCentre, onPass) {
  const { width, height } = object.record;
  const path = pathOf(object);
  const [a, b] = line.points;
  const [ax, ay, dx, dy] = [a[0] * width, a[1] * height, (b[0] - a[0]) * width, (b[1] - a[1]) * height];
  const length = Math.hypot(dx, dy);
  // The side that it has been counted on, and the one that it is on, however slightly.
  let [counted, leaning, isBetweenEnds] = [0, 0, false];
  let [wasAlong, wasAside] = [0, 0];

  walk(object, isCentre, (x, y, margin, i) => {
    const along = ((x - ax) * dx + (y - ay) * dy) / length;
    const aside = ((y - ay) * dx - (x - ax) * dy) / length;
    const side = Math.abs(aside) < HAIR ? 0 : Math.sign(aside);

    if (side && counted && side !== leaning) {
      const meeting = wasAlong + ((along - wasAlong) * wasAside) / (wasAside - aside);

      isBetweenEnds = meeting >= -HAIR && meeting <= length + HAIR;
    }
    counted ||= side;
    leaning = side || leaning;
    if (side && side !== counted && Math.abs(aside) + HAIR >= margin) {
      const heading = (path[i + HEADING] * Math.PI) / 180;

      // A box that jumps against its object's movement has merged or split.
      if (!heading || side * (Math.sin(heading) * dx - Math.cos(heading) * dy) >= -HAIR) {
        const directions = listDirections(line, object.record);
        const share = clamp((side * margin - wasAside) / (aside - wasAside) || 0, 0, 1);
        const before = path[i - STRIDE + AT];

        counted = side;
        if (isBetweenEnds)
          onPass(
            directions[+(directions[0] === "left" ? side * dy < 0 : side * dx > 0)],
            before + share * (path[i + AT] - before),
          );
      }
    }
    wasAlong = along;
    wasAside = aside;
  });
}

/** A zone in frames of one size. */
class Outline {
  /**
   * @param {Shape} zone
   * @param {{width: number, height: number}} size
   */
  constructor(zone, { width, height }) {
    const corners = cornersOf(zone).map(([x, y]) => [x * width, y * height]);
    const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));

    this.width = width;
    this.height = height;
    this.edges = corners.map((a, i) => [...a, ...corners[(i + 1) % corners.length]]);
    // Nothing can be seen to cross an edge along the frame's.
    this.innerEdges = this.edges.filter(
      ([ax, ay, bx, by]) =>
        !(ax === bx && (ay === by || ax % width === 0)) && !(ay === by && ay % height === 0),
    );
    this.bounds = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    // A large object must be able to enter a small zone.
    const [left, top, right, bottom] = this.bounds;
    this.room = Math.max(LEAST_MARGIN, MARGIN_SHARE * Math.min(right - left, bottom - top));
  }

  /**
   * How far a point is inside the zone, or below 0 outside it.
   * @param {number} x
   * @param {number} y
   */
  measureDepth(x, y) {
    const [u, v] = [clamp(x, HAIR, this.width - HAIR), clamp(y, HAIR, this.height - HAIR)];
    let [isInside, nearest] = [false, Infinity];

    for (const e of this.edges)
      if (e[1] > v !== e[3] > v && u < e[0] + ((v - e[1]) / (e[3] - e[1])) * (e[2] - e[0]))
        isInside = !isInside;
    for (const e of this.innerEdges) {
      const dx = e[2] - e[0];
      const dy = e[3] - e[1];
      const share = clamp(((x - e[0]) * dx + (y - e[1]) * dy) / (dx * dx + dy * dy), 0, 1);

      nearest = Math.min(nearest, (e[0] + share * dx - x) ** 2 + (e[1] + share * dy - y) ** 2);
    }
    return (isInside ? 1 : -1) * Math.sqrt(nearest);
  }
}

/**
 * @param {Item} object
 * @param {Outline} zone
 * @param {boolean} isCentre
 * @param {OnPass} onPass
 */
function passZone(object, zone, isCentre, onPass) {
  const path = pathOf(object);
  let [isInside, lastX, lastY, lastMargin] = [false, 0, 0, 0];
  // The pixels by which it, and its margin, must change before anything can happen.
  let slack = 0;

  // Only frames count, so what jumps a narrow zone between two of them has not entered it.
  walk(object, isCentre, (x, y, margin, i) => {
    const frames = i ? path[i + FRAMES] : 1;
    const stride = i
      ? (Math.sqrt((x - lastX) ** 2 + (y - lastY) ** 2) + Math.abs(margin - lastMargin)) / frames
      : 0;

    for (let frame = 1; frame <= frames; frame++) {
      if ((slack -= stride) > 0) continue;

      const back = 1 - frame / frames;
      const needed = Math.min(margin + back * (lastMargin - margin), zone.room);
      let depth = zone.measureDepth(x + back * (lastX - x), y + back * (lastY - y)) * (isInside ? -1 : 1);

      if (depth + HAIR >= needed) {
        isInside = !isInside;
        depth = -depth;
        onPass(
          isInside ? "in" : "out",
          path[i + AT] - (back && back * (path[i + AT] - path[i - STRIDE + AT])),
        );
      }
      slack = needed - depth - HAIR;
    }
    lastX = x;
    lastY = y;
    lastMargin = margin;
  });
}

/**
 * A function that tells how an object passes the shape.
 * @param {Shape} shape
 * @param {boolean} isCentre
 * @returns {(object: Item, onPass: OnPass) => void}
 */
function makeCounter(shape, isCentre) {
  /** @type {Outline | undefined} */
  let zone;

  return (object, onPass) => {
    const { width, height } = object.record;

    if (shape.isLine) return passLine(object, shape, isCentre, onPass);
    if (zone?.width !== width || zone.height !== height) zone = new Outline(shape, object.record);
    passZone(object, zone, isCentre, onPass);
  };
}

/**
 * An object's box at a time, or undefined if it is not there then.
 * @param {Item} object
 * @param {number} at
 */
function findBox(object, at) {
  const path = pathOf(object);

  for (let i = STRIDE; i < path.length && path[AT] <= at; i += STRIDE) {
    if (path[i + AT] < at) continue;

    const share = (path[i + AT] - at) / (path[i + AT] - path[i - STRIDE + AT]) || 0;
    return [LEFT, TOP, WIDTH, HEIGHT].map((k) => path[i + k] + share * (path[i - STRIDE + k] - path[i + k]));
  }
}
