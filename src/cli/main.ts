#!/usr/bin/env node
import { register as adapter } from './commands/adapter/index.ts';
import { register as installing } from './commands/installing/index.ts';
import { runProgram } from './program.ts';

await runProgram([installing, adapter]);
