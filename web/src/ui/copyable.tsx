import { Copy } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { toast } from './toast.tsx';

/** A command, digest or secret with a button that copies it. `label` ends the phrase "Copy the …". */
export function Copyable({ text, label }: { text: string; label: string }): ReactNode {
  const code = useRef<HTMLElement>(null);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied the ${label}.`);
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP, which a registry on a LAN often is.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      toast(
        document.execCommand('copy') ? `Copied the ${label}.` : `Selected the ${label}: copy it from there.`,
      );
    }
  }

  return (
    <div className="copyable">
      <code ref={code}>
        {text.split(/(?<= )/).map((word, index) => (
          <Word key={index} text={word} />
        ))}
      </code>
      <button
        type="button"
        className="icon-button"
        aria-label={`Copy the ${label}`}
        onClick={() => void copy()}
      >
        <Copy />
      </button>
    </div>
  );
}

/** Stays on one line if it fits on one, and otherwise breaks after a slash. */
function Word({ text }: { text: string }): ReactNode {
  return (
    <span>
      {text.split(/(?<=[^/:]\/)/).map((piece, index) => (
        <span key={index}>{piece}</span>
      ))}
    </span>
  );
}
