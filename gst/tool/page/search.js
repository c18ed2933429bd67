// SPDX-License-Identifier: LGPL-2.1-or-later

// The search by drawing: what passed a shape, and the options that give the program that shape.

"use strict";

// Paths lie on a picture, so their colours are the same in the light and in the dark.
const TRAIL_COLOUR = "#fff";
const FOUND_COLOURS = ["#35d0ff", "#ffc233"];
const HINTS = {
  line: "Drag a line across the paths, or tap its two ends.",
  zone: "Drag a rectangle, or tap each corner.",
};
// The milliseconds for which a button says that it has copied.
const COPIED_TIME = 1500;

/**
 * As one word of a shell's.
 * @param {string} text
 */
function quote(text) {
  return `'${text.replace(/'/g, "'\\''")}'`;
}

/**
 * @param {string} text
 * @param {string} purpose
 */
function makeOption(text, purpose) {
  const code = make("code", "", text);
  const button = make("button", "", "Copy");

  button.addEventListener("click", () => {
    // A page from a plain HTTP server has no navigator.clipboard.
    getSelection()?.selectAllChildren(code);
    if (document.execCommand("copy")) button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), COPIED_TIME);
  });
  return make("div", "option", make("span", "legend", purpose), code, button);
}

class Search {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.board = new Board((points, isStep) => this.setShape({ ...this.board.shape, points }, isStep));
    this.trails = new Trails("trails");
    this.found = new Trails("found");
    /** What the trails show, so that a new shape does not draw them again. */
    this.drawn = "";
    this.redraw = () => {};

    const [text, centre] = ["shape", "centre"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
    this.text = text;
    this.centre = centre;
    for (const [id, isLine] of Object.entries({ "line-tool": true, "zone-tool": false }))
      byId(id).addEventListener("click", () => this.setShape({ name: "", isLine, points: [] }));
    centre.addEventListener("change", () => setFilters({ anchor: centre.checked ? "centre" : "foot" }));
    text.addEventListener("input", () => text.setCustomValidity(""));
    text.addEventListener("change", () => {
      const shapes = parseShapes(text.value, this.board.shape.isLine);

      if (shapes.length === 1 || !text.value.trim())
        this.setShape(shapes[0] ?? { ...this.board.shape, points: [] });
      else
        text.setCustomValidity("Write one name, a colon, and numbers from 0 to 1, as in gate: 0.5,0,0.5,1");
      text.reportValidity();
    });
    byId("scene").addEventListener("load", () => this.fitScene());
  }

  /** @param {Shape} shape */
  setShape(shape, isStep = true) {
    const { isLine, points } = shape;
    const text = points.length ? writeShape(shape) : "";

    setFilters(
      {
        lines: isLine ? text : "",
        zones: isLine ? "" : text,
        tool: isLine || text ? "" : "zone",
        direction: "",
      },
      isStep,
    );
  }

  /**
   * @param {Filters} filters
   * @returns {Shape}
   */
  readShape({ lines, zones, tool }) {
    const isLine = Boolean(lines) || !(zones || tool);

    return parseShapes(lines || zones, isLine)[0] ?? { name: isLine ? "line" : "zone", isLine, points: [] };
  }

  /** The board has the shape of the scene's picture, whose pixels are square. */
  fitScene() {
    const { naturalWidth, naturalHeight } = /** @type {HTMLImageElement} */ (byId("scene"));

    if (naturalWidth) this.board.element.style.setProperty("--shape", `${naturalWidth / naturalHeight}`);
    this.redraw();
  }

  /**
   * The scene is from the latest day's midday, when there is most to see.
   * @param {Item[]} objects
   * @param {string} camera
   */
  showScene(objects, camera) {
    const scene = /** @type {HTMLImageElement} */ (byId("scene"));
    const last = objects[objects.length - 1];
    const midday = last?.dated ? midnightOf(firstDayOf(last)) + DAY / 2 - last.offset : 0;
    const typical = leastOf(objects, ({ from }) => Math.abs(from - midday));
    const picture = typical
      ? this.model.findScene(typical)
      : findAnyScene(this.model.sources.find(({ key }) => key === camera));

    scene.hidden = !picture;
    if (picture && scene.getAttribute("src") !== addressOf(picture)) scene.src = addressOf(picture);
    if (typical && !(picture && scene.naturalWidth))
      this.board.element.style.setProperty("--shape", `${typical.record.width / typical.record.height}`);
  }

