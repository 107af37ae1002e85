// Types that the scripts' JSDoc comments share. Only the type checker reads this file.

/** Null where the host could not tell. */
type Figure = number | null;
type Format = (value: Figure) => string;
type Attributes = Record<string, string | number>;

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
    title: string | null;
    wall_s: number;
    cpus: number;
    memory_bytes: Figure;
    phases: string[];
    kinds: string[];
    bounds: string[];
    invocation_count: number;
    columns: { key: string; heading: string | null; scale: number }[];
    critical_path: number[];
    /** In time order for each invocation. */
    pauses: { invocation: number; start_s: number; end_s: number }[];
    stages: StageFacts[];
    slices: {
        end_s: number[];
        cores: Figure[];
        memory_bytes: Figure[];
        read_bytes_per_s: Figure[];
        write_bytes_per_s: Figure[];
        major_faults_per_s: Figure[];
        refaults_per_s: Figure[];
        shares: number[][];
    };
    /** For each core, the percentage of each step that it was busy. */
    cores: { end_s: number[]; busy: Figure[][] };
    peak: {
        bytes: Figure;
        time_s: Figure;
        unlisted: number;
        tmpfs: string;
        tmpfs_bytes: number;
        holders: { invocation: number; bytes: number }[];
    };
    curve?: { points: CurvePoint[]; knee: number };
}

/** Stages that share a colour. */
interface Group {
    name: string;
    colour: string;
    /** 0 where it is not one stage. */
    stage: number;
    used: boolean;
}

interface Track {
    label: string;
    height: number;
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
    lit(item: number): boolean;
    marked(item: number): boolean;
    selected(item: number): boolean;
}

interface Level {
    values: Figure[];
    colour: string;
    format: Format;
    height: number;
    /** Drawn as a dashed line. */
    limit?: number;
    /** The least that the full height stands for. */
    least?: number;
    /** Where a pixel covers several values, show the highest and not the mean. */
    highest?: boolean;
}

// TypeScript 4.8 lacks DecompressionStream. As a member of Window, it suits later versions too.
interface Window {
    DecompressionStream: { new (format: "gzip"): ReadableWritablePair<Uint8Array> };
}
