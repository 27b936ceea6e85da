import { memo } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { current } from './documents.ts';

/** A link to `02-first-table.md` works on GitHub, and here opens that lesson or notebook. */
function inApp(href: string): string | undefined {
  if (href.startsWith('#/')) return href;
  const [, stem] = /^(?:\.\/)?([^/:]+)\.md$/.exec(href) ?? [];
  const { kind } = current.get().ref;
  return stem && `#/${kind}/${kind === 'lesson' ? stem.replace(/^\d+-/, '') : stem}`;
}

const COMPONENTS: Components = {
  a({ href = '', children }) {
    const local = inApp(href);
    if (local) return <a href={local}>{children}</a>;
    return /^https?:/i.test(href) ? (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <span>{children}</span>
    );
  },
  // The page loads nothing from elsewhere, so opening a notebook tells nobody.
  img: ({ alt }) => <span className="muted">[Image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />
  ),
};

interface Node {
  readonly type: string;
  readonly value?: string;
  children?: Node[];
}

function dropComments(node: Node): void {
  node.children &&= node.children.filter(
    ({ type, value }) => !(type === 'html' && /^<!--[^]*-->$/.test(value?.trim() ?? '')),
  );
  node.children?.forEach(dropComments);
}

const PLUGINS = [remarkGfm, () => dropComments];

/** Markdown. Any HTML in it is shown as the text that it is. */
export const Prose = memo(function Prose({ children }: { children: string }) {
  return (
    <div className="prose">
      <Markdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {children}
      </Markdown>
    </div>
  );
});
