export { SqlEditor, SqlText, TextEditor } from './editor.tsx';
