// SPDX-License-Identifier: LGPL-2.1-or-later

// What inputs are called, and which of them are one camera's.

"use strict";

// A date with perhaps a time, a time of day, or a long number, as recorders put them in paths.
const TIME_IN_PATH = new RegExp(
  [
    /(?<!\d)(?:19|20)\d\d[-_./]?[01]\d[-_./]?[0-3]\d(?:\D{0,4}\d\d\D?\d\d\D?\d\d+)?/.source,
    /(?<!\d)\d\d[-_.:h]\d\d[-_.:m]\d\d(?!\d)s?/.source,
    /\d{6,}/.source,
  ].join("|"),
  "g",
);
// What stands for a time until the marks around it have been tidied.
const GAP = "\0";
// The characters of a name that a card has room for, and those that stay at each end of a cut.
const SHORT_NAME = 30;
const KEPT_ENDS = 6;

/**
 * What all of a camera's files have in common: the path with no times, counters or extension.
 * @param {Entry} entry
 */
function findCameraKey({ input, camera, extent: [first] }) {
  if (camera || !/\.\w{2,5}$/.test(input)) return input;

  const path = input.replace(/\.\w+$/, "").replace(TIME_IN_PATH, GAP);
  // Below a day's folder there may be one for the hour, and a name with the minute and the second.
  const hour = `/${first?.slice(11, 13)}/`;
  const plain = path.includes(`${GAP}/`) ? path.replace(hour, "/").replace(/\/\d\d\D\d\d$/, "/") : path;

  // A number before a time is more likely a channel's than a counter.
  return plain
    .replace(plain.includes(GAP) ? /(?<=\0[-_ .]?)\d{3,}$/ : /\d{3,}$/, GAP)
    .replace(/[-_ .]*\0[-_ .\0]*/g, " ")
    .replace(/ *\/[ /]*/g, "/")
    .trim();
}

/**
 * The folder that all the paths are in.
 * @param {string[]} paths
 */
function findSharedFolder(paths) {
  let folder = paths[0]?.replace(/[^/]*$/, "") ?? "";

  while (folder && !paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

/**
 * Cuts long names where they are like others, so that what tells them apart comes early.
 * @param {{name: string, shortName: string}[]} things
 */
function shortenNames(things) {
  const names = unique(things.map(({ name }) => name)).sort();
  // Each place at which some other name starts to differ from a name.
  const forks = new Map(names.map((name) => [name, [0]]));

  for (const sorted of [names, [...names].reverse()]) {
    /** @type {number[]} */
    let places = [];

    for (let i = 1, shared = 0; i < sorted.length; i++, shared = 0) {
      while (sorted[i][shared] === sorted[i - 1][shared]) shared++;
      places = [...places.filter((other) => other < shared), shared];
      forks.get(sorted[i])?.push(...places);
    }
  }
  for (const thing of things) {
    const places = unique(forks.get(thing.name) ?? []).sort((a, b) => a - b);
    const runs = places.map((start, i) => {
      const run = [...thing.name.slice(start, places[i + 1])];

      if (i + 1 < places.length && run.length > 2 * KEPT_ENDS + 1)
        run.splice(KEPT_ENDS, run.length - 2 * KEPT_ENDS, "\u2026");
      return run.join("");
    });

    thing.shortName = thing.name.length > SHORT_NAME ? runs.join("") : thing.name;
  }
}

/**
 * Gives each entry its names and its source, and returns the sources.
 * @param {Entry[]} entries
 * @returns {Source[]}
 */
function nameEntries(entries) {
  const files = entries.filter((entry) => !entry.camera);
  const folder = findSharedFolder(files.map(({ input }) => input));

  for (const entry of files) entry.name = entry.input.slice(folder.length) || entry.input;

  const groups = groupBy(entries, findCameraKey);
  const keyFolder = findSharedFolder([...groups].flatMap(([key, own]) => (own[0].camera ? [] : key)));
  const sources = [...groups].map(([key, own]) => {
    const isOne = own.every(({ input }) => input === own[0].input);
    const rest = key.slice(keyFolder.length).replace(/\/$/, "") || keyFolder.split("/").slice(-2)[0];
    const source = {
      key: key || "/",
      name: isOne ? own[0].name : rest || "Camera",
      shortName: "",
      entries: own,
    };

    for (const entry of own) entry.source = source;
    return source;
  });

  shortenNames(entries);
  shortenNames(sources);
  return sources;
}
