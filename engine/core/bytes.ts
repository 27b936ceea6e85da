import { HeadpondError } from './errors.ts';

/** A user's file as text, without its byte-order mark. Bytes that are not UTF-8 are refused, never replaced. */
export function decodeText(bytes: Uint8Array, file: string, { keepsBom = false } = {}): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: keepsBom }).decode(bytes);
  } catch (cause) {
    throw new HeadpondError('bad-data', `${file} is not UTF-8 text.`, { hint: 'Save it as UTF-8.', cause });
  }
}

/** Big-endian two's complement, as Avro and Parquet store a decimal. */
export function signedInteger(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
}

export function twosComplement(value: bigint, length: number): Buffer {
  return Buffer.from(
    BigInt.asUintN(length * 8, value)
      .toString(16)
      .padStart(length * 2, '0'),
    'hex',
  );
}

export function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
