// The origin's one IndexedDB database.

import { plainError } from "./errors.js";

const NAME = "keepsake";
const VERSION = 1;

/** Vault id -> account name. */
export const ACCOUNTS = "accounts";
/** Vault id -> a non-extractable key. */
export const DEVICE_KEYS = "device-keys";
/** [vault id, row id] -> sealed bytes. */
export const ROWS = "rows";

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/** @returns {Promise<IDBDatabase>} */
function connect() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(NAME, VERSION);
    request.onupgradeneeded = () => {
      for (const store of [ACCOUNTS, DEVICE_KEYS, ROWS]) request.result.createObjectStore(store);
    };
    request.onerror = () => {
      connection = undefined;
      reject(plainError(request.error));
    };
    request.onsuccess = () => {
      const database = request.result;
      const disconnect = () => {
        database.close();
        connection = undefined;
      };
      database.onversionchange = disconnect;
      database.onclose = disconnect;
      resolve(database);
    };
  });
}

/**
 * Make requests in one transaction. It is all or nothing, and if strict, on disk when it resolves.
 * @param {IDBTransactionMode} mode
 * @param {string[]} stores
 * @param {(...stores: IDBObjectStore[]) => IDBRequest[]} makeRequests
 * @param {IDBTransactionDurability} durability
 * @returns {Promise<any[]>} The result of each request.
 */
export async function transact(mode, stores, makeRequests, durability = "strict") {
  connection ??= connect();
  const transaction = (await connection).transaction(stores, mode, { durability });
  return new Promise((resolve, reject) => {
    transaction.onabort = () => reject(plainError(transaction.error));
    try {
      const requests = makeRequests(...stores.map((name) => transaction.objectStore(name)));
      transaction.oncomplete = () => resolve(requests.map((request) => request.result));
    } catch (error) {
      reject(plainError(error));
      transaction.abort();
    }
  });
}
