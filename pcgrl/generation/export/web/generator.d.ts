/** Each call gives a generator with its own memory. By default it reads generator.wasm, beside this module. */
export function load(source?: string | URL | BufferSource | WebAssembly.Module): Promise<Generator>;

/** A tile in one cell, by its name. x and y count from 0 at the top left. */
export interface Thing {
  tile: string;
  x: number;
  y: number;
}

export interface Request {
  /** From 0 to 2**63 - 1. By default 0. */
  seed?: number | bigint;
  /** By metric: a value, or [low, high] with both ends included. `high` may be Infinity. */
  targets?: Record<string, number | readonly [number, number]>;
  /** Cells that the level must have. */
  pins?: readonly Thing[];
  /** How many to make before giving up. By default 20. */
  attempts?: number;
}

/** The record that `pcgrl generate --json` prints, and then `tiles`, `things` and `path`. */
export interface Level {
  format_version: number;
  game: string;
  /** The rows, with a character for each cell. */
  level: string[];
  /** Null where the solver could not tell. That is never so of a metric that can have a target. */
  metrics: Record<string, number | null>;
  playable: true;
  targets: Record<string, [number, number]>;
  /** It gives this level at the first attempt. */
  seed: number | bigint;
  /** The moves if the game has them, or else `path`. */
  solution: string | [number, number][] | null;
  stage: "rollout" | "repair" | "retry";
  /** What it has that was not asked for, such as a looser style. */
  fallbacks?: string[];
  /** `tiles[y][x]` is an index into `game.tiles`. */
  tiles: number[][];
  /** The tiles that stand on the ground, such as the player, keys and enemies. */
  things: Thing[];
  /** The [x, y] of each cell that a shortest solution passes through. */
  path: [number, number][];
}

export interface Generator {
  readonly game: {
    name: string;
    width: number;
    height: number;
    /** A large tile covers several cells, and is given by its top left one. */
    tiles: { name: string; character: string; width: number; height: number }[];
    /** By metric, the values that this generator usually reaches. */
    controls: Record<string, [number, number]>;
  };
  /** The level that was last asked for, once it is made. */
  readonly level: Level | null;
  /** Why `level` is null. */
  readonly reason: string;
  /** Null if the targets are impossible or were not reached. Throws a TypeError or a RangeError for a bad request. */
  generate(request?: Request): Level | null;
  /** As `generate`, but the work is left to `work`. It drops any work in hand. */
  begin(request?: Request): void;
  /** Go on for about this long. Returns true once there is a level, or a reason for none. */
  work(milliseconds: number): boolean;
}
