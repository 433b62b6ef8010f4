import { afterAll } from 'vitest';
import { cleanUp } from './temp.ts';

afterAll(() => cleanUp());
