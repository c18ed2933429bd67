// SPDX-License-Identifier: LGPL-2.1-or-later

// Turns the report's records into entries, events and counts, and filters those.

"use strict";

const CATEGORIES = ["person", "vehicle", "animal", "other", "unknown"];

/**
 * @param {Entry} entry
 * @param {ReportRecord} record
 * @returns {Item}
 */
function itemOf(entry, record) {
  const from = record.time ? momentOf(record.time) : record.start;

  return { entry, record, dated: Boolean(record.time), from, to: from + record.end - record.start };
}

/**
 * @param {Entry} entry
 * @param {ReportRecord} record
 * @returns {Item}
 */
function countOf(entry, record) {
  const [from, to] = [record.from, record.to].map((t) => (typeof t === "string" ? momentOf(t) : t));

  return { entry, record, dated: typeof record.from === "string", from, to };
}

/** @param {Item} item */
function isSound(item) {
  return Number.isFinite(item.from) && Number.isFinite(item.to);
}

/**
 * @param {Entry} entry
 * @param {ReportRecord} note
 */
function addNote(entry, note) {
  const moment = note.time ? momentOf(note.time) : note.end;
  const dated = Boolean(note.time);

  entry.notes.push(note);
  if (note.type === "warning" && note.end > note.start) entry.lost.push(itemOf(entry, note));
  if (note.type === "removed")
    entry.removed = [{ dated, from: entry.watched[0]?.from ?? moment, to: moment }];
  if (note.type === "offline") {
    const back = entry.watched.find((stretch) => stretch.from >= moment - 1);

    entry.lost.push({ dated, from: moment, to: Math.max(back?.from ?? moment, moment) });
  }
}

/** @param {Entry[]} entries */
function shortenNames(entries) {
  const files = entries.filter((entry) => !entry.camera);
  let folder = files[0]?.input.replace(/[^/]*$/, "") ?? "";

  while (folder && !files.every((entry) => entry.input.startsWith(folder)))
    folder = folder.replace(/[^/]*\/$/, "");
  for (const entry of files) entry.name = entry.input.slice(folder.length) || entry.input;
}

/** @param {Stretch[]} stretches */
function listDays(stretches) {
  /** @type {Set<number>} */
  const days = new Set();

  for (const { from, to } of stretches.filter((stretch) => stretch.dated))
    for (let day = Math.floor(from / DAY); day * DAY <= Math.max(from, to - 1); day++) days.add(day);
  return [...days].sort((a, b) => a - b).map((day) => dayOf(day * DAY));
}

/**
 * Each list has an `entry` before the records that belong to it.
 * @param {ReportRecord[]} inputs
 * @param {ReportRecord[]} results
 * @returns {Model}
 */
function readModel(inputs, results) {
  /** @type {Model} */
  const model = { entries: [], events: [], counts: [], days: [] };

  for (const record of inputs) {
    const { type, input, camera } = record;
    const entry = model.entries[model.entries.length - 1];

    if (type === "entry")
      model.entries.push({
        input,
        name: input,
        camera,
        statuses: [],
        notes: [],
        watched: [],
        lost: [],
        removed: [],
      });
    else if (type === "status") entry.statuses.push(record);
    else if (type === "watched" && record.time)
      entry.watched.push({ dated: true, from: momentOf(record.time), to: momentOf(record.until) });
    else if (type === "watched") entry.watched.push(itemOf(entry, record));
  }

  let index = -1;
  for (const record of results) {
    if (record.type === "entry") index++;

    const entry = model.entries[index];
    if (!entry || record.type === "entry") continue;
    if (record.type === "end") model.events.push(itemOf(entry, record));
    else if (record.type === "count") model.counts.push(countOf(entry, record));
    else addNote(entry, record);
  }

  // Events with no clock stay in the order of their inputs, after the others.
  model.events = model.events.filter(isSound);
  model.events.sort((a, b) => (a.dated && b.dated ? a.from - b.from : +b.dated - +a.dated));
  model.days = listDays([...model.entries.flatMap((e) => [...e.watched, ...e.lost]), ...model.events]);
  shortenNames(model.entries);
  return model;
}

/**
 * The category that gives an event its colour.
 * @param {Item} event
 */
function categoryOf(event) {
  return CATEGORIES.find((name) => event.record.categories?.includes(name)) ?? "unknown";
}

/**
 * @param {Item[]} events
 * @param {Filters} filters
 */
function filterEvents(events, { input, zone, category, day }) {
  const midnight = Date.parse(day) / 1000;

  return events.filter(
    ({ entry, record, dated, from, to }) =>
      (!input || entry.input === input) &&
      (!zone || record.zones?.includes(zone)) &&
      (!category || record.categories?.includes(category)) &&
      (!day || (dated && from < midnight + DAY && to >= midnight)),
  );
}
