#!/usr/bin/env node
import { register as installing } from './commands/installing/index.ts';
import { runProgram } from './program.ts';

await runProgram([installing]);
