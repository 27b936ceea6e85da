import { parse, stringify } from 'devalue';

/*
 * Messages as WebSocket frames, carrying the same values as Electron's structured clone. A frame is a run of
 * parts, each led by its length: the message as text, then its byte arrays, which are spared base64.
 */

const LENGTH_BYTES = 4;

export function toFrame(message: unknown): Uint8Array<ArrayBuffer> {
  const arrays: Uint8Array[] = [];
  const text = stringify(message, { Bytes: (value) => value instanceof Uint8Array && arrays.push(value) });
  const parts = [new TextEncoder().encode(text), ...arrays];
  const frame = new Uint8Array(parts.reduce((sum, part) => sum + LENGTH_BYTES + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    new DataView(frame.buffer).setUint32(offset, part.length);
    frame.set(part, offset + LENGTH_BYTES);
    offset += LENGTH_BYTES + part.length;
  }
  return frame;
}

export function fromFrame(frame: Uint8Array): unknown {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  const parts: Uint8Array[] = [];
  for (let offset = 0; offset < frame.length;) {
    const start = offset + LENGTH_BYTES;
    offset = start + view.getUint32(offset);
    if (offset > frame.length) throw new RangeError('The frame is cut short.');
    parts.push(new Uint8Array(frame.subarray(start, offset)));
  }
  return parse(new TextDecoder().decode(parts[0]), { Bytes: (index: number) => parts[index] });
}
