import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { asHeadpondError } from '../../engine/browser.ts';
import { Spinner } from './button.tsx';
import './feedback.css';

export type Tone = 'neutral' | 'accent' | 'success' | 'info' | 'warning' | 'danger';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

const ICONS: Partial<Record<Tone, LucideIcon>> = {
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

export function ToneIcon({ tone }: { tone: Tone }) {
  const Icon = ICONS[tone] ?? Info;
  return <Icon className="toned" aria-hidden />;
}

interface BannerProps {
  readonly tone?: Tone;
  /** A short sentence, in bold before `children`. */
  readonly title?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

/** Directly inside a cell's frame it runs from edge to edge. */
export function Banner({ tone = 'info', title, actions, children }: BannerProps) {
  return (
    <div className="banner" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <ToneIcon tone={tone} />
      <div className="banner-text">
        {title && <strong>{title} </strong>}
        {children}
      </div>
      {actions && <div className="row wrap">{actions}</div>}
    </div>
  );
}

/** What went wrong, where, and what to do. */
export function ErrorBanner({ error, actions }: { error: unknown; actions?: ReactNode }) {
  const { message, hint, place } = asHeadpondError(error);
  const where = [place?.file, place?.line && `line ${place.line}`, place?.column && `column ${place.column}`]
    .filter(Boolean)
    .join(', ');
  return (
    <Banner tone="danger" title={message} actions={actions}>
      {where && <span className="muted">({where})</span>}
      {hint && <div>{hint}</div>}
    </Banner>
  );
}

/** Says why nothing is here, and what to do about it. */
export function EmptyState(props: {
  icon?: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  const { icon: Icon, title, actions, children } = props;
  return (
    <div className="empty-state">
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {actions && <div className="row wrap">{actions}</div>}
    </div>
  );
}

/** Appears only after a moment, so that quick work does not flash. */
export function Loading({ children = 'Loading…' }: { children?: ReactNode }) {
  return (
    <div className="loading row muted" role="status">
      <Spinner />
      {children}
    </div>
  );
}

/** Stands in for an answer that is on its way, or says why there is none. */
export function Pending({ error, children }: { error: unknown; children?: ReactNode }) {
  return error ? <ErrorBanner error={error} /> : <Loading>{children}</Loading>;
}
