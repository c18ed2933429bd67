// SPDX-License-Identifier: LGPL-2.1-or-later

// Plays the clips of an event, or the part of them that shows an object.

"use strict";

// The seconds of a clip that are played before an event or an object starts, and after it ends.
const RUN_UP = 0.3;
// The milliseconds for which a clip that does not play holds up the others.
const NOTICE_TIME = 1500;
// The share by which a clip's shape may differ from the analysed frames', and still be the same view.
const SHAPE_TOLERANCE = 0.05;

/**
 * The event whose clips show an object: its own first, or else one of the same time.
 * @param {Model} model
 * @param {Item} object
 */
async function findEvent(model, object) {
  const { entry, record, dated, to, offset } = object;
  const days = unique([firstDayOf(object), dated ? dayOf(to + offset) : ""]);
  const lists = await Promise.all(days.map((day) => model.during("events", day).promise));
  const events = lists.flat().filter((event) => event.entry === entry);

  return (
    events.find((event) => record.events.includes(event.record.event)) ??
    events.find((event) => event.record.start <= record.end && event.record.end >= record.start)
  );
}

/**
 * Whether a file beside the page is there. A page may not read one, but it may load one as a script.
 * @param {string} address
 * @returns {Promise<boolean>}
 */
function fileExists(address) {
  return new Promise((resolve) => {
    const probe = make("link", "");

    for (const type of ["load", "error"])
      probe.addEventListener(type, () => {
        probe.remove();
        resolve(type === "load");
      });
    Object.assign(probe, { rel: "preload", as: "script", href: address });
    document.head.append(probe);
  });
}

class Player {
  /**
   * @param {HTMLElement} screen The card's, which it covers.
   * @param {Item} item
   * @param {() => void} onEnd
   */
  constructor(screen, item, onEnd) {
    this.element = make("div", "player");
    this.item = item;
    this.onEnd = onEnd;
    /** @type {HTMLVideoElement | undefined} */
    this.video = undefined;
    /** @type {{path: string, start: number}[]} */
    this.parts = [];
    this.stopper = new AbortController();
    screen.append(this.element);
  }

  /** @param {Item | undefined} event The item itself, or the event that has it. */
  start(event) {
    const { record } = this.item;

    if (this.stopper.signal.aborted) return;
    if (!event)
      return this.tell(
        record.events.length ? "Its event has been removed." : "It was in no event, so it has no clip.",
      );

    // Version 1 did not store when a clip starts, nor does a crash.
    this.parts = event.record.parts.map(([path, start], part) => ({
      path,
      start: start ?? (part ? Infinity : event.record.start - (event.record.lead ?? 0)),
    }));

    const part = Math.max(this.parts.filter(({ start }) => start <= record.start).length - 1, 0);
    if (this.parts.length === 0 && event.record.isOpen)
      this.tell("The event is still open, and has no clip yet.");
    else if (this.parts.length === 0) this.tell("The event has no clip.");
    else if (this.parts[0].start > record.end) this.tell("That part of the event's clip has been removed.");
    else this.play(part, addressOf(this.parts[part].path));
  }

  /**
   * @param {number} part A long event has several clips, which are played in turn.
   * @param {string} address
   */
  play(part, address) {
    const { record } = this.item;
    const { start } = this.parts[part];
    const from = Math.max(record.start - start - RUN_UP, 0);
    const video = make("video", "");
    /** @param {string} type @param {() => unknown} listener */
    const on = (type, listener) => video.addEventListener(type, () => this.video === video && listener());

    // Browsers let a series go on by itself only if it is silent.
    Object.assign(video, { controls: true, autoplay: true, playsInline: true, muted: true });
    video.src = `${address}#t=${from.toFixed(2)}`;
    on("error", () => this.recover(part, address));
    on("loadedmetadata", () => {
      const { seekable, duration, videoWidth } = video;

      // A browser that knows only the sound's codec plays that alone.
      if (videoWidth === 0) this.refuse(part);
      else if (from > duration + RUN_UP && this.item.record.id)
        this.tell("It has no clip yet, or only an earlier one.");
      else if (from > 0 && !(seekable.length && seekable.end(0) >= Math.min(from, duration)))
        this.recover(part, address);
      // Firefox passes over the address's time if the server has no range requests.
      else if (video.currentTime < from - RUN_UP) video.currentTime = from;
    });
    on("timeupdate", () => {
      if (start + video.currentTime > record.end + RUN_UP) this.onEnd();
      else if (video.ended && part + 1 < this.parts.length)
        this.play(part + 1, addressOf(this.parts[part + 1].path));
      else if (video.ended) this.onEnd();
    });
    this.show(video);
    this.video = video;
    if (record.id) this.follow(video, start);
  }

  /**
   * Draws the object's box on the video, since that may show dozens.
   * @param {HTMLVideoElement} video
   * @param {number} start
   */
  follow(video, start) {
    const { width, height } = this.item.record;
    const layer = makeShape("svg", { class: "follower", viewBox: `0 0 ${width} ${height}` });
    const draw = () => {
      const isSameView =
        Math.abs((video.videoWidth * height) / (video.videoHeight * width) - 1) < SHAPE_TOLERANCE;
      const box = isSameView && findBox(this.item, start + video.currentTime);

      layer.replaceChildren(
        box ? makeShape("rect", { x: box[0], y: box[1], width: box[2], height: box[3] }) : "",
      );
      if (this.video === video) requestAnimationFrame(draw);
    };

    this.element.append(layer);
    draw();
  }

  /**
   * Finds why a clip does not play from its place. If a server has no range requests, it takes the whole file.
   * @param {number} part
   * @param {string} address
   */
  async recover(part, address) {
    const { signal } = this.stopper;
    const { path } = this.parts[part];

    if (address.startsWith("blob:")) return this.refuse(part);
    this.show(make("div", "notice", "Loading\u2026"));
    try {
      const answer =
        location.protocol === "file:"
          ? undefined
          : await fetch(address, { headers: { Range: "bytes=0-0" }, signal });

      if (answer?.status === 200) {
        const whole = URL.createObjectURL(await answer.blob());

        signal.addEventListener("abort", () => URL.revokeObjectURL(whole));
        this.play(part, whole);
      } else if (answer ? answer.ok : await fileExists(address)) this.refuse(part);
      else
        this.tell(
          answer && answer.status !== 404
            ? `The server refuses ${path}: ${answer.status}`
            : `${path} is missing.`,
        );
    } catch {
      this.tell("The server does not answer.");
    }
  }

  /** @param {number} part */
  refuse(part) {
    const link = make("a", "", "Open the file");

    link.href = addressOf(this.parts[part].path);
    this.tell("This browser cannot play the clip.", link);
  }

  /**
   * @param {string} text
   * @param {...HTMLElement} more
   */
  tell(text, ...more) {
    const notice = make("div", "notice", make("p", "", text), ...more);

    notice.setAttribute("role", "alert");
    this.show(notice);
    setTimeout(() => this.stopper.signal.aborted || this.onEnd(), NOTICE_TIME);
  }

  /** @param {...HTMLElement} content */
  show(...content) {
    const { video } = this;

    this.video = undefined;
    this.element.replaceChildren(...content);
    // That frees its decoder at once.
    video?.removeAttribute("src");
    video?.load();
  }

  stop() {
    this.stopper.abort();
    this.show();
    this.element.remove();
  }
}
