// From the keys that are held to one of the game's moves.

const BUTTONS = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down", " ": "space" };
const WASD = { a: "left", d: "right", w: "up", s: "down" };
const LABELS = { left: "←", right: "→", up: "↑", down: "↓", space: "Space" };

export class Controller {
  #held = new Set();
  /** Pressed since the last move, so that a tap between two ticks counts. */
  #tapped = new Set();

  /** `moves` lists {name, keys}. */
  constructor(moves) {
    this.moves = moves;
    /** The move that is made as time passes, or -1 in a game of turns. */
    this.idle = moves.findIndex(({ keys }) => !keys.length);
  }

  #buttonOf(key) {
    const isUsed = (button) => this.moves.some(({ keys }) => keys.includes(button));
    const button = BUTTONS[key] ?? WASD[key] ?? key;
    const standIn = this.idle >= 0 && { space: "up", up: "space" }[button];
    return [button, standIn].find(isUsed);
  }

  /** Returns whether the game uses the key. */
  press(key, isRepeat) {
    const button = this.#buttonOf(key);
    if (button) this.#held.add(button);
    if (button && !(isRepeat && this.idle >= 0)) this.#tapped.add(button);
    return Boolean(button);
  }

  release(key) {
    this.#held.delete(this.#buttonOf(key));
  }

  releaseAll() {
    this.#held.clear();
  }

  get isAtRest() {
    return !this.#held.size && !this.#tapped.size;
  }

  /** The move with most keys down. Of equals, one just tapped comes first, and then one that steers. -1 if none. */
  next() {
    const isDown = (key) => this.#held.has(key) || this.#tapped.has(key);
    const rank = ({ keys }) =>
      keys.every(isDown)
        ? 4 * keys.length + 2 * keys.some((key) => this.#tapped.has(key)) + keys.some((key) => /left|right/.test(key))
        : -1;
    const ranks = this.moves.map(rank);
    this.#tapped.clear();
    return Math.max(...ranks) < 0 ? -1 : ranks.indexOf(Math.max(...ranks));
  }

  /** [label, name] for each move that has keys. */
  get legend() {
    const keyed = this.moves.filter(({ keys }) => keys.length);
    return keyed.map(({ keys, name }) => [keys.map((key) => LABELS[key] ?? key).join("+"), name]);
  }
}
