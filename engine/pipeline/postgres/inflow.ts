import type { Duplex } from 'node:stream';

/** A message starts with a letter and its length. */
const HEADER_BYTES = 5;
const COPY_DATA = 'd'.charCodeAt(0);
/** After a turn of the event loop that brought less than this, reading rests for a moment. */
const TRICKLE_BYTES = 64 * 1024;
const REST_MS = 2;

/** Is given where the content of a CopyData message is. */
export type OnData = (bytes: Buffer, start: number, end: number) => void;

const messageEnd = (bytes: Buffer, at: number) => at + 1 + bytes.readUInt32BE(at + 1);

/**
 * Stands between a socket and the driver, and takes the CopyData messages out. The driver would make objects and an
 * event of each, which costs more than all else that happens to a row.
 */
export class Inflow {
  onData: OnData | undefined;
  readonly #socket: Duplex;
  readonly #driver: readonly Function[];
  /** The start of a message, and how much more must come before it is whole, or its length is known. */
  #held: Buffer[] = [];
  #missing = 0;
  #bytesThisTurn = 0;
  #isResting = false;
  #isPaused = false;

  /** The socket must be between two messages. */
  constructor(socket: Duplex) {
    this.#socket = socket;
    this.#driver = socket.listeners('data');
    socket.removeAllListeners('data').on('data', (chunk: Buffer) => this.#receive(chunk));
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    this.#setFlow();
  }

  #receive(chunk: Buffer): void {
    this.#held.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return;
    const bytes = this.#held.length === 1 ? chunk : Buffer.concat(this.#held);
    const rest = bytes.subarray(this.#deliver(bytes));
    this.#held = rest.length > 0 ? [rest] : [];
    this.#missing = (rest.length < HEADER_BYTES ? HEADER_BYTES : messageEnd(rest, 0)) - rest.length;
  }

  /** Hands on the whole messages, and gives where they end. */
  #deliver(bytes: Buffer): number {
    let at = 0;
    let dataBytes = 0;
    while (at + HEADER_BYTES <= bytes.length) {
      const end = messageEnd(bytes, at);
      if (end > bytes.length) break;
      if (bytes[at] === COPY_DATA) {
        this.onData?.(bytes, at + HEADER_BYTES, end);
        dataBytes += end - at;
      } else for (const listener of this.#driver) listener(bytes.subarray(at, end));
      at = end;
    }
    if (dataBytes > 0) this.#pace(dataBytes);
    return at;
  }

  /**
   * The server sends each change in a packet of its own. Waking a reader for each would take it twice as long as
   * decoding and sending them does, so they are left to gather in the socket.
   */
  #pace(bytes: number): void {
    if (this.#bytesThisTurn === 0) {
      setImmediate(() => {
        if (this.#bytesThisTurn < TRICKLE_BYTES) this.#rest();
        this.#bytesThisTurn = 0;
      });
    }
    this.#bytesThisTurn += bytes;
  }

  #rest(): void {
    this.#isResting = true;
    this.#setFlow();
    setTimeout(() => {
      this.#isResting = false;
      this.#setFlow();
    }, REST_MS);
  }

  #setFlow(): void {
    if (this.#isPaused || this.#isResting) this.#socket.pause();
    else this.#socket.resume();
  }
}
