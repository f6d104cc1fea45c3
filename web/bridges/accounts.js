// What a browser knows before any vault is unlocked.

import { Keys, randomSecret } from "./cipher.js";
import { ACCOUNTS, DEVICE_KEYS, transact } from "./database.js";

/** @returns {Promise<[string[], string[]]>} The vault ids, and their account names. */
export async function listAccounts() {
  const [ids, names] = await transact("readonly", [ACCOUNTS], (accounts) => [
    accounts.getAllKeys(),
    accounts.getAll(),
  ]);
  return [ids, names];
}

/**
 * @param {string} vaultId
 * @param {string} name
 */
export async function addAccount(vaultId, name) {
  await transact("readwrite", [ACCOUNTS], (accounts) => [accounts.put(name, vaultId)]);
}

/** @param {string} vaultId */
export async function deviceKeys(vaultId) {
  const [secret] = await transact("readonly", [DEVICE_KEYS], (keys) => [keys.get(vaultId)]);
  return secret ? new Keys(secret) : undefined;
}

/** @param {string} vaultId */
export async function createDeviceKeys(vaultId) {
  const secret = await randomSecret();
  await transact("readwrite", [DEVICE_KEYS], (keys) => [keys.put(secret, vaultId)]);
  return new Keys(secret);
}
