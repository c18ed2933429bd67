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

/** @param {ReportRecord} note */
function nameWhen(note) {
  return note.time ? nameDate(momentOf(note.time)) : nameTime(note.at ?? note.end, false);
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
  for (const note of notes("tamper"))
    words.push(`had its view ${note.kind} at ${nameWhen(note)}`);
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
  const items = troubles
    .flat()
    .map(([name, text]) => make("li", "", make("b", "", name), ` ${text}`));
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

/** @param {Model} model */
function showSummary(model) {
  const statuses = model.entries.flatMap((entry) => entry.statuses);
  const cameras = model.entries.filter((entry) => entry.camera).length;
  const files = statuses.length - cameras;
  const seconds = statuses.reduce((sum, status) => sum + status.seconds, 0);
  const dated = model.entries.flatMap(({ extent: [from, to] }) =>
    from && to ? { from: momentOf(from), to: momentOf(to) } : [],
  );
  const sources = [files && counted(files, "file"), cameras && counted(cameras, "camera")];
  const kinds = CATEGORIES.map((name) => {
    const count = model.count(({ record }) => record.categories?.includes(name));

    return count && `${name} ${count.toLocaleString("en")}`;
  }).filter(Boolean);
  let text = `From ${sources.filter(Boolean).join(" and ")}`;

  if (dated.length > 0) {
    const { from, to } = extentOf(dated, "");

    text += `, ${nameDate(from)} to ${dayOf(from) === dayOf(to) ? nameTime(to, true) : nameDate(to)}`;
  }
  text += kinds.length > 0 ? `. By category: ${kinds.join(", ")}.` : ".";
  if (statuses.some(({ status }) => status === "online" || status === "reading"))
    text += " The program was still running: reload the page for more.";
  else if (files > 0 && statuses.every(({ status }) => status === "complete"))
    text += files > 1 ? " Each was read to its end." : " It was read to its end.";

  document.title = `${counted(model.count(() => true), "event")} in ${nameLength(seconds)} of video`;
  byId("headline").textContent = document.title;
  byId("watched").textContent = text;
  showTroubles(model);
}
