// Scans every skill under the given folders and prints how many get a finding, and how fast the scan is.
// Usage: node bench/scan-rates.js [--hits] FOLDER...
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { runnerImport } from 'vite';

const { values, positionals: roots } = parseArgs({
  options: { hits: { type: 'boolean' } },
  allowPositionals: true,
});
if (roots.length === 0) {
  console.error('Usage: node bench/scan-rates.js [--hits] FOLDER...');
  process.exit(2);
}
const { module: scanner } = await runnerImport(
  fileURLToPath(new URL('../src/formats/scan/scan.ts', import.meta.url)),
);

function filesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === '.git' ? [] : filesUnder(path);
    return entry.isFile() ? [path] : [];
  });
}

async function scanSkill(folder) {
  const files = filesUnder(folder).map((path) => ({
    path: relative(folder, path),
    executable: false,
    content: readFileSync(path),
  }));
  const before = process.cpuUsage();
  const { findings } = await scanner.scanPackage({ files, unread: [], copiedLinks: [] });
  const { user, system } = process.cpuUsage(before);
  const bytes = files.reduce((sum, { content }) => sum + content.length, 0);
  return { folder, findings, bytes, ms: (user + system) / 1000 };
}

function summarize(skills) {
  const share = (matches) => {
    const count = skills.filter(({ findings }) => findings.some(matches)).length;
    return `${count} (${((100 * count) / skills.length).toFixed(2)}%)`;
  };
  const total = (key) => skills.reduce((sum, skill) => sum + skill[key], 0);
  const median = (key) => skills.map((skill) => skill[key]).sort((a, b) => a - b)[skills.length >> 1];
  return {
    skills: skills.length,
    block: share(({ severity }) => severity === 'block'),
    any: share(() => true),
    MB: +(total('bytes') / 1e6).toFixed(1),
    'CPU ms': Math.round(total('ms')),
    'MB/s': Math.round(total('bytes') / 1000 / total('ms')),
    'median bytes': median('bytes'),
    'median ms': median('ms'),
  };
}

const all = [];
const rows = {};
for (const root of roots) {
  const skills = [];
  for (const path of filesUnder(root)) {
    if (basename(path).toLowerCase() === 'skill.md') skills.push(await scanSkill(dirname(path)));
  }
  if (skills.length > 0) rows[root] = summarize(skills);
  all.push(...skills);
}
if (all.length > 0) console.table({ ...rows, all: summarize(all) });

const skillsByRule = {};
for (const { folder, findings } of all) {
  for (const rule of new Set(findings.map(({ rule }) => rule)))
    skillsByRule[rule] = (skillsByRule[rule] ?? 0) + 1;
  if (values.hits)
    for (const { rule, path, line } of findings) console.log(`${rule}\t${join(folder, path)}:${line}`);
}
console.table(skillsByRule);
