// The regular expressions of `--focus`: POSIX extended, with GNU's extensions. The browser's own
// engine backtracks, and one pattern could freeze the tab; this one reads each character once.

const MOST_PATTERN_NODES = 2000;
const MOST_PATTERN_DEPTH = 100;
const MOST_PATTERN_STEPS = 3e6;

/** @type {Record<string, string>} */
const POSIX_CLASSES = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  blank: " \\t",
  cntrl: "\\0-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@[-`{-~",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9A-Fa-f",
};

/** What lies on one side of a place in a name. */
const [EDGE, WORD, OTHER] = [0, 1, 2];

/** @type {Record<string, (before: number, after: number) => boolean>} */
const ANCHORS = {
  "^": (before) => before === EDGE,
  $: (_, after) => after === EDGE,
  "\\`": (before) => before === EDGE,
  "\\'": (_, after) => after === EDGE,
  "\\b": (before, after) => (before === WORD) !== (after === WORD),
  "\\B": (before, after) => (before === WORD) === (after === WORD),
  "\\<": (before, after) => before !== WORD && after === WORD,
  "\\>": (before, after) => before === WORD && after !== WORD,
};

const PATTERN_TOKEN = /\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\{(?:\d+,?\d*|,\d+)\}|\(\?:|\\?[^]/g;

/**
 * A node of the automaton. It reads a `character`, passes an `anchor`, or only leads on.
 * @typedef {{id: number, next: PatternNode[], character?: RegExp, anchor?: (typeof ANCHORS)[""]}} PatternNode
 *
 * Makes the nodes for a piece of the pattern, given the node that follows it.
 * @typedef {(next: PatternNode) => PatternNode} Piece
 *
 * The nodes that a beginning of a name has reached, and where each next character leads.
 * @typedef {{nodes: PatternNode[], before: number, moves: (Position | boolean)[]}} Position
 */

/** Its message is for the reader. */
class PatternError extends Error {}

/** @param {string} text */
function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * A token that stands for one character, in the browser's syntax.
 * @param {string} token
 */
function translateCharacter(token) {
  if (token === "[") throw new PatternError("a [ is not closed");
  if (token === "\\") throw new PatternError("it ends in \\");
  if (/^\\[1-9]/.test(token)) throw new PatternError("only --focus takes back-references");
  if (/^(\.|\\[wWsSdD])$/.test(token)) return token;
  if (token[0] !== "[") return escapePattern(token.slice(-1));
  const members = token.slice(1, -1).replace(/\[:(\w+):\]|\\[wsd]|[\\\]]/g, (all, name) => {
    if (!name) return all.length > 1 ? all : `\\${all}`;
    if (!Object.hasOwn(POSIX_CLASSES, name)) throw new PatternError(`there is no class ${all}`);
    return POSIX_CLASSES[name];
  });
  return `[${members}]`;
}

class Pattern {
  #tokens;
  #flags;
  #nodeCount = 0;
  #steps = 0;
  /** @type {Map<string, Position>} */
  #positions = new Map();
  #end = this.#node([]);
  #start;
  #firstPosition;

  /**
   * Throws a PatternError, as test() does.
   * @param {string} text
   * @param {boolean} ignoresCase
   */
  constructor(text, ignoresCase) {
    this.#tokens = [...(text.match(PATTERN_TOKEN) ?? [])].reverse();
    this.#flags = ignoresCase ? "is" : "s";
    this.#start = this.#readChoice(0)(this.#end);
    this.#firstPosition = this.#position([], EDGE);
  }

  /** @param {PatternNode[]} next */
  #node(next, condition = {}) {
    if (this.#nodeCount === MOST_PATTERN_NODES) throw new PatternError("it repeats too much");
    return /** @type {PatternNode} */ ({ id: this.#nodeCount++, next, ...condition });
  }

  /**
   * @param {number} depth of brackets
   * @returns {Piece}
   */
  #readChoice(depth) {
    if (depth > MOST_PATTERN_DEPTH) throw new PatternError("it nests too deeply");
    /** @type {Piece[][]} */
    const branches = [[]];
    for (let token; (token = this.#tokens.pop()) !== (depth ? ")" : undefined);) {
      const pieces = branches[0];
      if (token === undefined) throw new PatternError("a ( is not closed");
      if (token === "|") branches.unshift([]);
      else if (token[0] === "(") pieces.push(this.#readChoice(depth + 1));
      else if ("*+?{".includes(token[0])) pieces.push(this.#repeat(pieces.pop(), token));
      else pieces.push(this.#single(token));
    }
    return (next) =>
      this.#node(branches.map((pieces) => pieces.reduceRight((node, piece) => piece(node), next)));
  }

  /**
   * @param {string} token
   * @returns {Piece}
   */
  #single(token) {
    if (token in ANCHORS) return (next) => this.#node([next], { anchor: ANCHORS[token] });
    const source = translateCharacter(token);
    try {
      const character = new RegExp(source, this.#flags);
      return (next) => this.#node([next], { character });
    } catch {
      throw new PatternError("a range in [] is not valid");
    }
  }

  /**
   * @param {Piece | undefined} piece
   * @param {string} token
   * @returns {Piece}
   */
  #repeat(piece, token) {
    if (!piece) throw new PatternError("there is nothing to repeat");
    if (token === "{") throw new PatternError("a { is not followed by a count");
    const bounds = { "*": "0,", "+": "1,", "?": "0,1" }[token] ?? token.slice(1, -1);
    const [least, most = least] = bounds.split(",");
    if (most && Number(most) < Number(least)) throw new PatternError(`${token} counts backwards`);
    return (next) => {
      let node = this.#node([next]);
      if (!most) node.next.push(piece(node));
      for (let i = Number(least); i < Number(most); i++) node = this.#node([piece(node), next]);
      for (let i = 0; i < Number(least); i++) node = piece(node);
      return node;
    };
  }

  /**
   * @param {PatternNode[]} nodes
   * @param {number} before
   */
  #position(nodes, before) {
    const key = `${before} ${nodes.map(({ id }) => id).sort()}`;
    const position = this.#positions.get(key) ?? { nodes, before, moves: [] };
    this.#positions.set(key, position);
    return position;
  }

  /**
   * Where a character leads; or the answer, if that is known now.
   * @param {Position} position
   * @param {string} character empty at the end of the name
   */
  #move({ nodes, before }, character) {
    const after = !character ? EDGE : /\w/.test(character) ? WORD : OTHER;
    const reached = new Set([this.#start, ...nodes]);
    const moved = new Set();
    for (const node of reached) {
      if (node.character?.test(character)) moved.add(node.next[0]);
      else if (!node.character && (node.anchor?.(before, after) ?? true))
        for (const next of node.next) reached.add(next);
    }
    this.#steps += reached.size;
    if (this.#steps > MOST_PATTERN_STEPS) throw new PatternError("it takes too long");
    return reached.has(this.#end) || (character !== "" && this.#position([...moved], after));
  }

  /** @param {string} name */
  test(name) {
    /** @type {Position | boolean} */
    let position = this.#firstPosition;
    for (let i = 0; typeof position !== "boolean"; i++) {
      const code = i < name.length ? name.charCodeAt(i) : 0;
      position = position.moves[code] ??= this.#move(position, name.charAt(i));
    }
    return position;
  }
}
