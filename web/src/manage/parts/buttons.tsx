import type { ReactNode } from 'react';
import type { WritableResource } from '../../../../src/formats/api/record-inputs.ts';
import { client } from '../../api/client.ts';
import { Dialog, DialogButton } from '../../ui/dialog.tsx';
import { useChange, type ButtonTone, type Change } from '../../ui/form.tsx';
import { ErrorNotice } from '../../ui/notice.tsx';

/** A button that acts at once: for what is harmless or easily undone. */
export function ActionButton({
  label,
  tone = 'plain',
  run,
}: {
  label: string;
  tone?: ButtonTone;
  run: Change<void>;
}): ReactNode {
  const { mutate, isPending, error, reset } = useChange(run);
  return (
    <>
      <button
        type="button"
        className={`button ${tone}`}
        aria-disabled={isPending}
        onClick={() => isPending || mutate()}
      >
        {isPending && <span className="spinner" />}
        {label}
      </button>
      {error && (
        <Dialog title={`“${label}” failed`} onClose={reset}>
          {(close) => (
            <div className="stack">
              <ErrorNotice error={error} />
              <div className="row form-buttons">
                <button type="button" className="button" onClick={close}>
                  Close
                </button>
              </div>
            </div>
          )}
        </Dialog>
      )}
    </>
  );
}

interface RemoveButtonProps {
  resource: WritableResource;
  id: string;
  name: string;
  onRemoved?: () => unknown;
  /** What follows from it. */
  children: string;
}

export function RemoveButton({ resource, id, name, onRemoved, children }: RemoveButtonProps): ReactNode {
  async function remove(): Promise<string> {
    await client.records(resource).destroy(id);
    await onRemoved?.();
    return `Removed ${name}.`;
  }
  return (
    <DialogButton label="Remove" title={`Remove ${name}?`} tone="danger" run={remove}>
      <p>{children}</p>
    </DialogButton>
  );
}
