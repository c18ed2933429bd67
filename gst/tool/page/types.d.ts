// SPDX-License-Identifier: LGPL-2.1-or-later

/** A record as toolpages.c writes it. Its `type` says which members it has. */
interface ReportRecord {
  type: string;
  input: string;
  camera: boolean;
  status: string;
  reason?: string;
  kind: string;
  event: number;
  events: number;
  seconds: number;
  start: number;
  end: number;
  at: number;
  time?: string;
  until: string;
  objects?: number;
  zones?: string[];
  categories?: string[];
  description?: string;
  interrupted?: boolean;
  clip?: string;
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
}

/** From the page itself, and from results.js. */
declare var reportInputs: ReportRecord[];
declare var reportResults: ReportRecord[] | undefined;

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

interface Entry {
  input: string;
  /** Without the folder that all inputs share. */
  name: string;
  camera: boolean;
  statuses: ReportRecord[];
  notes: ReportRecord[];
  watched: Stretch[];
  lost: Stretch[];
  removed: Stretch[];
}

interface Model {
  entries: Entry[];
  events: Item[];
  counts: Item[];
  days: string[];
}

type Filters = Record<"input" | "zone" | "category" | "day", string>;
