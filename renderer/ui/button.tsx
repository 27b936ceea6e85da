import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import * as Aria from 'react-aria-components';
import './button.css';

interface ButtonProps extends Omit<Aria.ButtonProps, 'children' | 'className'> {
  readonly variant?: 'default' | 'primary' | 'quiet' | 'danger';
  readonly size?: 'small';
  readonly icon?: LucideIcon;
  readonly children?: ReactNode;
}

export function Button({ variant = 'default', size, icon: Icon, children, ...props }: ButtonProps) {
  return (
    <Aria.Button
      {...props}
      className="button"
      data-variant={variant}
      data-size={size}
      data-icon={!children || undefined}
    >
      {props.isPending ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </Aria.Button>
  );
}

interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  readonly icon: LucideIcon;
  /** Its name and its tooltip. */
  readonly label: string;
  readonly shortcut?: string;
}

export function IconButton({ label, shortcut, variant = 'quiet', ...props }: IconButtonProps) {
  return (
    <Tooltip text={label} shortcut={shortcut}>
      <Button {...props} variant={variant} aria-label={label} />
    </Tooltip>
  );
}

/** `children` is one button. */
export function Tooltip({
  text,
  shortcut,
  children,
}: {
  text: ReactNode;
  shortcut?: string;
  children: ReactNode;
}) {
  return (
    <Aria.TooltipTrigger delay={500} closeDelay={0}>
      {children}
      <Aria.Tooltip className="tooltip" offset={6} placement="bottom">
        {text}
        {shortcut && <Keys keys={shortcut} />}
      </Aria.Tooltip>
    </Aria.TooltipTrigger>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" aria-hidden />;
}

const MOD = /Mac/.test(navigator.platform) ? '⌘' : 'Ctrl';

/** A shortcut such as `Mod+K` or `D D`. `Mod` is ⌘ on a Mac and Ctrl elsewhere. */
export function Keys({ keys }: { keys: string }) {
  return (
    <span className="keys">
      {keys.split(/[+ ]/).map((key, i) => (
        <kbd key={i}>{key === 'Mod' ? MOD : key}</kbd>
      ))}
    </span>
  );
}

export interface Option<Id extends string = string> {
  readonly id: Id;
  readonly label: string;
  readonly description?: string;
}

export interface ChoiceProps<Id extends string> {
  readonly label: string;
  readonly options: readonly Option<Id>[];
  readonly value: Id | undefined;
  readonly onChange: (id: Id) => void;
}

/** One of a few views or modes, side by side. */
export function Segmented<Id extends string>({ label, options, value, onChange }: ChoiceProps<Id>) {
  return (
    <Aria.ToggleButtonGroup
      className="segmented"
      aria-label={label}
      disallowEmptySelection
      selectedKeys={value === undefined ? [] : [value]}
      onSelectionChange={([id]) => onChange(id as Id)}
    >
      {options.map((option) => (
        <Aria.ToggleButton key={option.id} id={option.id}>
          {option.label}
        </Aria.ToggleButton>
      ))}
    </Aria.ToggleButtonGroup>
  );
}
