// The shelves and cards that all tabs share, each as one record. A record is changed in place, so that it stays the
// same object for whatever holds it.

export const records = new Map();
/** By id: a number that rises with each change to the record, until the server has it. */
export const unsent = new Map();
let changes = 0;

export const newId = () => crypto.randomUUID().replaceAll("-", "").slice(0, 16);

export function write(record, values = {}) {
  Object.assign(record, values);
  records.set(record.id, record);
  unsent.set(record.id, ++changes);
  return record;
}

export function erase({ id }) {
  records.delete(id);
  unsent.set(id, ++changes);
}

export const textOf = (id) => (records.has(id) ? JSON.stringify(records.get(id)) : null);

/** Takes in records by id, each as text, or as null for one that was erased. Returns whether there were any. */
export function takeIn(texts, { areUnsent = false } = {}) {
  const newer = Object.entries(texts).filter(([id]) => areUnsent || !unsent.has(id));
  for (const [id, text] of newer) {
    const record = records.get(id) ?? {};
    for (const key of Object.keys(text ? record : {})) delete record[key];
    if (text) records.set(id, Object.assign(record, JSON.parse(text)));
    else records.delete(id);
    if (areUnsent) unsent.set(id, ++changes);
  }
  return newer.length > 0;
}
