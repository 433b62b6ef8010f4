import { useSyncExternalStore, type ReactNode } from 'react';

const VISIBLE_MS = 5_000;

let message = '';
let timer: number | undefined;
let onChange: (() => void) | undefined;

/** Says that something was done, to the eye and to a screen reader. */
export function toast(text: string): void {
  message = text;
  clearTimeout(timer);
  if (text) timer = window.setTimeout(() => toast(''), VISIBLE_MS);
  onChange?.();
}

function subscribe(listener: () => void): () => void {
  onChange = listener;
  return () => (onChange = undefined);
}

export function Toaster(): ReactNode {
  const text = useSyncExternalStore(subscribe, () => message);
  return (
    <div className="toaster" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
