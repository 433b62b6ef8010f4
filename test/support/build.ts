import { execFileSync } from 'node:child_process';

/** Tests run the built `skillreg`, worker and web UI, so the build must be current first. */
export default function build() {
  execFileSync(process.execPath, ['scripts/ensure-built.js'], { stdio: 'inherit' });
}
