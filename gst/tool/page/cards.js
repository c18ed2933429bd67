// SPDX-License-Identifier: LGPL-2.1-or-later

// The grid of events. Only the cards near the window exist, so any number of
// events scrolls alike.

"use strict";

// In pixels.
const LEAST_CARD_WIDTH = 290;
const CARD_GAP = 14;
const SCREEN_SHAPE = 16 / 9;
// The most pixels of the grid's height. Firefox collapses an element of more than 17 million, so a
// longer list moves faster than the window scrolls.
const TALLEST_GRID = 8e6;
// The rows that are made ahead of a scroll, each way.
const SPARE_ROWS = 2;
// A picture shows this many times its object's size, and at least this many
// pixels across, beyond which it would only be blur.
const SURROUNDINGS = 1.7;
const LEAST_CUT = 200;
// The seconds of a clip that are played before its event starts.
const RUN_UP = 0.3;
// The milliseconds for which a clip that does not play holds up the others.
const NOTICE_TIME = 1500;

/**
 * Places an element by shares of its parent.
 * @param {HTMLElement} element
 * @param {number[]} box Left, top, width and height.
 */
function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);

  Object.assign(element.style, { left, top, width, height });
}

/**
 * Where a cut of this length starts, so that it is about `middle` and within the whole.
 * @param {number} middle
 * @param {number} length
 * @param {number} whole
 */
function startOfCut(middle, length, whole) {
  if (length >= whole) return (whole - length) / 2;
  return Math.min(Math.max(middle - length / 2, 0), whole - length);
}

/**
 * @param {HTMLElement} screen
 * @param {ReportRecord} record
 * @param {string} snapshot
 */
function addPicture(screen, { size = [16, 9], box }, snapshot) {
  const [width, height] = size;
  const [x, y, across, down] = box ?? [0, 0, width, height];
  const wanted = Math.max(SURROUNDINGS * Math.max(across, down * SCREEN_SHAPE), LEAST_CUT);
  const cutWidth = Math.min(wanted, Math.max(width, down * SCREEN_SHAPE));
  const cutHeight = cutWidth / SCREEN_SHAPE;
  const left = startOfCut(x + across / 2, cutWidth, width);
  const top = startOfCut(y + down / 2, cutHeight, height);
  const picture = make("img", "");

  Object.assign(picture, { alt: "", decoding: "async", src: addressOf(snapshot) });
  place(picture, [-left / cutWidth, -top / cutHeight, width / cutWidth, height / cutHeight]);
  screen.append(picture);
  if (box) {
    const frame = make("div", "box");

    place(frame, [(x - left) / cutWidth, (y - top) / cutHeight, across / cutWidth, down / cutHeight]);
    screen.append(frame);
  }
}

/** @param {Item} event */
function makeCard(event) {
  const { entry, record, dated, from, to } = event;
  const what = record.description || (record.objects ? counted(record.objects, "object") : "");
  const where = [dated && nameDay(dayOf(from)).slice(0, -5), ...(record.zones ?? []), entry.name];
  const length = `${nameLength(Math.max(to - from, 1))}${record.interrupted ? ", cut short" : ""}`;
  const screen = make("div", "screen");
  const detail = make("p", "", where.filter(Boolean).join(" \u00b7 "));
  const title = make("p", "", make("b", "", nameTime(from, dated)));
  const card = make("div", `card ${categoryOf(event)}`, screen, make("div", "caption", title, detail));

  if (what) title.prepend(make("span", "dot", what));
  if (record.snapshot) addPicture(screen, record, record.snapshot);
  screen.append(make("span", "length", `${record.clip ? "\u25b8 " : ""}${length}`));
  detail.title = `${entry.input}, event ${record.event}`;
  card.setAttribute("role", "listitem");
  return card;
}

