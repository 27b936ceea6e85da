/** The members of SHA-2 that DuckDB lacks, in SQL. FIPS 180-4 defines them. */
import { joinEach } from './cast/to-text.ts';
import { wordsOf } from './hashing.ts';
import { foldList, mapList, share } from './share.ts';
import { ifPresent } from './value.ts';

const SHAPES = {
  32: {
    rounds: 64,
    big: [
      [2, 13, 22],
      [6, 11, 25],
    ],
    small: [
      [7, 18, 3],
      [17, 19, 10],
    ],
  },
  64: {
    rounds: 80,
    big: [
      [28, 34, 39],
      [14, 18, 41],
    ],
    small: [
      [1, 8, 7],
      [19, 61, 6],
    ],
  },
} as const;

/** The first 64 bits after the point of a root of each of the first primes. */
function rootFractions(degree: bigint, count: number): bigint[] {
  const primes: bigint[] = [];
  for (let n = 2n; primes.length < count; n++) if (primes.every((prime) => n % prime !== 0n)) primes.push(n);
  return primes.map((prime) => {
    let root = 0n;
    for (let bit = 1n << 68n; bit > 0n; bit >>= 1n)
      if ((root + bit) ** degree <= prime << (64n * degree)) root += bit;
    return BigInt.asUintN(64, root);
  });
}

export function sha2(blob: string, length: 224 | 384 | 512): string {
  const bits = length === 224 ? 32 : 64;
  const { rounds, big, small } = SHAPES[bits];
  const { type, n, add, rotate } = wordsOf(bits);
  const list = (words: readonly bigint[]) =>
    `CAST([${words.map((word) => `'${word}'`).join(', ')}] AS ${type}[])`;
  const constants = list(rootFractions(3n, rounds).map((word) => word >> BigInt(64 - bits)));
  const start = list(
    rootFractions(2n, length === 512 ? 8 : 16)
      .slice(-8)
      .map((word) => BigInt.asUintN(bits, word)),
  );
  const right = (word: string, by: number) => rotate(word, bits - by);
  const bigSigma = (word: string, [a, b, c]: readonly [number, number, number]) =>
    `xor(xor(${right(word, a)}, ${right(word, b)}), ${right(word, c)})`;
  const smallSigma = (word: string, [a, b, c]: readonly [number, number, number]) =>
    `xor(xor(${right(word, a)}, ${right(word, b)}), ${word} >> ${n(c)})`;

  // The state is the eight working words, and then the next sixteen words of the schedule.
  const round = (state: string, constant: string) => {
    const at = (i: number) => `${state}[${i}]`;
    const choice = `xor(${at(7)}, ${at(5)} & xor(${at(6)}, ${at(7)}))`;
    const majority = `((${at(1)} & ${at(2)}) | (${at(3)} & (${at(1)} | ${at(2)})))`;
    const next = add(at(9), smallSigma(at(10), small[0]), at(18), smallSigma(at(23), small[1]));
    return share([add(at(8), bigSigma(at(5), big[1]), choice, constant, at(9))], (sum) => {
      const working = [
        add(sum, bigSigma(at(1), big[0]), majority),
        at(1),
        at(2),
        at(3),
        add(at(4), sum),
        at(5),
        at(6),
        at(7),
      ];
      return `list_concat([${working.join(', ')}], ${state}[10:24], [${next}])`;
    });
  };
  const digits = bits / 4;
  const compress = (hash: string, block: string) => {
    const words = mapList(
      `regexp_extract_all(${block}, '.{${digits}}')`,
      (word) => `CAST(CAST('0x' || ${word} AS UBIGINT) AS ${type})`,
    );
    return share([foldList(constants, `list_concat(${hash}, ${words})`, `${type}[]`, round)], (end) =>
      mapList(hash, (word, i) => add(word, `list_extract(${end}, ${i})`)),
    );
  };
  const blockSize = 16 * digits;
  const zeros = `repeat('0', ${blockSize - 1} - (2 * octet_length(${blob}) + ${2 * digits + 1}) % ${blockSize})`;
  const padded = `hex(${blob}) || '80' || ${zeros} || printf('%0${2 * digits}x', 8 * octet_length(${blob}))`;
  const hash = foldList(`regexp_extract_all(${padded}, '.{${blockSize}}')`, start, `${type}[]`, compress);
  const hex = joinEach(hash, `''`, (word) => `printf('%0${digits}x', CAST(${word} AS UBIGINT))`);
  return ifPresent([blob], `left(${hex}, ${length / 4})`);
}
