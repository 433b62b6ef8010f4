import { expect, test } from 'vitest';
import { expandGitHubLink } from './github-link.ts';

const url = 'https://github.com/acme/tools';

test.each([
  [{ url: `${url}/tree/main` }, { ref: 'main' }],
  [{ url: `${url}/tree/v1.2/skills/my%20pdf/?tab=readme#top` }, { ref: 'v1.2', path: 'skills/my pdf' }],
  [{ url: 'https://www.github.com/acme/tools/blob/main/pdf/SKILL.md' }, { ref: 'main', path: 'pdf' }],
  [
    { url: `${url}/tree/release/2/skills`, ref: 'release/2' },
    { ref: 'release/2', path: 'skills' },
  ],
  [
    { url: `${url}/tree/main/skills`, ref: 'next', path: 'docs' },
    { ref: 'next', path: 'docs' },
  ],
])('%j names a repository, a ref and a folder', (link, expected) => {
  expect(expandGitHubLink(link)).toEqual({ url, ...expected });
});

test.each([url, 'https://git.example.org/acme/tools/tree/main', 'git@github.com:acme/tools.git'])(
  '%s is left alone',
  (address) => {
    expect(expandGitHubLink({ url: address })).toEqual({ url: address });
  },
);
