import { Check, ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import * as Aria from 'react-aria-components';
import type { ChoiceProps } from './button.tsx';
import { OptionText } from './menu.tsx';
import './fields.css';

interface Labelled {
  readonly label: string;
  /** Keeps the label for screen readers only. */
  readonly hideLabel?: boolean;
  readonly description?: ReactNode;
  readonly error?: string;
}

type Own<Props> = Omit<Props, 'children' | 'className'>;

function Parts({ label, hideLabel, description, error, children }: Labelled & { children: ReactNode }) {
  return (
    <>
      <Aria.Label className={hideLabel ? 'visually-hidden' : 'field-label'}>{label}</Aria.Label>
      {children}
      {description && !error && (
        <Aria.Text slot="description" className="muted small">
          {description}
        </Aria.Text>
      )}
      <Aria.FieldError className="field-error">{error}</Aria.FieldError>
    </>
  );
}

interface TextFieldProps extends Labelled, Own<Aria.TextFieldProps> {
  readonly placeholder?: string;
  readonly mono?: boolean;
  /** Makes it a text area. */
  readonly rows?: number;
  readonly grows?: boolean;
}

export function TextField({ placeholder, mono, rows, grows, ...props }: TextFieldProps) {
  const input = { placeholder, className: mono ? 'input mono' : 'input', spellCheck: false };
  return (
    <Aria.TextField
      autoComplete="off"
      {...props}
      className="field"
      validationBehavior="aria"
      isInvalid={Boolean(props.error)}
    >
      <Parts {...props}>
        {rows ? (
          <Aria.TextArea {...input} rows={rows} data-grows={grows || undefined} />
        ) : (
          <Aria.Input {...input} />
        )}
      </Parts>
    </Aria.TextField>
  );
}

export function NumberField(props: Labelled & Own<Aria.NumberFieldProps>) {
  return (
    <Aria.NumberField {...props} className="field" validationBehavior="aria" isInvalid={Boolean(props.error)}>
      <Parts {...props}>
        <Aria.Input className="input" />
      </Parts>
    </Aria.NumberField>
  );
}

export function Select<Id extends string>(props: Labelled & ChoiceProps<Id> & { isDisabled?: boolean }) {
  const { options, value, onChange, isDisabled, error } = props;
  return (
    <Aria.Select
      className="field"
      value={value ?? null}
      onChange={(id) => onChange(id as Id)}
      isDisabled={isDisabled}
      validationBehavior="aria"
      isInvalid={Boolean(error)}
    >
      <Parts {...props}>
        <Aria.Button className="input select">
          <Aria.SelectValue className="truncate">
            {({ selectedText, isPlaceholder }) => (isPlaceholder ? 'Choose…' : selectedText)}
          </Aria.SelectValue>
          <ChevronDown aria-hidden />
        </Aria.Button>
      </Parts>
      <Aria.Popover className="popover" offset={4}>
        <Aria.ListBox className="options">
          {options.map(({ id, label, description }) => (
            <Aria.ListBoxItem key={id} id={id} textValue={label} className="option">
              <OptionText label={label} description={description} />
              {id === value && <Check aria-hidden />}
            </Aria.ListBoxItem>
          ))}
        </Aria.ListBox>
      </Aria.Popover>
    </Aria.Select>
  );
}

export function Checkbox({ children, ...props }: Own<Aria.CheckboxProps> & { children: ReactNode }) {
  return (
    <Aria.Checkbox {...props} className="checkbox">
      <span className="checkbox-box">
        <Check aria-hidden />
      </span>
      {children}
    </Aria.Checkbox>
  );
}

/** `format` words the value beside the label. */
export function Slider({
  label,
  format,
  ...props
}: Own<Aria.SliderProps<number>> & { label: string; format?: (value: number) => string }) {
  return (
    <Aria.Slider {...props} className="slider">
      <Aria.Label className="field-label">{label}</Aria.Label>
      <Aria.SliderOutput className="muted small">
        {({ state }) => format?.(state.getThumbValue(0)) ?? state.getThumbValueLabel(0)}
      </Aria.SliderOutput>
      <Aria.SliderTrack className="slider-track">
        {({ state }) => (
          <>
            <span className="slider-fill" style={{ width: `${state.getThumbPercent(0) * 100}%` }} />
            <Aria.SliderThumb className="slider-thumb" />
          </>
        )}
      </Aria.SliderTrack>
    </Aria.Slider>
  );
}
