import { expect, test, vi } from 'vitest';
import { baseName, inside, parentOf, toLocation } from '../../../engine/storage/location.ts';

vi.mock('node:path', async (original) => ({ default: (await original()).win32 }));

test.each([
  ['C:\\lake\\orders\\', 'C:/lake/orders'],
  ['c:/lake/./orders', 'C:/lake/orders'],
  ['..\\orders', 'D:/orders'],
  ['\\orders', 'D:/orders'],
  ['\\\\server\\share\\orders', '//server/share/orders'],
  ['s3a://lake/orders/', 's3://lake/orders'],
])('%s has one spelling', (typed, location) => {
  expect(toLocation(typed, 'D:\\work')).toBe(location);
  expect(toLocation(location, 'D:\\work')).toBe(location);
  expect(inside(parentOf(location), baseName(location))).toBe(location);
});

test.each(['..\\other', 'a\\..\\..\\other', '../other'])('%s cannot leave a table', (part) => {
  expect(() => inside('C:/lake/orders', part)).toThrow('leads outside');
});

test.each(['.. /other', 'city=St./a.parquet', 'D:\\other', '10:30/a.parquet', 'why?'])(
  '%s is refused on a Windows disk, and not on S3',
  (part) => {
    expect(() => inside('C:/lake/orders', part)).toThrow('Windows cannot hold');
    expect(inside('s3://lake/orders', part)).toBe(`s3://lake/orders/${part}`);
  },
);
