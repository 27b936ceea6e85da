/* All that the renderer may import from the engine. Apart from types, nothing here may need Node or DuckDB. */

export { groupBy, sum } from './core/collections.ts';
export { asHeadpondError, attempt, HeadpondError, required } from './core/errors.ts';
export { hasName, requireField, sameName, schemaLine } from './core/schema.ts';
export { redact } from './core/secrets.ts';
export {
  type DataType,
  field,
  type Field,
  isNested,
  isNumeric,
  sameType,
  type Schema,
  STRING,
  structOf,
  typeName,
} from './core/types.ts';
export { capitalized, count, figure } from './core/words.ts';
export {
  ANY_FORMAT,
  CONTENDER_NAMES,
  type ContenderName,
  CONTENDERS,
  DEFAULT_FORMAT,
  FORMAT_NAMES,
  FORMATS,
  isFormatName,
  KINDS,
  kindsOf,
} from './formats/descriptions.ts';
export type { FindingKind } from './lab/check/finding.ts';
export type { JobFinding, JobFix, JobReport } from './lab/check/job-report.ts';
export type { Report, ReportedFinding } from './lab/check/report.ts';
export type { Comparison, ContenderResult } from './lab/compare/compare.ts';
export type { DiskView, GroupChange } from './lab/inspect/disk.ts';
export type { Overview } from './lab/inspect/overview.ts';
export { type EventColumn, type EventTable, formatEvents, parseEvents } from './lab/notebook/events.ts';
export type { ExpectationResult } from './lab/notebook/expectation-result.ts';
export {
  answerCell,
  type Exercise,
  exerciseOf,
  type Expectation,
  formatExpectation,
  parseExpectation,
} from './lab/notebook/expectation.ts';
export type { InferredColumn } from './lab/notebook/infer-column.ts';
export { formatNotebook, parseNotebook } from './lab/notebook/markdown.ts';
export { mergeWords } from './lab/notebook/merge-text.ts';
export { mergeCell, mergeNotebooks, mergeSettings } from './lab/notebook/merge.ts';
export {
  type Cell,
  type CellContent,
  definesView,
  firstFree,
  freeName,
  givesEvents,
  isCellName,
  newCell,
  type Notebook,
  sameContent,
} from './lab/notebook/notebook.ts';
export type { Row, Value } from './lab/notebook/pipe-table.ts';
export type { RunOptions } from './lab/notebook/runner.ts';
export { formatSettings, parseSettings } from './lab/notebook/settings.ts';
export { sharedEnds } from './lab/notebook/shared-ends.ts';
export { requireSize } from './lab/notebook/size-limit.ts';
export { cellReadBy, isJobCell, isRuleCell, retryOf, statementsOf } from './lab/notebook/statements.ts';
export type { NotebookRef } from './lab/notebook/store.ts';
export type { Alternative } from './lab/preview/alternatives.ts';
export { isOperationName, type Operation, operationOf, OPERATIONS } from './lab/preview/operations.ts';
export type { KeyChange } from './lab/preview/stored.ts';
export type { Baseline, DiffRow, TablePreview } from './lab/preview/table.ts';
export type { EventVerdict } from './lab/preview/verdicts.ts';
export type { KeyEvent, KeyStory } from './lab/preview/why.ts';
export {
  type BodyText,
  type ClauseName,
  type Clauses,
  expectedOrder,
  parseBody,
  parseRule,
  requireBody,
  requireRule,
  type RuleText,
  sequenceTexts,
  usingClause,
  withClauses,
  withExpectedOrder,
} from './lab/rules/edit.ts';
export { statedClauses } from './lab/rules/stated.ts';
export { seeded } from './lab/simulate/random.ts';
export { type Dial, DIALS, type Preset, readSettings, type Settings } from './lab/simulate/settings.ts';
export { simulate, type Values } from './lab/simulate/simulate.ts';
export { eventSchema, SettingError, subjectOf } from './lab/simulate/subject.ts';
export type { ChangeEvent, MissedChange } from './lab/source/capture.ts';
export { CLOCK_DAY } from './lab/source/clock.ts';
export type { SourcePreview } from './lab/source/preview.ts';
export {
  CAPTURE_METHODS,
  type CaptureMethod,
  readSourceSettings,
  type SourceSettings,
  withSourceSetting,
} from './lab/source/settings.ts';
export { type Verdict, VERDICTS } from './merge/rule.ts';
export { defusedNotice } from './results/file-formats.ts';
export type { ResultInfo } from './results/held.ts';
export type { Filter, View } from './results/view.ts';
export { KEYWORDS, NOT_AN_ALIAS, quoteName, quotePath, quoteString } from './sql/syntax/names.ts';
export { parseDataType, parseName, parseQuery, parseSchema, parseScript } from './sql/syntax/parse.ts';
export { located, textOf } from './sql/syntax/place.ts';
export { nameCreatedBy, targetNameOf } from './sql/syntax/rule-body.ts';
export { type Token, tokenize, valueOf } from './sql/syntax/tokens.ts';
export type { StatementKind } from './sql/syntax/tree.ts';
export type { Link } from './storage/remotes.ts';
export type { Standing } from './sync/compare.ts';
export type { ColumnChange } from './table/column-changes.ts';
export type { Commit, DataFile, TableKind } from './table/format.ts';
export type { Warning } from './table/job.ts';
export type { UpkeepTask } from './table/upkeep.ts';
