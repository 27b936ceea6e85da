import { expect, test } from 'vitest';
import { loadLessons } from '../../../engine/lab/notebook/lessons.ts';
import { testCommand } from '../../support/command.ts';

const lessons = await loadLessons();

test('there are at least eight lessons', () => {
  expect(lessons.length).toBeGreaterThanOrEqual(8);
});

test.each(lessons.map(({ name }) => name))('headpond run %s proves its exercises', async (name) => {
  const { code, stderr } = await (await testCommand()).run(['run', name]);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('The exercise fails before its solution and passes after it');
});
