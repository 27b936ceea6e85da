const words = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

/** Words that an expression starts with only when what follows shows that they name a column. */
export const RESERVED = words('AND AS ELSE FROM HAVING JOIN ON OR SELECT THEN UNION WHEN WHERE');

/** Words that are an alias only after AS, because they may start the next clause or statement. */
export const NOT_AN_ALIAS =
  words(`ALTER AND ANTI APPLY AS CLUSTER COLUMNS CREATE CROSS DELETE DISTRIBUTE DROP ELSE
  END EXCEPT EXPECT FOR FROM FULL GROUP HAVING IGNORE IN INNER INSERT INTERSECT JOIN KEYS LATERAL LEFT LIMIT MERGE
  MINUS NATURAL NOT OFFSET ON OR ORDER PIVOT QUALIFY RIGHT SELECT SEMI SEQUENCE SET SORT STORED TABLESAMPLE THEN
  TRACK UNION UNPIVOT UPDATE USING WHEN WHERE WINDOW WITH`);

/** The database of global temporary views. */
export const GLOBAL_TEMP = 'global_temp';

/** The setting that USE CATALOG gives, which is another name for the workspace's one catalog. */
export const DEFAULT_CATALOG = 'spark.sql.defaultCatalog';

/** A function that stands for the column `_metadata.file_path`. */
export const INPUT_FILE_NAME = 'input_file_name';

const EXPRESSION_WORDS = words('ALL CASE DISTINCT FALSE INTERVAL NULL TABLE TRUE VALUES');

/** For colouring and completion. Nearly all of them may also be names. */
export const KEYWORDS: ReadonlySet<string> = new Set([
  ...NOT_AN_ALIAS,
  ...EXPRESSION_WORDS,
  ...words(`ADD AFTER ALWAYS ANY ASC AUTO BETWEEN BY CALL CASCADE CAST CDC CHANGES CHECK COLUMN COMMENT CONSTRAINT
    CUBE CURRENT DATABASE DATABASES DESC DESCRIBE DETAIL DIV DRY ESCAPE EVOLUTION EXISTS EXPIRE EXPLAIN EXTENDED
    FILTER FIRST FOLLOWING FUNCTIONS GENERATED GROUPING HISTORY IF ILIKE INTO IS LAST LIKE LOCATION MATCHED NULLS OF
    OPTIMIZE OPTIONS OUTER OVER OVERWRITE PARTITION PARTITIONED PARTITIONS PIPELINE PIPELINES PRECEDING RANGE
    RECURSIVE REGEXP RENAME REPLACE RESET RESTORE RETAIN RLIKE ROLLUP ROW ROWS RULE RULES RUN SCD SCHEMA SETS SHOW
    SNAPSHOT STREAM TABLES TBLPROPERTIES TEMPORARY TO TOMBSTONES TRUNCATE TRY_CAST TYPE UNBOUNDED UNSET UPDATES USE
    VACUUM VERSION VIEW VIEWS WITHIN ZORDER`),
]);

/** A name as Spark SQL, in backticks only where it needs them. */
export function quoteName(name: string): string {
  const upper = name.toUpperCase();
  const isPlain = /^[A-Z_]\w*$/i.test(name) && !NOT_AN_ALIAS.has(upper) && !EXPRESSION_WORDS.has(upper);
  return isPlain ? name : `\`${name.replaceAll('`', '``')}\``;
}

/** A name of several parts, such as `shop.orders`. */
export function quotePath(parts: readonly string[]): string {
  return parts.map(quoteName).join('.');
}

export function quoteString(value: string): string {
  return `'${value.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}'`;
}
