import { expect, test } from 'vitest';
import { optionsProblem, typedOptions } from '../../renderer/features/tables/import-sql.ts';

test('typed options are read whole, or the rest is named', () => {
  const typed = "decimal => ',', header = false";
  expect(typedOptions(typed)).toEqual({ decimal: ',', header: 'false' });
  expect(optionsProblem(typed)).toBeUndefined();
  expect(optionsProblem('dateFormat => dd MM')).toMatch(/^MM is not used/);
});
