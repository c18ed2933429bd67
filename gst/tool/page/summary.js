// SPDX-License-Identifier: LGPL-2.1-or-later

// The top of the page: what was watched and found, and what was not watched.

"use strict";

// The troubles that are listed before the others are folded away.
const TROUBLES_IN_VIEW = 5;

/** @type {Record<string, string>} */
const STATUS_WORDS = {
  failed: "could not be read",
  partial: "was read only in part",
  interrupted: "was not read to its end",
  reading: "has not been read to its end yet",
  offline: "is offline",
};

/** @param {{time?: string | null, at?: number, end: number}} note */
function nameWhen(note) {
  return note.time ? nameDate(clockOf(note.time)) : nameTime(note.at ?? note.end, false);
}

/**
 * @param {Entry} entry
 * @returns {string[][]} Each trouble's input, and the words that follow it.
 */
function listTroubles(entry) {
  /** @param {string} type */
  const notes = (type) => entry.notes.filter((note) => note.type === type);
  /** @param {string | null | undefined} reason */
  const because = (reason) => (reason ? `: ${reason}` : "");
  const statuses = entry.statuses.filter(({ status }) => status in STATUS_WORDS);
  const words = [];

  if (entry.outages > statuses.length) {
    const [last] = notes("offline");

    words.push(
      `was offline ${counted(entry.outages, "time")}, last on ${nameWhen(last)}${because(last.reason)}`,
    );
  }
  for (const note of notes("tamper")) words.push(`had its view ${note.kind} at ${nameWhen(note)}`);
  if (entry.warnings > notes("warning").length)
    words.push(`has ${counted(entry.warnings, "warning")}, all of which are in events.jsonl`);
  for (const note of notes("warning"))
    if (!statuses.some(({ reason }) => reason && note.reason?.endsWith(reason)))
      words.push(`has a warning${entry.camera ? ` from ${nameWhen(note)}` : ""}${because(note.reason)}`);
  for (const note of entry.removal ? [entry.removal] : [])
    words.push(`had ${counted(note.events, "event")} removed to keep the limits, up to ${nameWhen(note)}`);

  return [
    ...statuses.map((s) => [
      s.input === entry.input ? entry.name : s.input,
      `${STATUS_WORDS[s.status]}${because(s.reason)}`,
    ]),
    ...words.map((text) => [entry.name, text]),
  ];
}

/** @param {Model} model */
function showTroubles(model) {
  /** @param {Entry} entry */
  const isGrave = (entry) => entry.statuses.some(({ status }) => status in STATUS_WORDS);
  const troubles = [...model.entries]
    .sort((a, b) => +isGrave(b) - +isGrave(a))
    .map(listTroubles)
    .filter((list) => list.length > 0);
  const items = troubles.flat().map(([name, text]) => make("li", "", make("b", "", name), ` ${text}`));
  const rest = make("ul", "");

  for (const name of model.missing)
    items.unshift(make("li", "", make("b", "", name), " is missing, so what it has is not shown"));
  for (const item of items.slice(TROUBLES_IN_VIEW)) rest.append(item);

  byId("troubles").hidden = items.length === 0;
  byId("troubles").replaceChildren(
    make("h2", "", troubles.length ? `Look at ${counted(troubles.length, "input")}` : "Incomplete"),
    make("ul", "", ...items.slice(0, TROUBLES_IN_VIEW)),
    rest.hasChildNodes()
      ? make("details", "", make("summary", "", `${rest.childElementCount} more`), rest)
      : "",
  );
}

/**
 * Such as "person 3, vehicle 96".
 * @param {Model} model
 * @param {Kind} kind
 */
function nameCategories(model, kind) {
  return CATEGORIES.flatMap((name) => {
    const count = model.count(kind, ({ record }) => record.categories?.includes(name));

    return count ? `${name} ${nameNumber(count)}` : [];
  }).join(", ");
}

/** @param {Model} model */
function describeSources({ entries }) {
  const cameras = entries.filter((entry) => entry.camera).length;
  const files = entries.flatMap((entry) => entry.statuses).length - cameras;
  const times = entries.flatMap(({ extent: [from, to] }) =>
    from && to ? { from: clockOf(from), to: clockOf(to) } : [],
  );
  const sources = [files && counted(files, "file"), cameras && counted(cameras, "camera")];
  const { from, to } = extentOf(times);
  const span = times.length
    ? `, ${nameDate(from)} to ${dayOf(from) === dayOf(to) ? nameTime(to, true) : nameDate(to)}`
    : "";

  return `From ${sources.filter(Boolean).join(" and ")}${span}.`;
}

/** @param {Entry[]} entries */
function describeOldEvents(entries) {
  const old = entries.reduce((sum, entry) => sum + entry.oldEvents, 0);

  return (
    old > 0 && `${counted(old, "event")} from an earlier release ${old > 1 ? "have" : "has"} no objects.`
  );
}

/** @param {Model} model */
function describeFindings(model) {
  const objects = model.count("objects");
  const [ofObjects, ofEvents] = [nameCategories(model, "objects"), nameCategories(model, "events")];

  return [
    objects > 0 && `${counted(objects, "object")}${ofObjects && `: ${ofObjects}`}.`,
    ofEvents && `Events that have each category: ${ofEvents}.`,
    describeOldEvents(model.entries),
  ];
}

/** @param {Model} model */
function describeProgress({ entries }) {
  const statuses = entries.flatMap((entry) => entry.statuses);
  const files = entries.flatMap((entry) => (entry.camera ? [] : entry.statuses));
  const empty = files.filter(({ status, events }) => status === "complete" && events === 0).length;
  const isRunning = statuses.some(({ status }) => status === "online" || status === "reading");
  const isComplete = files.length > 0 && statuses.every(({ status }) => status === "complete");

  return [
    isRunning && "The program was still running: reload the page for more.",
    isComplete && (files.length > 1 ? "Each was read to its end." : "It was read to its end."),
    empty > 0 && files.length > 1 && `${counted(empty, "file")} had no event.`,
  ];
}

/** @param {Model} model */
function showSummary(model) {
  const seconds = model.entries
    .flatMap((entry) => entry.statuses)
    .reduce((sum, status) => sum + status.seconds, 0);

  document.title = `${counted(model.count("events"), "event")} in ${nameLength(seconds)} of video`;
  byId("headline").textContent = document.title;
  byId("watched").textContent = [
    describeSources(model),
    ...describeProgress(model),
    ...describeFindings(model),
  ]
    .filter(Boolean)
    .join(" ");
  showTroubles(model);
}
