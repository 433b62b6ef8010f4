import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import type { ReactNode, SubmitEvent } from 'react';
import { ErrorNotice } from './notice.tsx';
import { toast } from './toast.tsx';

export type ButtonTone = 'plain' | 'primary' | 'danger';

/** What a form holds, by field name. */
export class FormValues {
  readonly #data: FormData;

  constructor(form: HTMLFormElement) {
    this.#data = new FormData(form);
  }

  all(name: string): string[] {
    return this.#data.getAll(name).filter((value) => typeof value === 'string');
  }

  /** As typed: for code and keys, whose white space counts. */
  raw(name: string): string {
    return this.all(name)[0] ?? '';
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  checked(name: string): boolean {
    return this.#data.has(name);
  }
}

/** A change on the server. Text that it returns is shown as a toast. */
export type Change<Input> = (input: Input) => Promise<string | void>;

/** Runs a change, then reloads what the page shows: even a change that failed may have left its mark. */
export function useChange<Input = void>(run: Change<Input>): UseMutationResult<void, Error, Input> {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: async (input: Input) => {
      const done = await run(input);
      if (done) toast(done);
    },
    onSettled: () => {
      // Another page must not open on what was true before, such as a version that is now yanked.
      queryClient.removeQueries({ type: 'inactive' });
      void queryClient.invalidateQueries();
    },
  });
}

export interface FormProps {
  submit: string;
  tone?: ButtonTone;
  run: Change<FormValues>;
  onDone?: () => void;
  onCancel?: () => void;
  children?: ReactNode;
}

/** Keeps what was typed when the server refuses it, and shows why. */
export function Form({ submit, tone = 'primary', run, onDone, onCancel, children }: FormProps): ReactNode {
  const change = useChange(run);

  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (!change.isPending) change.mutate(new FormValues(event.currentTarget), { onSuccess: onDone });
  }

  return (
    <form className="stack form" onSubmit={onSubmit}>
      {children}
      {change.error && <ErrorNotice error={change.error} />}
      <div className="row form-buttons">
        {onCancel && (
          <button type="button" className="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" className={`button ${tone}`} aria-disabled={change.isPending}>
          {change.isPending && <span className="spinner" />}
          {submit}
        </button>
      </div>
    </form>
  );
}
