import path from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { Parser } from 'saxen';

// What a workbook says about its totals, which the library that reads its cells leaves out.

/** What AutoSum and Subtotal write: a sum over rows of one column. */
const SUM = /^\s*(?:SUM\(|SUBTOTAL\(\d+,\s*)\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)\s*$/i;

type Attributes = Readonly<Partial<Record<string, string>>>;

/** The numbers of a sheet's rows that a table declares as its totals, or that sum the cells above them. */
export function totalRows(workbook: Buffer, sheet: string): number[] {
  const part = (name: string) => {
    const bytes = unzipSync(workbook, { filter: (file) => file.name === name })[name];
    return bytes ? strFromU8(bytes) : '';
  };
  const linkedFrom = (name: string) => {
    const { dir, base } = path.posix.parse(name);
    return elements(part(`${dir}/_rels/${base}.rels`), 'Relationship').map(
      ({ Id, Type = '', Target = '' }) => ({
        id: Id,
        kind: path.posix.basename(Type),
        name: path.posix.resolve('/', dir, Target).slice(1),
      }),
    );
  };
  const { id } = elements(part('xl/workbook.xml'), 'sheet').find(({ name }) => name === sheet) ?? {};
  const own = linkedFrom('xl/workbook.xml').find((link) => link.id === id);
  if (!own) return [];
  const declared = linkedFrom(own.name)
    .filter(({ kind }) => kind === 'table')
    .flatMap(({ name }) => elements(part(name), 'table'))
    .flatMap(({ totalsRowCount, ref = '' }) => (Number(totalsRowCount) > 0 ? Number(/\d+$/.exec(ref)) : []));
  return [...declared, ...summingRows(part(own.name))];
}

function summingRows(xml: string): number[] {
  if (!/SUM\(|SUBTOTAL\(/i.test(xml)) return [];
  const rows: number[] = [];
  let [place, isFormula] = ['', false];
  const parser = new Parser();
  parser.on('openTag', (name, attributes) => {
    if (localName(name) === 'c') place = attributes()['r'] ?? '';
    isFormula = localName(name) === 'f';
  });
  parser.on('text', (text) => {
    const [, summed, last] = (isFormula && SUM.exec(text)) || [];
    const [, column, row] = /^([A-Z]+)(\d+)$/.exec(place) ?? [];
    if (summed?.toUpperCase() === column && Number(last) < Number(row)) rows.push(Number(row));
  });
  parser.parse(xml);
  return rows;
}

/** The attributes of each element with this name. Names are without their prefixes. */
function elements(xml: string, wanted: string): Attributes[] {
  const found: Attributes[] = [];
  const parser = new Parser();
  parser.on('openTag', (name, attributes, decode) => {
    if (localName(name) !== wanted) return;
    const entries = Object.entries(attributes()).map(
      ([key, value]) => [localName(key), decode(value)] as const,
    );
    found.push(Object.fromEntries(entries));
  });
  if (xml) parser.parse(xml);
  return found;
}

const localName = (name: string) => name.slice(name.indexOf(':') + 1);
