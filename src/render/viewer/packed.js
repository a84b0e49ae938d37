// Reads the tables that packed.c writes.

/** @param {string} id */
function readText(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** Reads varints, one after the other. Past the end, they are 0. */
class Cursor {
  position = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.position >= this.bytes.length;
  }

  next() {
    let byte = this.bytes[this.position++] ?? 0;
    let value = byte & 0x7f;
    for (let unit = 0x80; byte & 0x80; unit *= 0x80) {
      byte = this.bytes[this.position++];
      value += (byte & 0x7f) * unit;
    }
    return value;
  }

  /** How many numbers there are in all. */
  count() {
    const { bytes } = this;
    let count = 0;
    for (let i = 0; i < bytes.length; i++) count += 1 - (bytes[i] >> 7);
    return count;
  }

  numbers() {
    return new Float64Array(this.count()).map(() => this.next());
  }

  text() {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.bytes);
  }
}

/**
 * The columns of a table; none if the file does not have it.
 * @param {string} id
 */
async function unpack(id) {
  const text = atob(readText(id));
  if (!text) return [];
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const cursor = new Cursor(new Uint8Array(await new Response(stream).arrayBuffer()));
  const columns = [];
  while (!cursor.isDone) {
    const size = cursor.next();
    columns.push(new Cursor(cursor.bytes.subarray(cursor.position, (cursor.position += size))));
  }
  return columns;
}
