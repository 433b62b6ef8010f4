import { RegistryError } from '../formats/api/errors.ts';
import { DEFAULT_LIMITS, type Limits } from '../formats/limits.ts';

/** The size limits on this machine. They take the same variables as a server's. */
export function localLimits(): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    const value = process.env[`SKILL_REGISTRY_${name}`]?.trim();
    if (!value) continue;
    if (!/^[1-9]\d*$/.test(value)) {
      throw new RegistryError('INVALID_SETTING', `SKILL_REGISTRY_${name} must be a whole number above 0.`);
    }
    limits[name] = Number(value);
  }
  return limits;
}
