import { useId, type ComponentProps, type ReactNode } from 'react';

interface Labelled {
  label: string;
  hint?: ReactNode;
}

type ControlIds = { id: string; 'aria-describedby': string | undefined };

/** The `pattern` of a namespace, slug or channel, with the words that a browser shows when it fails. */
export const NAME_RULE = {
  pattern: '\\s*[a-z0-9]([a-z0-9\\-]*[a-z0-9])?\\s*',
  title: 'Lower-case letters, digits and inner hyphens',
  autoCapitalize: 'none',
};

function Control({
  label,
  hint,
  children,
}: Labelled & { children: (ids: ControlIds) => ReactNode }): ReactNode {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <Control label={label} hint={hint}>
      {(ids) => <input spellCheck={false} {...ids} {...input} />}
    </Control>
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<'textarea'>): ReactNode {
  return (
    <Control label={label} hint={hint}>
      {(ids) => <textarea rows={3} {...ids} {...area} />}
    </Control>
  );
}

type SelectProps = Labelled & ComponentProps<'select'> & { options: [value: string, text: string][] };

export function Select({ label, hint, options, ...select }: SelectProps): ReactNode {
  return (
    <Control label={label} hint={hint}>
      {(ids) => (
        <select {...ids} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Control>
  );
}

export function Checkbox({ label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}