class Grid {
  /** @param {(playsAll: boolean) => void} onPlaying */
  constructor(onPlaying) {
    this.element = byId("cards");
    this.onPlaying = onPlaying;
    /** @type {Pick<Chosen, "length" | "at">} */
    this.events = { length: 0, at: () => undefined };
    /** @type {Map<number, HTMLElement>} */
    this.cards = new Map();
    this.columns = this.width = this.height = 1;
    // The pixels by which the list is longer than the grid, and those of them that are scrolled past.
    this.excess = this.skipped = 0;
    // The card that the keys move, and the video or notice on it.
    this.current = -1;
    /** @type {HTMLElement | undefined} */
    this.player = undefined;
    this.playsAll = false;
    addEventListener("scroll", () => this.fill(), { passive: true });
  }

  /** @param {Chosen} events */
  show(events) {
    this.stop();
    this.events = events;
    this.current = -1;
    this.cards.clear();
    this.element.replaceChildren();
    this.layOut();
  }

  layOut() {
    const room = this.element.clientWidth + CARD_GAP;
    const caption = parseFloat(getComputedStyle(this.element).getPropertyValue("--caption"));

    this.columns = Math.max(Math.floor(room / (LEAST_CARD_WIDTH + CARD_GAP)), 1);
    this.width = room / this.columns;
    this.height = Math.round((this.width - CARD_GAP) / SCREEN_SHAPE + caption + CARD_GAP);

    const length = Math.ceil(this.events.length / this.columns) * this.height;
    this.excess = Math.max(length - TALLEST_GRID, 0);
    this.element.style.height = `${length - this.excess}px`;
    this.fill();
  }

  /**
   * @param {HTMLElement} card
   * @param {number} index
   */
  position(card, index) {
    Object.assign(card.style, {
      left: `${(index % this.columns) * this.width}px`,
      top: `${Math.min(Math.floor(index / this.columns) * this.height - this.skipped, TALLEST_GRID - this.height)}px`,
      width: `${this.width - CARD_GAP}px`,
      height: `${this.height - CARD_GAP}px`,
    });
  }

  /**
   * It has none while the event's day is being loaded.
   * @param {number} index
   */
  cardAt(index) {
    const known = this.cards.get(index);
    const event = known ? undefined : this.events.at(index);

    if (!event || event instanceof Promise) return known;

    const card = makeCard(event);
    const next = Math.min(...[...this.cards.keys()].filter((other) => other > index));
    this.position(card, index);
    card.tabIndex = 0;
    card.addEventListener("focus", () => this.mark(index));
    card.addEventListener("click", ({ target }) => {
      if (!this.player?.contains(/** @type {Node} */ (target))) this.play(index, false);
    });
    this.element.insertBefore(card, this.cards.get(next) ?? null);
    this.cards.set(index, card);
    return card;
  }

  fill() {
    const scrolled = -this.element.getBoundingClientRect().top;
    const share = Math.min(Math.max(scrolled / (TALLEST_GRID - innerHeight), 0), 1);

    this.skipped = Math.round(share * this.excess);

    const top = scrolled + this.skipped;
    const first = Math.max(Math.floor(top / this.height) - SPARE_ROWS, 0) * this.columns;
    const rows = Math.max(Math.ceil((top + innerHeight) / this.height), 0) + SPARE_ROWS;
    const end = Math.min(rows * this.columns, this.events.length);

    for (const [index, card] of this.cards) {
      if ((index < first || index >= end) && index !== this.current) {
        card.remove();
        this.cards.delete(index);
      } else this.position(card, index);
    }
    for (let index = first; index < end; index++) this.cardAt(index);
  }

  /** @param {number} index */
  mark(index) {
    if (index === this.current) return;
    this.stop();
    this.cards.get(this.current)?.classList.remove("current");
    this.current = index;
    this.cardAt(index)?.classList.add("current");
  }

  /**
   * Calls `then` with an event: at once, or when its day has come, unless the filters have changed.
   * @param {number} index
   * @param {(event: Item) => void} then
   */
  withEvent(index, then) {
    const { events } = this;
    const event = events.at(index);

    if (event instanceof Promise) event.then(() => events === this.events && this.withEvent(index, then));
    else if (event) then(event);
  }

