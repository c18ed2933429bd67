// SPDX-License-Identifier: LGPL-2.1-or-later

/** A record as queries.sql gives it. Its `type` says which members it has. Events and objects have none. */
interface ReportRecord {
  type: string;
  reading: number;
  reason?: string;
  kind: string;
  start: number;
  end: number;
  at: number;
  time?: string;
  until?: string;

  /** Of an event. Each of its `parts` is a clip, and the time of its first frame if that is known. */
  event: number;
  objects?: number;
  zones?: string[];
  categories?: string[];
  description?: string;
  interrupted?: boolean;
  isOpen?: boolean;
  parts: [string, number | null][];
  lead?: number;
  snapshot?: string;
  size?: number[];
  box?: number[];

  /** Of an object. A leg is its start and the text that toolpath.h describes. */
  id: number;
  events: number[];
  label?: string;
  picture?: string;
  width: number;
  height: number;
  gone: boolean;
  legs: [number, string][];
  /** A line and a direction, or a zone and "", and the `from` of the count. */
  passes: [string, string, string | number][];

  /** Of a stretch that was watched. */
  view?: View;

  /** Of a count. */
  from: string | number;
  to: string | number;
  line: string;
  direction: string;
  category: string;
  count: number;

  /** Of a script. */
  name: string;
  query: string;
  day: string;
  version: string;
}

/** The settings with which a file or a connection was read. Version 1 has only the first two. */
interface View {
  "upright-lines"?: string[];
  "level-lines"?: string[];
  centre?: boolean;
  lines?: string;
  zones?: string;
  watch?: string;
  ignore?: string;
  only?: string;
}

/** One reading of a file, or all that a camera has shown. */
interface EntryRecord {
  reading: number;
  input: string;
  camera: boolean;
  statuses: { input: string; status: string; events: number; seconds: number; reason: string | null }[];
  removal: { events: number; end: number; time: string | null } | null;
  /** Another reading has some of its seconds. */
  hasYielded: number;
  /** The number of its last event from version 1, and how many of those are left. */
  lastOldEvent: number;
  oldEvents: number;
  /** The zones, or "" for a line, and the categories that its counts have. */
  counted: string[][];
  scene: string | null;
  /** The events that have not ended. */
  open: ReportRecord[];
  /** The first and the last time that was watched, and the first and last days of each stretch or outage. */
  extent: (string | null)[];
  spans: string[][];
  /** "end" or "track", a day, and how many of its events or objects have these zones and these categories. */
  tallies: [string, string, number, string[] | null, string[] | null][];
  outages: number;
  warnings: number;
  /** The latest of those, and of the changes to its view. */
  notes: ReportRecord[];
}

/** From the page itself: the cameras' entries, and the scripts that have the rest. */
declare var reportRecords: ReportRecord[];

/** Two moments. See time.js. */
interface Span {
  from: number;
  to: number;
}

interface Stretch extends Span {
  dated: boolean;
  /** The seconds by which the clock was ahead of UTC, at each end. */
  offset: number;
  lastOffset: number;
}

/** Something in an input's time. */
interface Item extends Stretch {
  entry: Entry;
  record: ReportRecord;
  /** An object's, once pathOf() has read it. */
  path?: number[];
}

interface Entry extends EntryRecord {
  order: number;
  /** Without the folder that all inputs share, and the same for where there is little room. */
  name: string;
  shortName: string;
  /** The camera whose recording it is, or that it is. */
  source: Source;
  days: string[];
  removed: Stretch[];
}

interface Source {
  key: string;
  name: string;
  shortName: string;
  entries: Entry[];
}

type Kind = "events" | "objects";

interface Tally {
  entry: Entry;
  kind: Kind;
  day: string;
  count: number;
  record: { zones?: string[] | null; categories?: string[] | null };
}

/** What a day has besides its own events and objects. */
interface Day {
  watched: Item[];
  lost: Item[];
  scenes: Item[];
  counts: Item[];
  /** Events that began on an earlier day, and the earlier days on which its objects appeared. */
  carried: Item[];
  earlier: string[];
  /** Summer time begins or ends on it, or its inputs were read in different zones. */
  hasTwoClocks: boolean;
}

/** From 0 to 1 across the picture. */
type Point = [number, number];

interface Shape {
  name: string;
  isLine: boolean;
  /** A line's ends, a rectangle's opposite corners, or a polygon's corners. */
  points: Point[];
}

/** What the address has. Each is "" if it is not there. */
type Filters = Record<(typeof FILTER_NAMES)[number], string>;
