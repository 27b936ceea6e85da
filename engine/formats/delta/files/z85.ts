const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

/** The length must be a multiple of 4. */
export function encodeZ85(bytes: Buffer): string {
  let encoded = '';
  for (let at = 0; at < bytes.length; at += 4) {
    const word = bytes.readUInt32BE(at);
    for (let place = 4; place >= 0; place--) encoded += ALPHABET.charAt(Math.floor(word / 85 ** place) % 85);
  }
  return encoded;
}

/** Undefined when the text is not Z85. */
export function decodeZ85(encoded: string): Buffer | undefined {
  if (encoded.length % 5 !== 0) return undefined;
  const bytes = Buffer.alloc((encoded.length / 5) * 4);
  for (let at = 0; at < encoded.length; at += 5) {
    const digits = Array.from(encoded.slice(at, at + 5), (character) => ALPHABET.indexOf(character));
    const word = digits.reduce((sum, digit) => sum * 85 + digit, 0);
    if (digits.includes(-1) || word > 0xffffffff) return undefined;
    bytes.writeUInt32BE(word, (at / 5) * 4);
  }
  return bytes;
}
