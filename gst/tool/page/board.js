// SPDX-License-Identifier: LGPL-2.1-or-later

// The picture on which a shape is drawn, by mouse, by touch or by keyboard.

"use strict";

// The pixels that a pointer must move before its tap is a drag.
const LEAST_DRAG = 6;
// What an arrow key moves a point by, as a share of the picture, and with Shift.
const KEY_STEP = 0.02;
const FINE_KEY_STEP = 0.002;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The paths that are drawn for one frame of the screen, so that a day of them holds nothing up.
const PATHS_AT_ONCE = 200;

/**
 * A thousandth is about a pixel. One that is nearly at the picture's edge is meant to be on it.
 * @param {number[]} shares
 */
function roundPoint(shares, snap = 0) {
  return /** @type {Point} */ (
    shares.map((share) => (share < snap ? 0 : share > 1 - snap ? 1 : Math.round(share * 1000) / 1000))
  );
}

/** A canvas with objects' paths. */
class Trails {
  /** @param {string} id */
  constructor(id) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    this.request = 0;
  }

  /**
   * @param {[Item, string][]} paths Each object, and its colour.
   * @param {boolean} isCentre
   * @param {number} opacity Of one path among few. Many are fainter, so that they add up to a map.
   */
  draw(paths, isCentre, opacity) {
    const { canvas } = this;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    /** @param {number} first */
    const drawFrom = (first) => {
      for (const [object, colour] of paths.slice(first, first + PATHS_AT_ONCE)) {
        const [across, down] = [canvas.width / object.record.width, canvas.height / object.record.height];

        pen.strokeStyle = colour;
        pen.beginPath();
        walk(object, isCentre, (x, y) => pen.lineTo(x * across, y * down));
        pen.stroke();
      }
      if (first + PATHS_AT_ONCE < paths.length)
        this.request = requestAnimationFrame(() => drawFrom(first + PATHS_AT_ONCE));
    };

    cancelAnimationFrame(this.request);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.globalAlpha = clamp((10 * opacity) / Math.sqrt(paths.length), 0.04, opacity);
    pen.lineWidth = paths.length > 5 * PATHS_AT_ONCE ? 1 : 1.5 * devicePixelRatio;
    pen.lineJoin = "round";
    this.request = requestAnimationFrame(() => drawFrom(0));
  }
}

/**
 * @param {Shape} shape
 * @param {string} className
 */
function makeOutline(shape, className) {
  return makeShape("polygon", { class: className, points: cornersOf(shape).join(" ") });
}

class Board {
  /** @param {(points: Point[], isStep: boolean) => void} onChange It gets a whole shape's points, or none. */
  constructor(onChange) {
    this.element = byId("board");
    this.onChange = onChange;
    /** @type {Shape} */
    this.shape = { name: "", isLine: true, points: [] };
    // Whether the next tap adds to the shape, and does not start another.
    this.isAdding = false;
    /** @type {Point} */
    this.cursor = [0.5, 0.5];
    /** @type {{start: PointerEvent, handle: number, hasMoved: boolean} | undefined} */
    this.drag = undefined;

    this.element.addEventListener("pointerdown", (event) => this.press(event));
    this.element.addEventListener("pointermove", (event) => this.move(event));
    this.element.addEventListener("pointerup", (event) => this.release(event));
    this.element.addEventListener("pointercancel", (event) => this.release(event));
    this.element.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /** @param {Shape} shape */
  show(shape) {
    if (shape.isLine !== this.shape.isLine || `${shape.points}` !== `${this.shape.points}`)
      this.isAdding = false;
    this.shape = shape;
    this.draw();
  }

  draw() {
    const { isLine, points } = this.shape;
    const handles = byId("handles");
    // Two corners of a polygon are not yet a rectangle.
    const drawn = { ...this.shape, isLine: isLine || this.isAdding };

    byId("drawn").replaceChildren(makeOutline(drawn, "halo"), makeOutline(drawn, "own"));
    // A handle that has the focus must stay.
    while (handles.children.length > points.length) handles.lastElementChild?.remove();
    while (handles.children.length < points.length) {
      const handle = make("button", "handle");

      handle.ariaLabel = `Point ${handles.children.length + 1}. The arrow keys move it.`;
      handles.append(handle);
    }
    points.forEach((point, i) => place(/** @type {HTMLElement} */ (handles.children[i]), point));
    place(byId("cursor"), this.cursor);
  }

  /** @param {Point[]} points */
  set(points) {
    this.shape = { ...this.shape, points };
    this.draw();
  }

  commit(isStep = true) {
    const { isLine, points } = this.shape;

    if (hasExtent(this.shape) && (isLine || !this.isAdding || points.length > 2))
      this.onChange(points, isStep);
  }

  /** @param {Point} point */
  add(point) {
    const points = [
      ...(this.isAdding ? this.shape.points.filter((other) => `${other}` !== `${point}`) : []),
      point,
    ];

    this.isAdding = !this.shape.isLine || points.length < 2;
    this.set(points);
    this.commit();
  }

  /** @param {Event} event */
  findHandle({ target }) {
    return [...byId("handles").children].indexOf(/** @type {Element} */ (target));
  }

  /** @param {PointerEvent} event */
  locate({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();

    return roundPoint([(clientX - left) / width, (clientY - top) / height], LEAST_DRAG / width);
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.drag = { start: event, handle: this.findHandle(event), hasMoved: false };
    this.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { drag } = this;

    if (drag?.start.pointerId !== event.pointerId) return;
    drag.hasMoved ||=
      Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > LEAST_DRAG;
    if (!drag.hasMoved) return;

    const point = this.locate(event);
    this.isAdding &&= drag.handle >= 0;
    this.set(
      drag.handle < 0
        ? [this.locate(drag.start), point]
        : this.shape.points.map((other, i) => (i === drag.handle ? point : other)),
    );
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { drag } = this;

    if (drag?.start.pointerId !== event.pointerId) return;
    this.drag = undefined;
    if (drag.hasMoved) this.commit();
    else if (event.type === "pointerup" && drag.handle < 0) this.add(this.locate(event));
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const handle = this.findHandle(event);
    const { points } = this.shape;
    const way = ARROWS[event.key];
    /** @param {Point} point */
    const moved = (point) =>
      roundPoint(point.map((n, i) => n + way[i] * (event.shiftKey ? FINE_KEY_STEP : KEY_STEP)));

    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (way && handle >= 0) {
      this.set(points.map((point, i) => (i === handle ? moved(point) : point)));
      this.commit(false);
    } else if (way) {
      this.cursor = moved(this.cursor);
      this.draw();
    } else if ((event.key === "Enter" || event.key === " ") && handle < 0) {
      this.add(this.cursor);
    } else if (["Escape", "Backspace", "Delete"].includes(event.key)) {
      this.element.focus();
      this.onChange([], true);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
