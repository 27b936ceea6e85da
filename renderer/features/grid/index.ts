export { ExportMenu } from './export-menu.tsx';
export { ResultView } from './result-view.tsx';
export { useFirstRows } from './rows.ts';
