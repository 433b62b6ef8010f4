import type { ReactNode } from 'react';
import { useSession } from '../api/session.ts';
import { Copyable } from '../ui/copyable.tsx';
import { isAdapter, type FullRelease } from './manifest.ts';

export function Install({ release }: { release: FullRelease }): ReactNode {
  const { publicEnabled, user } = useSession();
  const reference = `${release.name}@${release.version}`;
  const plainHttp = location.protocol === 'http:' ? ' --plain-http' : '';
  const ociTag = release.version.replace('+', '_');
  return (
    <section className="install card stack tight">
      <h2>Install</h2>
      <Copyable
        text={`skillreg install ${reference} --registry ${location.origin}`}
        label="install command"
      />
      {isAdapter(release) && (
        <>
          <p className="muted small">Or pull it as an OCI artifact:</p>
          <Copyable
            text={`oras pull ${location.host}/${release.name}:${ociTag}${plainHttp}`}
            label="oras command"
          />
        </>
      )}
      {!isAdapter(release) && publicEnabled && (
        <>
          <p className="muted small">Or with the skills CLI{user && ', if the package is public'}:</p>
          <Copyable text={`npx skills add ${location.origin}/${reference}`} label="npx command" />
        </>
      )}
    </section>
  );
}
