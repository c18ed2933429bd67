// SPDX-License-Identifier: LGPL-2.1-or-later

/** A record as queries.sql gives it. Its `type` says which members it has. An event has none. */
interface ReportRecord {
  type: string;
  reading: number;
  reason?: string;
  kind: string;
  event: number;
  events: number;
  start: number;
  end: number;
  at: number;
  time?: string;
  until?: string;
  objects?: number;
  zones?: string[];
  categories?: string[];
  description?: string;
  interrupted?: boolean;
  clip?: string;
  clips?: string[];
  lead?: number;
  snapshot?: string;
  size?: number[];
  box?: number[];
  from: string | number;
  to: string | number;
  line: string;
  direction: string;
  category: string;
  count: number;
  name: string;
  day: string;
  version: string;
}

/** One reading of a file, or all that a camera has shown. */
interface EntryRecord extends ReportRecord {
  input: string;
  camera: boolean;
  statuses: { input: string; status: string; seconds: number; reason: string | null }[];
  removal: ReportRecord | null;
  hasCounts: number;
  /** The first and the last time that was watched, and the first and last days of each stretch or outage. */
  extent: (string | null)[];
  spans: string[][];
  /** A day, and how many of its events have these zones and these categories. */
  tallies: [string, number, string[] | null, string[] | null][];
  outages: number;
  warnings: number;
  /** The latest of those, and of the changes to its view. */
  notes: ReportRecord[];
}

/** From the page itself: the cameras' entries, and the scripts that have the rest. */
declare var reportRecords: ReportRecord[];

interface Span {
  from: number;
  to: number;
}

interface Stretch extends Span {
  dated: boolean;
}

/** Something in an input's time. */
interface Item extends Stretch {
  entry: Entry;
  record: ReportRecord;
}

interface Entry extends EntryRecord {
  order: number;
  /** Without the folder that all inputs share. */
  name: string;
  days: string[];
  /** The first two grow as days are loaded. */
  watched: Stretch[];
  lost: Stretch[];
  removed: Stretch[];
}

interface Tally {
  entry: Entry;
  day: string;
  count: number;
  record: { zones: string[] | null; categories: string[] | null };
}

interface Day {
  events: Item[];
  /** Events that began on an earlier day. */
  carried: Item[];
  counts: Item[];
}

type Filters = Record<"input" | "zone" | "category" | "day", string>;
