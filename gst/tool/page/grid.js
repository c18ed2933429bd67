// SPDX-License-Identifier: LGPL-2.1-or-later

// The grid of events or objects. Only the cards near the window exist, so any number scrolls alike.

"use strict";

// In pixels.
const LEAST_CARD_WIDTH = 290;
const CARD_GAP = 14;
// The most pixels of the grid's height. Firefox collapses an element of more than 17 million, so a
// longer list moves faster than the window scrolls.
const TALLEST_GRID = 8e6;
// The rows that are made ahead of a scroll, each way.
const SPARE_ROWS = 2;

class Grid {
  /**
   * @param {Model} model
   * @param {(playsAll: boolean) => void} onPlaying
   */
  constructor(model, onPlaying) {
    this.model = model;
    this.element = byId("cards");
    this.onPlaying = onPlaying;
    /** @type {Pick<Chosen, "length" | "at">} */
    this.items = { length: 0, at: () => undefined };
    /** @type {Map<number, HTMLElement>} */
    this.cards = new Map();
    this.columns = this.width = this.height = 1;
    // The pixels by which the list is longer than the grid, and those of them that are scrolled past.
    this.excess = this.skipped = 0;
    // The card that the keys move, and what plays on it.
    this.current = -1;
    /** @type {Player | undefined} */
    this.player = undefined;
    this.playsAll = false;
    addEventListener("scroll", () => this.fill(), { passive: true });
  }

  /** @param {Chosen} items */
  show(items) {
    this.stop();
    this.items = items;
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

    const length = Math.ceil(this.items.length / this.columns) * this.height;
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
   * It has none while the item's day is being loaded.
   * @param {number} index
   */
  cardAt(index) {
    const known = this.cards.get(index);
    const item = known ? undefined : this.items.at(index);

    if (!item || item instanceof Promise) return known;

    const card = (item.record.id ? makeObjectCard : makeEventCard)(this.model, item);
    const next = Math.min(...[...this.cards.keys()].filter((other) => other > index));
    this.position(card, index);
    card.tabIndex = 0;
    card.addEventListener("focus", () => this.mark(index));
    card.addEventListener("click", ({ target }) => {
      if (!(/** @type {Element} */ (target).closest("a, .player"))) this.play(index, false);
    });
    this.element.insertBefore(card, this.cards.get(next) ?? null);
    this.cards.set(index, card);
    return card;
  }

  fill() {
    const scrolled = -this.element.getBoundingClientRect().top;
    const share = clamp(scrolled / (TALLEST_GRID - innerHeight), 0, 1);

    this.skipped = Math.round(share * this.excess);

    const top = scrolled + this.skipped;
    const first = Math.max(Math.floor(top / this.height) - SPARE_ROWS, 0) * this.columns;
    const rows = Math.max(Math.ceil((top + innerHeight) / this.height), 0) + SPARE_ROWS;
    const end = Math.min(rows * this.columns, this.items.length);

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
   * Calls `then` with an item: at once, or when its day has come, unless the filters have changed.
   * @param {number} index
   * @param {(item: Item) => void} then
   */
  withItem(index, then) {
    const { items } = this;
    const item = items.at(index);

    if (item instanceof Promise) item.then(() => items === this.items && this.withItem(index, then));
    else if (item) then(item);
  }

  /** @param {number} index */
  choose(index) {
    this.withItem(index, () => {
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

    if (index < 0 || index >= this.items.length) return;
    if (this.player) this.play(index, this.playsAll);
    else this.choose(index);
  }

  /** Plays the current card, or pauses it. */
  toggle() {
    const video = this.player?.video;

    if (!video) this.play(Math.max(this.current, 0), false);
    else if (video.paused) video.play().catch(() => {});
    else video.pause();
  }

  /**
   * @param {number} index
   * @param {boolean} playsAll
   */
  play(index, playsAll) {
    this.stop();
    this.withItem(index, (item) => {
      this.choose(index);
      this.playsAll = playsAll;
      this.onPlaying(playsAll);

      const screen = /** @type {HTMLElement} */ (this.cardAt(index)?.firstElementChild);
      const player = new Player(screen, item, () => playsAll && this.play(index + 1, true));
      this.player = player;
      if (item.record.id) findEvent(this.model, item).then((found) => player.start(found));
      else player.start(item);
    });
  }

  stop() {
    this.player?.stop();
    this.player = undefined;
    this.playsAll = false;
    this.onPlaying(false);
  }
}
