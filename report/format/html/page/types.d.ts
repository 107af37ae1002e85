// Types that the scripts' JSDoc comments share. Only the type checker reads this file.

/** Null where the host could not tell. */
type Figure = number | null;
type Format = (value: Figure) => string;
type Attributes = Record<string, string | number>;

/** state.js explains each. */
type ViewFields = {
    -readonly [Key in keyof typeof FIRST_VIEW]: (typeof FIRST_VIEW)[Key] extends number
        ? number
        : string;
};
type ViewKey = keyof ViewFields;

/** A packed figure. One with a heading is listed in an invocation's details. */
interface Field {
    key: string;
    heading: string | null;
    scale: number;
}

/** ../details.c explains the figures. */
interface Details {
    figures: Record<string, Figure>;
    needs: { invocation: number; source: number }[];
    /** Or -1. */
    parent: number;
}

interface StageFacts {
    name: string;
    /** Has a lower index. Stage 0 is the whole build. */
    parent: number;
    /** A leaf, named for its phase, or "" if it has no invocations. Every invocation belongs to one. */
    is_phase: boolean;
    weighted_s: number;
    bound: string;
    [figure: string]: unknown;
}

interface CurvePoint {
    cpus: number;
    /** Null for no limit. */
    jobs: Figure;
    wall_s: number;
    peak_memory_bytes: Figure;
}

interface Facts {
    /** Null for the only build on its page, which has the advice. */
    side: Side | null;
    advice?: Advice;
    wall_s: number;
    cpus: number;
    memory_bytes: Figure;
    phases: string[];
    kinds: string[];
    bounds: string[];
    invocation_count: number;
    cache_results: (string | null)[];
    terms: Record<string, string>;
    columns: Field[];
    details: Field[];
    failed: number[];
    /** Those of the failed of which the OOM killer took a process. */
    killed: number[];
    daemons: { name: string; cpu_s: Figure; invocations: number[] | null }[];
    critical_path: number[];
    /** In time order for each invocation. */
    holds: { invocation: number; start_s: number; end_s: number; is_pause: boolean }[];
    /** As in StageFacts, with a figure for each of `stage_metrics`. */
    stages: [name: string, parent: number, is_phase: boolean, bound: string, ...Figure[]][];
    stage_metrics: string[];
    slices: Record<SeriesKey, Figure[]> & { end_s: number[]; shares: number[][] };
    /** For each core, the percentage of each step that it was busy. */
    cores: { end_s: number[]; busy: Figure[][] };
}

type SeriesKey =
    | "cores"
    | "others_cores"
    | "memory_bytes"
    | "read_bytes_per_s"
    | "write_bytes_per_s"
    | "major_faults_per_s"
    | "refaults_per_s";

interface Side {
    title: string;
    facts: string[];
    /** Of all sides, also those without a timeline. */
    count: number;
}

/** As in the JSON report, and with every invocation that it concerns. */
interface Finding {
    id: string;
    text: string;
    invocations: number[];
    evidence: {
        driver?: number;
        contributors: {
            invocation: number | null;
            name: string | null;
            [amount: string]: unknown;
        }[];
    };
}

interface HeaderFacts {
    cpu_s: number;
    is_traced: boolean;
    warnings: string[];
    /** See analysis/headers/include_tree.h. */
    nodes: {
        parent: number;
        here_s: number;
        header?: {
            name: string;
            path: string;
            own: boolean;
            compiles: number;
            parse_s: Figure;
            rebuild_cpu_s: Figure;
        };
    }[];
}

interface Advice {
    findings: Finding[];
    peak: {
        bytes: Figure;
        time_s: Figure;
        unlisted: number;
        tmpfs: string;
        tmpfs_bytes: number;
        holders: { invocation: number; bytes: number }[];
    };
    /** Without points where nothing can be predicted. */
    curve: { points: CurvePoint[]; knee: number; notes: string[] };
}

/** Stages that share a colour. */
interface Group {
    name: string;
    colour: string;
    /** Its whole name, or "" where it is not one stage. */
    stage: string;
    used: boolean;
}

interface Track {
    label: string;
    height: number;
    /** A comparison leaves it out until all tracks are asked for. */
    minor?: boolean;
    draw(surface: Surface): void;
    /** Its value at a time or, for null, over the whole build. */
    reading?(time: number | null): string;
    /** Where its lanes are too thin for their names: makes room for those, or takes it back. */
    unfold?(wanted: boolean): void;
    invocationAt?(time: number, slack: number, y: number): number;
}

interface BarStyle {
    name(item: number): string;
    colour(item: number): string;
    included(item: number): boolean;
    marked(item: number): boolean;
    selected(item: number): boolean;
}

interface Level {
    label: string;
    key: SeriesKey;
    minor?: boolean;
    /** The track is left out unless it passes this, or else 0. */
    shownAbove?: number;
    colour: string;
    format: Format;
    height: number;
    /** Drawn as a dashed line. */
    limit?(facts: Facts, peak: number): number;
    /** The least that the full height stands for. */
    least?: number;
    /** Where a pixel covers several values, show the highest and not the mean. */
    highest?: boolean;
}