  /** @param {number} index */
  choose(index) {
    this.withEvent(index, () => {
      this.mark(index);
      this.cardAt(index)?.focus({ preventScroll: true });
      if (this.excess === 0) {
        this.cardAt(index)?.scrollIntoView({ block: "nearest" });
        return;
      }

      const top = Math.floor(index / this.columns) * this.height - (innerHeight - this.height) / 2;
      const speed = 1 + this.excess / (TALLEST_GRID - innerHeight);
      scrollBy(0, this.element.getBoundingClientRect().top + top / speed);
      this.fill();
    });
  }

  /**
   * While a clip plays, the one that is moved to does too.
   * @param {number} steps
   */
  move(steps) {
    const index = this.current < 0 ? 0 : this.current + steps;

    if (index < 0 || index >= this.events.length) return;
    if (this.player) this.play(index, this.playsAll);
    else this.choose(index);
  }

  /** Plays the current card, or pauses it. */
  toggle() {
    if (!(this.player instanceof HTMLVideoElement)) this.play(Math.max(this.current, 0), false);
    else if (this.player.paused) this.player.play().catch(() => {});
    else this.player.pause();
  }

  /**
   * @param {number} index
   * @param {boolean} playsAll
   */
  play(index, playsAll) {
    this.stop();
    this.withEvent(index, (event) => {
      this.choose(index);
      this.playsAll = playsAll;
      this.onPlaying(playsAll);
      this.playPart(event, 0);
    });
  }

  /**
   * A long event has several clips, which are played in turn.
   * @param {Item} event
   * @param {number} part
   */
  playPart(event, part) {
    const { record, from, to } = event;
    const clips = record.clips ?? (record.clip ? [record.clip] : []);

    if (clips.length === 0) {
      this.tell(make("p", "", "This event has no clip."));
      return;
    }

    const video = make("video", "");
    const lead = part === 0 ? (record.lead ?? 0) : 0;
    const link = make("a", "", "Open the file");
    const fail = () => {
      if (this.player === video) this.tell(make("p", "", "This browser cannot play the clip."), link);
    };
    link.href = addressOf(clips[part]);
    // Browsers let a series go on by itself only if it is silent.
    Object.assign(video, { controls: true, autoplay: true, playsInline: true, muted: true });
    video.src = `${addressOf(clips[part])}#t=${Math.max(lead - RUN_UP, 0).toFixed(2)}`;
    video.addEventListener("error", fail);
    // A browser that knows only the sound's codec plays that alone.
    video.addEventListener("loadedmetadata", () => video.videoWidth === 0 && fail());
    video.addEventListener("timeupdate", () => {
      if (part + 1 < clips.length) {
        if (video.ended && this.player === video) this.playPart(event, part + 1);
      } else if (video.ended || video.currentTime > lead + to - from + RUN_UP) this.goOn(video);
    });
    this.attach(video);
  }

  /** @param {HTMLElement} player */
  attach(player) {
    this.detach();
    this.player = player;
    this.cardAt(this.current)?.firstElementChild?.append(player);
  }

  detach() {
    const { player } = this;

    this.player = undefined;
    player?.remove();
    // That frees its decoder at once.
    if (player instanceof HTMLVideoElement) {
      player.removeAttribute("src");
      player.load();
    }
  }

  /** @param {...HTMLElement} parts */
  tell(...parts) {
    const notice = make("div", "notice", ...parts);

    notice.setAttribute("role", "alert");
    this.attach(notice);
    setTimeout(() => this.goOn(notice), NOTICE_TIME);
  }

  /** @param {HTMLElement} player */
  goOn(player) {
    if (this.playsAll && this.player === player) this.play(this.current + 1, true);
  }

  stop() {
    this.detach();
    this.playsAll = false;
    this.onPlaying(false);
  }
}
