import { useMemo, useState, type ReactNode } from 'react';
import type { Diff } from '../../../src/formats/api/shapes.ts';
import { Status } from '../ui/badge.tsx';
import { plural } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { numberPatch, type PatchLine } from './patch.ts';
import { revealHidden } from './reveal.ts';

const FILES_OPEN_AT_FIRST = 8;
const MAX_LINES_OPEN_AT_FIRST = 600;
const SIGNS = { added: '+', removed: '−', context: '', hunk: '' };

type FileDiff = Diff['files'][number];

export function FileChanges({ files }: { files: FileDiff[] }): ReactNode {
  // What the agent is told comes before everything else.
  const ordered = files.toSorted((a, b) => Number(b.path === 'SKILL.md') - Number(a.path === 'SKILL.md'));
  return (
    <Section title={files.length > 0 ? plural(files.length, 'changed file') : 'No file changed'}>
      {ordered.map((file, index) => (
        <FileChange key={file.path} file={file} early={index < FILES_OPEN_AT_FIRST} />
      ))}
    </Section>
  );
}

function FileChange({ file, early }: { file: FileDiff; early: boolean }): ReactNode {
  const lines = useMemo(() => numberPatch(file.patch ?? ''), [file.patch]);
  const [open, setOpen] = useState(early && lines.length <= MAX_LINES_OPEN_AT_FIRST);
  const count = (kind: PatchLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  return (
    <details className="panel" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="panel-head">
        <span className="mono grow">{revealHidden(file.path)}</span>
        {count('added') > 0 && <span className="mono text-good">+{count('added')}</span>}
        {count('removed') > 0 && <span className="mono text-bad">−{count('removed')}</span>}
        <Status of={file.change} />
      </summary>
      {file.summary && <p className="panel-body muted">{file.summary}</p>}
      {open && lines.length > 0 && <Patch lines={lines} />}
    </details>
  );
}

function Patch({ lines }: { lines: PatchLine[] }): ReactNode {
  return (
    <div className="patch">
      {lines.map(({ kind, before, after, text }, index) => (
        <div key={index} className={kind}>
          <span aria-hidden>{before}</span>
          <span aria-hidden>{after}</span>
          <span>{SIGNS[kind]}</span>
          <code>{revealHidden(text)}</code>
        </div>
      ))}
    </div>
  );
}