  /**
   * The shapes with which the camera was last read. A click on one's name takes it up.
   * @param {View} view
   */
  showGiven(view) {
    const given = /** @type {const} */ (["lines", "zones", "watch", "ignore"]).flatMap((option) =>
      parseShapes(view[option] ?? "", option === "lines").map((shape) => ({ option, shape })),
    );

    byId("given").replaceChildren(...given.map(({ option, shape }) => makeOutline(shape, `given ${option}`)));
    byId("earlier-shapes").hidden = given.length === 0;
    byId("earlier-shapes").replaceChildren(
      make("span", "legend", "It was read with"),
      ...given.map(({ option, shape }) => {
        const button = make("button", "", `--${option} ${shape.name}`);

        button.addEventListener("click", () => this.setShape(shape));
        return button;
      }),
    );
    byId("only").hidden = !view.only;
    byId("only").textContent = `It was read with --only ${view.only}. The search has the other objects too.`;
  }

  /**
   * @param {Shape} shape
   * @param {boolean} isCentre
   */
  showShape(shape, isCentre) {
    const { isLine, points } = shape;
    const text = points.length ? writeShape(shape) : "";
    const anchor = isCentre ? " --set anchor=centre" : "";
    const options = isLine
      ? [makeOption(`--lines ${quote(text)}${anchor}`, "To count across it")]
      : [
          makeOption(`--zones ${quote(text)}${anchor}`, "To count into it"),
          makeOption(`--watch ${quote(text)}`, "To have events only there"),
          makeOption(`--ignore ${quote(text)}`, "To see nothing there"),
        ];

    this.board.show(shape);
    this.centre.checked = isCentre;
    this.text.value = text;
    byId("line-tool").setAttribute("aria-pressed", `${isLine}`);
    byId("zone-tool").setAttribute("aria-pressed", `${!isLine}`);
    byId("hint").textContent = HINTS[isLine ? "line" : "zone"];
    byId("options").replaceChildren(...(text ? options : []));
  }

  /**
   * @param {Map<string, number>} counts
   * @param {string} chosen
   */
  showCounts(counts, chosen) {
    const buttons = [...counts].map(([direction, count], side) => {
      const button = make("button", "way", make("b", "", nameNumber(count)), ` ${direction}`);

      button.id = `way-${direction}`;
      button.style.setProperty("--colour", FOUND_COLOURS[side % 2]);
      button.setAttribute("aria-pressed", `${direction === chosen}`);
      button.addEventListener("click", () => {
        setFilters({ direction: direction === chosen ? "" : direction });
        byId(button.id).focus();
      });
      return button;
    });

    byId("answer").replaceChildren(...buttons);
  }

  /**
   * Whether an object's reading has this time. Of two readings that overlap, only one has.
   * @param {Item} object
   * @param {number} at
   */
  isInTotals(object, at) {
    const { entry, record, dated, from, offset } = object;
    const day = dated ? dayOf(from + offset + at - record.start) : "";
    const watched = entry.hasYielded ? this.model.day(day).data?.watched : undefined;

    return !watched || watched.some((s) => s.entry === entry && s.record.start <= at && at <= s.record.end);
  }

  /**
   * Shows the search, and returns those of the objects that it finds.
   * @param {Filters} filters
   * @param {Item[]} objects
   * @param {Hours} hours
   */
  run(filters, objects, hours) {
    const last = objects[objects.length - 1];
    const view = last ? this.model.findView(last) : {};
    const isCentre = filters.anchor ? filters.anchor === "centre" : Boolean(view.centre);
    const shape = this.readShape(filters);
    const isDrawn = shape.points.length > 0;
    const directions = isDrawn && last ? listDirections(shape, last.record) : [];
    const counts = new Map(directions.map((direction) => [direction, 0]));
    const pass = makeCounter(shape, isCentre);
    /** @type {Map<Item, string>} */
    const found = new Map();

    for (const object of isDrawn ? objects : [])
      pass(object, (direction, at) => {
        if (!hours.have(object, at - object.record.start) || !this.isInTotals(object, at)) return;
        counts.set(direction, (counts.get(direction) ?? 0) + 1);
        if (!found.has(object) && (!filters.direction || filters.direction === direction))
          found.set(object, FOUND_COLOURS[+(direction === directions[1])]);
      });

    this.showScene(objects, filters.camera);
    this.showGiven(view);
    this.showShape(shape, isCentre);
    this.showCounts(counts, filters.direction);
    this.redraw = () => {
      const { camera, input, category, day, from, to } = filters;
      const { clientWidth, clientHeight } = this.board.element;
      const key = JSON.stringify([
        camera,
        input,
        category,
        day,
        from,
        to,
        isCentre,
        clientWidth,
        clientHeight,
      ]);

      if (key !== this.drawn)
        this.trails.draw(
          objects.map((object) => [object, TRAIL_COLOUR]),
          isCentre,
          0.45,
        );
      this.drawn = key;
      this.found.draw([...found], isCentre, 0.9);
    };
    this.redraw();
    return isDrawn ? [...found.keys()] : objects;
  }
}
