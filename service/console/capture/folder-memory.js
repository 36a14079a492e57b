// @ts-check
// Each clinic's chosen folder on this device. Only IndexedDB can keep a folder's handle.

const [DATABASE, TABLE] = ["fundusight", "folders"];

/**
 * @template T
 * @param {IDBRequest<T>} asked
 * @returns {Promise<T>}
 */
const answerTo = (asked) =>
  new Promise((resolve, reject) => {
    asked.onsuccess = () => resolve(asked.result);
    asked.onerror = () => reject(asked.error);
  });

async function table() {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
  return (await answerTo(opening)).transaction(TABLE, "readwrite").objectStore(TABLE);
}

/**
 * @param {string} clinic
 * @returns {Promise<FileSystemDirectoryHandle | null | undefined>}
 */
export const recallFolder = async (clinic) => answerTo((await table()).get(clinic));

/**
 * @param {string} clinic
 * @param {FileSystemDirectoryHandle | null} handle
 */
export const keepFolder = async (clinic, handle) => answerTo((await table()).put(handle, clinic));
